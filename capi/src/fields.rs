//! A matrix's sizes, labels, weights, groups and names.

use std::ffi::{c_char, c_int, c_uint, c_void};

use hedgerow::ndarray::{Array2, ArrayView2};
use hedgerow::plugin::AlignedFeatures;
use hedgerow::threads::lock;
use hedgerow::{Categories, Dataset, Error, Result};

use crate::array::Array;
use crate::call::status;
use crate::matrix::{Contents, Matrix};
use crate::pointers::{DMatrixHandle, bst_ulong, items, output, text, texts};

const BOUNDS: [&str; 2] = ["label_lower_bound", "label_upper_bound"];
const FLOAT_FIELDS: [&str; 6] =
    ["label", "weight", "base_margin", "feature_weights", BOUNDS[0], BOUNDS[1]];
const UINT_FIELDS: [&str; 3] = ["group", "group_ptr", "qid"];
pub(crate) const TEXT_FIELDS: [&str; 2] = ["feature_name", "feature_type"];

pub(crate) unsafe fn field_among(
    field: *const c_char,
    fields: &[&'static str],
) -> Result<&'static str> {
    let name = text(field, "field")?;
    let unknown =
        || Error::data(format!("Unknown field {name:?}; expected one of {}", fields.join(", ")));
    fields.iter().copied().find(|&own| own == name).ok_or_else(unknown)
}

/// Checks XGBoost's names for the types of `n_features`, of which only "c" changes anything.
pub(crate) fn check_types(types: &[String], n_features: usize) -> Result<()> {
    let is_known = |kind: &String| ["c", "q", "float", "int", "i"].contains(&kind.as_str());
    match types.is_empty() || (types.len() == n_features && types.iter().all(is_known)) {
        true => Ok(()),
        false => {
            Err(Error::data(format!("expected {n_features} types, each c, q, float, int or i")))
        }
    }
}

impl Contents {
    fn set(&mut self, field: &'static str, values: Vec<f64>) -> Result<()> {
        let (data, floats) = (Dataset::clone(&self.rows), values.iter().map(|&x| x as f32));
        let floats: Vec<f32> = floats.collect();
        let has_groups = data.targets().groups().is_some();
        let sizes = |sizes: &[f64]| match sizes.iter().all(|&size| size as usize as f64 == size) {
            true => Ok(sizes.iter().map(|&size| size as usize).collect::<Vec<_>>()),
            false => Err(Error::data("a group must be a whole number of rows")),
        };
        let mut waiting = self.waiting.clone().filter(|(name, _)| *name != field);
        let mut data = match field {
            "label" => data.with_label_columns(by_row(&floats, self.rows.n_rows())?)?,
            "base_margin" => data.with_base_margin(by_row(&floats, self.rows.n_rows())?)?,
            "feature_weights" => data.with_feature_weights(floats)?,
            "group" => data.with_group_sizes(sizes(&values)?)?,
            "group_ptr" => {
                let lengths: Vec<f64> = values.windows(2).map(|ends| ends[1] - ends[0]).collect();
                data.with_group_sizes(sizes(&lengths)?)?
            }
            "qid" => data.with_query_ids(values.iter().map(|id| id.to_bits()))?,
            "weight"
                if floats.len() == data.n_rows()
                    || (floats.len() > data.n_rows() && !has_groups) =>
            {
                data.with_weights(floats)?
            }
            "weight" if has_groups => data.with_group_weights(floats)?,
            _ => {
                let other = BOUNDS.into_iter().filter(|&own| field != "weight" && own != field);
                match other.map(|own| self.floats(own)).find(|other| !other.is_empty()) {
                    Some(other) => {
                        waiting.take_if(|(name, _)| BOUNDS.contains(name));
                        let ends =
                            if field == BOUNDS[0] { (floats, other) } else { (other, floats) };
                        data.with_time_bounds(ends.0, ends.1)?
                    }
                    None if waiting.is_some() => {
                        return Err(Error::data(format!("{field} does not fit the rows")));
                    }
                    None => {
                        waiting = Some((field, floats));
                        data
                    }
                }
            }
        };
        if let Some((_, weights)) =
            waiting.take_if(|(name, _)| *name == "weight" && UINT_FIELDS.contains(&field))
        {
            data = data.with_group_weights(weights)?;
        }
        (self.rows, self.waiting) = (data.into(), waiting);
        Ok(())
    }

    fn floats(&self, field: &str) -> Vec<f32> {
        let targets = self.rows.targets();
        let flat = |rows: Array2<f32>| rows.into_iter().collect();
        match (field, &self.waiting) {
            (_, Some((name, values))) if *name == field => values.clone(),
            ("label", _) => flat(targets.labels().to_rows()),
            ("base_margin", _) => {
                targets.base_margin().map_or_else(Vec::new, |all| flat(all.to_rows()))
            }
            ("feature_weights", _) => self.rows.feature_weights().unwrap_or_default().to_vec(),
            ("weight", _) => match (targets.weights(), targets.groups()) {
                (Some(weights), Some(groups)) => groups.map(|rows| weights[rows.start]).collect(),
                (weights, _) => weights.unwrap_or_default().to_vec(),
            },
            _ => {
                let bounds = targets.time_bounds().unwrap_or_default().iter();
                bounds.map(|one| one.times()[usize::from(field == BOUNDS[1])]).collect()
            }
        }
    }

    /// Each feature's type, or none if they are not known.
    pub(crate) fn types(&self) -> Vec<String> {
        shown_types(&self.feature_types, self.rows.schema())
    }
}

/// The types that were `given`, or else those that `schema` shows if it has categories.
pub(crate) fn shown_types(given: &[String], schema: &hedgerow::Schema) -> Vec<String> {
    if !given.is_empty() || schema.categorical_features().next().is_none() {
        return given.to_vec();
    }
    let kind = |idx| if schema.categories(idx).is_some() { "c" } else { "float" };
    (0..schema.n_features()).map(|idx| kind(idx).to_owned()).collect()
}

/// Values that come row by row.
pub(crate) fn by_row(values: &[f32], n_rows: usize) -> Result<ArrayView2<'_, f32>> {
    let width = values.len().checked_div(n_rows).unwrap_or(1);
    let view = ArrayView2::from_shape((n_rows, width), values)
        .ok()
        .filter(|view| view.len() == values.len());
    view.ok_or_else(|| Error::data(format!("got {} values for {n_rows} rows", values.len())))
}

unsafe fn set(
    handle: DMatrixHandle,
    field: *const c_char,
    values: impl FnOnce() -> Result<Vec<f64>>,
) -> c_int {
    status(|| {
        let field = field_among(field, &[&FLOAT_FIELDS[..], &UINT_FIELDS].concat())?;
        lock(&Matrix::of(handle)?.contents).set(field, values()?)
    })
}

unsafe fn widened<T: Copy + Into<f64>>(array: *const T, len: bst_ulong) -> Result<Vec<f64>> {
    Ok(items(array, len, "array")?.iter().map(|&value| value.into()).collect())
}

/// Sets `label`, `weight`, `base_margin`, `feature_weights`, `label_lower_bound`, `label_upper_bound`,
/// `group`, `group_ptr` or `qid`. `data` is an `__array_interface__` as JSON.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixSetInfoFromInterface(
    handle: DMatrixHandle,
    field: *const c_char,
    data: *const c_char,
) -> c_int {
    set(handle, field, || {
        let values: Vec<f64> = Array::new(data, "data")?.values().collect();
        // Larger ids could be merged by their conversion to floats.
        match text(field, "field")? == "qid"
            && values.iter().any(|id| id.abs() >= (1u64 << 53) as f64)
        {
            true => Err(Error::data("a qid must be under 2^53")),
            false => Ok(values),
        }
    })
}

/// The same from `len` floats. Several for each row go row by row.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixSetFloatInfo(
    handle: DMatrixHandle,
    field: *const c_char,
    array: *const f32,
    len: bst_ulong,
) -> c_int {
    set(handle, field, || widened(array, len))
}

/// The same from `len` whole numbers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixSetUIntInfo(
    handle: DMatrixHandle,
    field: *const c_char,
    array: *const c_uint,
    len: bst_ulong,
) -> c_int {
    set(handle, field, || widened(array, len))
}

/// The same from `size` numbers of a `kind`: 1 for float, 2 double, 3 uint32_t or 4 uint64_t.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixSetDenseInfo(
    handle: DMatrixHandle,
    field: *const c_char,
    data: *const c_void,
    size: bst_ulong,
    kind: c_int,
) -> c_int {
    let exact = |&value: &u64| match value < 1 << 53 {
        true => Ok(value as f64),
        false => Err(Error::data(format!("got {value}; expected under 2^53"))),
    };
    set(handle, field, || match kind {
        1 => widened(data.cast::<f32>(), size),
        2 => widened(data.cast::<f64>(), size),
        3 => widened(data.cast::<u32>(), size),
        4 => items(data.cast::<u64>(), size, "data")?.iter().map(exact).collect(),
        _ => Err(Error::data(format!("the type is {kind}; expected 1 to 4"))),
    })
}

/// One of the fields of floats, which is empty if it has not been set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixGetFloatInfo(
    handle: DMatrixHandle,
    field: *const c_char,
    out_len: *mut bst_ulong,
    out_dptr: *mut *const f32,
) -> c_int {
    status(|| {
        let (matrix, field) = (Matrix::of(handle)?, field_among(field, &FLOAT_FIELDS)?);
        let values = lock(&matrix.contents).floats(field);
        output(out_len, "out_len")?.write(values.len() as u64);
        output(out_dptr, "out_dptr")?.write(matrix.results.keep(field, values));
        Ok(())
    })
}

/// For `group_ptr`, each group's first row and then the number of rows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixGetUIntInfo(
    handle: DMatrixHandle,
    field: *const c_char,
    out_len: *mut bst_ulong,
    out_dptr: *mut *const c_uint,
) -> c_int {
    status(|| {
        let (matrix, field) = (Matrix::of(handle)?, field_among(field, &["group_ptr"])?);
        let data = lock(&matrix.contents).rows.clone();
        let starts =
            data.targets().groups().map(|all| all.map(|rows| rows.start).chain([data.n_rows()]));
        let starts: Vec<c_uint> = starts.into_iter().flatten().map(|row| row as c_uint).collect();
        output(out_len, "out_len")?.write(starts.len() as u64);
        output(out_dptr, "out_dptr")?.write(matrix.results.keep(field, starts));
        Ok(())
    })
}

/// Sets `feature_name` or `feature_type`, in which "c" marks a feature of category codes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixSetStrFeatureInfo(
    handle: DMatrixHandle,
    field: *const c_char,
    features: *mut *const c_char,
    size: bst_ulong,
) -> c_int {
    status(|| {
        let (field, given) =
            (field_among(field, &TEXT_FIELDS)?, texts(features, size, "features")?);
        let mut contents = lock(&Matrix::of(handle)?.contents);
        let mut data = Dataset::clone(&contents.rows);
        if field == "feature_name" {
            data = if given.is_empty() {
                data.without_names()
            } else {
                data.with_feature_names(given)?
            };
        } else {
            check_types(&given, data.n_features())?;
            for idx in 0..data.n_features() {
                match (
                    given.get(idx).is_some_and(|kind| kind == "c"),
                    data.schema().categories(idx),
                ) {
                    (true, None) => data = data.with_categories(idx, Categories::Codes)?,
                    (false, Some(_)) => {
                        return Err(Error::data(format!(
                            "column {idx} holds categories, and stays \"c\""
                        )));
                    }
                    _ => {}
                }
            }
            contents.feature_types = given;
        }
        contents.rows = data.into();
        Ok(())
    })
}

/// The names or the types, of which there are none if they have not been set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixGetStrFeatureInfo(
    handle: DMatrixHandle,
    field: *const c_char,
    size: *mut bst_ulong,
    out_features: *mut *mut *const c_char,
) -> c_int {
    status(|| {
        let (matrix, field) = (Matrix::of(handle)?, field_among(field, &TEXT_FIELDS)?);
        let contents = lock(&matrix.contents);
        let all = match field {
            "feature_name" => contents.rows.schema().feature_names().unwrap_or_default().to_vec(),
            _ => contents.types(),
        };
        output(size, "size")?.write(all.len() as u64);
        output(out_features, "out_features")?.write(matrix.results.keep_texts(field, &all));
        Ok(())
    })
}

unsafe fn count(
    handle: DMatrixHandle,
    out: *mut bst_ulong,
    of: impl FnOnce(&Dataset<'_>) -> usize,
) -> c_int {
    status(|| {
        output(out, "out")?.write(of(&lock(&Matrix::of(handle)?.contents).rows) as u64);
        Ok(())
    })
}

/// The number of rows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixNumRow(handle: DMatrixHandle, out: *mut bst_ulong) -> c_int {
    count(handle, out, |data| data.n_rows())
}

/// The number of features.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixNumCol(handle: DMatrixHandle, out: *mut bst_ulong) -> c_int {
    count(handle, out, |data| data.n_features())
}

/// The number of cells that have a value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixNumNonMissing(
    handle: DMatrixHandle,
    out: *mut bst_ulong,
) -> c_int {
    count(handle, out, |data| {
        let (all, mut n_present): (Vec<u32>, _) = ((0..data.n_features() as u32).collect(), 0);
        let visit = |_, _, value: f32| n_present += usize::from(!value.is_nan());
        AlignedFeatures::as_is(data).select(&all).for_each_value(0..data.n_rows(), visit);
        n_present
    })
}
