//! A booster's attributes, features, dumps and importances.

use std::ffi::{c_char, c_int};
use std::sync::Arc;

use hedgerow::formats::dump::{Dump, FeatureMap};
use hedgerow::{Error, Model, ParamValue, Result};
use serde::Deserialize;

use crate::booster::Booster;
use crate::call::status;
use crate::fields::{TEXT_FIELDS, check_types, field_among, shown_types};
use crate::pointers::{BoosterHandle, bst_ulong, json, output, text, texts};

/// Sets an attribute, or removes it if `value` is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterSetAttr(
    handle: BoosterHandle,
    key: *const c_char,
    value: *const c_char,
) -> c_int {
    status(|| {
        let (attributes, key) = (&mut Booster::of(handle)?.write().attributes, text(key, "key")?);
        match value.is_null() {
            true => attributes.remove(key),
            false => attributes.insert(key.to_owned(), text(value, "value")?.to_owned()),
        };
        Ok(())
    })
}

/// An attribute. If there is none, `success` gets 0 and `out` null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterGetAttr(
    handle: BoosterHandle,
    key: *const c_char,
    out: *mut *const c_char,
    success: *mut c_int,
) -> c_int {
    status(|| {
        let booster = Booster::of(handle)?;
        let value = booster.read().attributes.get(text(key, "key")?).cloned();
        output(success, "success")?.write(value.is_some().into());
        let kept = value.map(|value| booster.results.keep_text("attribute", &value));
        output(out, "out")?.write(kept.unwrap_or_default());
        Ok(())
    })
}

/// Where a list of strings goes: its length, and its start.
type List = (*mut bst_ulong, *mut *mut *const c_char);

unsafe fn give_list(
    handle: BoosterHandle,
    (out_len, out): List,
    list: impl FnOnce(&Booster) -> Result<(&'static str, Vec<String>)>,
) -> c_int {
    status(|| {
        let booster = Booster::of(handle)?;
        let (kind, all) = list(booster)?;
        output(out_len, "out_len")?.write(all.len() as u64);
        output(out, "out")?.write(booster.results.keep_texts(kind, &all));
        Ok(())
    })
}

/// The names of the attributes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterGetAttrNames(
    handle: BoosterHandle,
    out_len: *mut bst_ulong,
    out: *mut *mut *const c_char,
) -> c_int {
    give_list(handle, (out_len, out), |booster| {
        Ok(("attributes", booster.read().attributes.keys().cloned().collect()))
    })
}

/// The number of features that the model takes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterGetNumFeature(
    handle: BoosterHandle,
    out: *mut bst_ulong,
) -> c_int {
    status(|| {
        output(out, "out")?.write(Booster::of(handle)?.model()?.schema().n_features() as u64);
        Ok(())
    })
}

/// Sets `feature_name`, or `feature_type`, which is only shown: a matrix's types decide what is trained.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterSetStrFeatureInfo(
    handle: BoosterHandle,
    field: *const c_char,
    features: *mut *const c_char,
    size: bst_ulong,
) -> c_int {
    status(|| {
        let (booster, given) = (Booster::of(handle)?, texts(features, size, "features")?);
        let mut model = Model::clone(&*booster.model()?);
        if field_among(field, &TEXT_FIELDS)? == "feature_type" {
            check_types(&given, model.schema().n_features())?;
            booster.write().feature_types = given;
            return Ok(());
        }
        let (names, mut state) = (Some(given).filter(|names| !names.is_empty()), booster.write());
        model.rename_features(names.clone())?;
        match state.model {
            Some(_) => {
                (state.model, state.session, state.feature_names) =
                    (Some(Arc::new(model)), None, None)
            }
            None => state.feature_names = names,
        }
        Ok(())
    })
}

/// The names or the types, of which there are none if they are not known.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterGetStrFeatureInfo(
    handle: BoosterHandle,
    field: *const c_char,
    len: *mut bst_ulong,
    out_features: *mut *mut *const c_char,
) -> c_int {
    give_list(handle, (len, out_features), |booster| {
        let (model, field) = (booster.whole_model()?, field_among(field, &TEXT_FIELDS)?);
        Ok(match field {
            "feature_name" => (field, model.schema().feature_names().unwrap_or_default().to_vec()),
            _ => (field, shown_types(&booster.read().feature_types, model.schema())),
        })
    })
}

fn choice<T: ParamValue>(name: &str, word: &str) -> Result<T> {
    T::parse(word)
        .ok_or_else(|| Error::data(format!("{name} is {word:?}; expected {}", T::expected())))
}

fn map_at(path: &str) -> Result<Option<FeatureMap>> {
    (!path.is_empty()).then(|| FeatureMap::read(path)).transpose()
}

unsafe fn dump(
    handle: BoosterHandle,
    map: impl FnOnce() -> Result<Option<FeatureMap>>,
    with_stats: c_int,
    format: *const c_char,
    out: List,
) -> c_int {
    give_list(handle, out, |booster| {
        let (model, map) = (booster.whole_model()?, map()?);
        let dump = Dump::new(&model).format(choice("format", text(format, "format")?)?);
        Ok((
            "dump",
            map.iter().fold(dump.statistics(with_stats != 0), Dump::feature_map).to_strings()?,
        ))
    })
}

/// Describes each tree as "text", "json" or "dot". `fmap` is a feature map's file, or empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterDumpModelEx(
    handle: BoosterHandle,
    fmap: *const c_char,
    with_stats: c_int,
    format: *const c_char,
    out_len: *mut bst_ulong,
    out_dump_array: *mut *mut *const c_char,
) -> c_int {
    dump(handle, || map_at(text(fmap, "fmap")?), with_stats, format, (out_len, out_dump_array))
}

/// The same as text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterDumpModel(
    handle: BoosterHandle,
    fmap: *const c_char,
    with_stats: c_int,
    out_len: *mut bst_ulong,
    out_dump_array: *mut *mut *const c_char,
) -> c_int {
    XGBoosterDumpModelEx(handle, fmap, with_stats, c"text".as_ptr(), out_len, out_dump_array)
}

/// As `XGBoosterDumpModelEx`, with `fnum` names and types in place of a file of them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterDumpModelExWithFeatures(
    handle: BoosterHandle,
    fnum: c_int,
    fname: *mut *const c_char,
    ftype: *mut *const c_char,
    with_stats: c_int,
    format: *const c_char,
    out_len: *mut bst_ulong,
    out_models: *mut *mut *const c_char,
) -> c_int {
    let map = || {
        let (names, types) =
            (texts(fname, fnum as u64, "fname")?, texts(ftype, fnum as u64, "ftype")?);
        (fnum > 0).then(|| FeatureMap::new(names.iter().zip(types))).transpose()
    };
    dump(handle, map, with_stats, format, (out_len, out_models))
}

/// The same as text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterDumpModelWithFeatures(
    handle: BoosterHandle,
    fnum: c_int,
    fname: *mut *const c_char,
    ftype: *mut *const c_char,
    with_stats: c_int,
    out_len: *mut bst_ulong,
    out_models: *mut *mut *const c_char,
) -> c_int {
    XGBoosterDumpModelExWithFeatures(
        handle,
        fnum,
        fname,
        ftype,
        with_stats,
        c"text".as_ptr(),
        out_len,
        out_models,
    )
}

/// The importance of each feature that has one. `config` is JSON with `importance_type`, and perhaps
/// `feature_map` or `feature_names`. A linear model of several outputs gives features by outputs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterFeatureScore(
    handle: BoosterHandle,
    config: *const c_char,
    out_n_features: *mut bst_ulong,
    out_features: *mut *mut *const c_char,
    out_dim: *mut bst_ulong,
    out_shape: *mut *const bst_ulong,
    out_scores: *mut *const f32,
) -> c_int {
    #[derive(Deserialize)]
    struct Config {
        importance_type: String,
        feature_map: Option<String>,
        feature_names: Option<Vec<String>>,
    }
    give_list(handle, (out_n_features, out_features), |booster| {
        let (model, config): (_, Config) = (booster.whole_model()?, json(config, "config")?);
        let scores = model.importance(choice("importance_type", &config.importance_type)?)?;
        let mapped = map_at(&config.feature_map.unwrap_or_default())?;
        let names =
            mapped.map(|map| map.names().map(str::to_owned).collect()).or(config.feature_names);
        let names = names.as_deref().or(model.schema().feature_names()).unwrap_or_default();

        let width = scores.values().next().map(|own| own.len() as u64).filter(|&width| width > 1);
        let shape: Vec<u64> = [scores.len() as u64].into_iter().chain(width).collect();
        output(out_dim, "out_dim")?.write(shape.len() as u64);
        output(out_shape, "out_shape")?.write(booster.results.keep("importances' shape", shape));
        let values = scores.values().flatten().map(|&score| score as f32).collect();
        output(out_scores, "out_scores")?.write(booster.results.keep("importances", values));
        let name = |&idx: &usize| names.get(idx).cloned().unwrap_or_else(|| format!("f{idx}"));
        Ok(("important features", scores.keys().map(name).collect()))
    })
}
