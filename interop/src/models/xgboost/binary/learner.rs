//! Reads the binary layout of XGBoost 0.3 to 3.0.

use std::collections::BTreeMap;

use hedgerow_core::{Params, Result};

use super::cursor::Cursor;
use super::layout::{GBLINEAR_FIELDS, GBTREE_FIELDS, LEARNER_FIELDS, is_internal};
use super::tree;
use crate::models::syntax::json;
use crate::models::xgboost::learner::{Booster, Ensemble, Learner, unknown_booster};
use crate::models::xgboost::objective::Objective;

/// The part of the file that precedes the booster.
struct Header {
    fields: [u32; LEARNER_FIELDS],
    objective: String,
    booster: String,
}

impl Header {
    fn read(cursor: &mut Cursor<'_>) -> Result<Self> {
        let fields = cursor.fields()?;
        // XGBoost 0.3's header has an extra field of zeros, which makes the name's length look
        // huge.
        if { *cursor }.length()? >= u32::MAX.into() {
            cursor.bytes(4)?;
        }
        Ok(Self { fields, objective: cursor.string()?, booster: cursor.string()? })
    }
}

/// Whether bytes with no magic have a known booster's name at the expected offset.
pub(super) fn has_names(bytes: &[u8]) -> bool {
    const ROOM: usize = 256;
    let header = Header::read(&mut Cursor(&bytes[..bytes.len().min(ROOM)]));
    header.is_ok_and(|header| ["gbtree", "dart", "gblinear"].contains(&header.booster.as_str()))
}

pub(super) fn read(mut cursor: Cursor<'_>) -> Result<Learner> {
    let Header { fields, objective, booster } = Header::read(&mut cursor)?;
    let [base_score, n_features, n_classes, has_attributes, _, major, minor, n_targets, ..] =
        fields;
    let is_early = major == 0;
    let booster = match booster.as_str() {
        "gblinear" => {
            cursor.fields::<GBLINEAR_FIELDS>()?;
            Booster::Linear { weights: cursor.float_list()?, n_rounds: 0 }
        }
        "gbtree" | "dart" => {
            let mut ensemble = read_ensemble(&mut cursor, is_early)?;
            if booster == "dart" && !ensemble.trees.is_empty() {
                ensemble.weights = Some(cursor.float_list()?);
            }
            Booster::Trees(ensemble)
        }
        name => return Err(unknown_booster(name)),
    };
    // In 0.4 the same flag marked a prediction buffer, which is the last thing in the file.
    let mut attributes = match has_attributes != 0 && !(is_early && cursor.0.is_empty()) {
        true => read_attributes(&mut cursor)?,
        false => BTreeMap::new(),
    };
    let mut params = take_params(&mut attributes)?;
    if is_early && objective == "count:poisson" && !cursor.0.is_empty() {
        params.push("max_delta_step", cursor.string()?);
    }
    Ok(Learner {
        // The patch version is not saved, so assume the last release of the series.
        version: [major, minor, if is_early { 0 } else { u32::MAX }],
        objective: Objective { name: objective, params, ..Objective::default() },
        base_score: vec![f32::from_bits(base_score)],
        n_features: n_features as usize,
        n_outputs: n_classes.max(n_targets).max(1) as usize,
        feature_names: Vec::new(),
        categorical: BTreeMap::new(),
        level_types: BTreeMap::new(),
        attributes,
        booster,
    })
}

/// Reads gbtree's body. The file does not say whether a 32-bit build wrote it, so that layout is
/// the fallback.
fn read_ensemble(cursor: &mut Cursor<'_>, is_early: bool) -> Result<Ensemble> {
    let start = *cursor;
    read_aligned(cursor, is_early, true).or_else(|error| {
        *cursor = start;
        if is_early { read_aligned(cursor, is_early, false).map_err(|_| error) } else { Err(error) }
    })
}

/// With `is_padded`, the header has 4 bytes of padding before its one 64-bit field, and 4 at its end.
fn read_aligned(cursor: &mut Cursor<'_>, is_early: bool, is_padded: bool) -> Result<Ensemble> {
    let n_fields = if is_padded { GBTREE_FIELDS } else { GBTREE_FIELDS - 2 };
    let mut header = Cursor(cursor.bytes(4 * n_fields as u64)?);
    let [n_trees, forest_size, _] = header.fields()?;
    header.bytes(if is_padded { 4 } else { 0 })?;
    let (n_buffered, [n_groups, vector_size]) = (header.length()?, header.fields()?);

    let trees = (0..n_trees).map(|_| tree::read(cursor, is_early)).collect::<Result<_>>()?;
    let outputs = cursor.words(n_trees.into())?.collect();
    // The header may count a prediction buffer that was not saved. If it was saved, it ends the
    // file.
    let factors = [n_groups.into(), u64::from(vector_size) + 1, 8];
    let buffer_len = factors.into_iter().try_fold(n_buffered, u64::checked_mul);
    if is_early && buffer_len == Some(cursor.0.len() as u64) {
        cursor.0 = &[];
    }
    Ok(Ensemble { trees, outputs, forest_size: forest_size as usize, ..Ensemble::default() })
}

fn read_attributes(cursor: &mut Cursor<'_>) -> Result<BTreeMap<String, String>> {
    (0..cursor.length()?).map(|_| Ok((cursor.string()?, cursor.string()?))).collect()
}

/// Removes XGBoost's internal attributes, and returns the objective's parameters that they hold.
fn take_params(attributes: &mut BTreeMap<String, String>) -> Result<Params> {
    let saved = attributes.get("objective").filter(|text| text.starts_with('{'));
    let saved = saved.map(|text| json::parse::<Objective>(text.as_bytes())).transpose()?;
    let mut params = saved.unwrap_or_default().params;
    params.extend(attributes.get("count_poisson_max_delta_step").map(|x| ("max_delta_step", x)));
    attributes.retain(|name, _| !is_internal(name));
    Ok(params)
}
