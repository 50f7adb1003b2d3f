//! Reads the binary layout of XGBoost 0.3 to 3.0.

use std::collections::BTreeMap;

use hedgerow_core::{Params, Result};

use super::cursor::Cursor;
use super::{GBLINEAR_FIELDS, GBTREE_FIELDS, LEARNER_FIELDS, tree};
use crate::models::syntax::json;
use crate::models::xgboost::learner::{Booster, Ensemble, Learner, unknown_booster};
use crate::models::xgboost::objective::Objective;

/// What comes before the booster.
struct Head {
    fields: [u32; LEARNER_FIELDS],
    objective: String,
    booster: String,
}

impl Head {
    fn read(cursor: &mut Cursor<'_>) -> Result<Self> {
        let fields = cursor.fields()?;
        // In 0.3 the header has one more field, of zeros, which no length of a name begins with.
        if { *cursor }.length()? >= u32::MAX.into() {
            cursor.bytes(4)?;
        }
        Ok(Self { fields, objective: cursor.string()?, booster: cursor.string()? })
    }
}

/// Whether bytes with no magic have a booster's name where a model does.
pub(super) fn has_names(bytes: &[u8]) -> bool {
    const ROOM: usize = 256;
    let head = Head::read(&mut Cursor(&bytes[..bytes.len().min(ROOM)]));
    head.is_ok_and(|head| ["gbtree", "dart", "gblinear"].contains(&head.booster.as_str()))
}

pub(super) fn read(mut cursor: Cursor<'_>) -> Result<Learner> {
    let Head { fields, objective, booster } = Head::read(&mut cursor)?;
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
    // In 0.4 the same flag stood for a prediction buffer, and nothing follows that.
    let mut attributes = match has_attributes != 0 && !(is_early && cursor.0.is_empty()) {
        true => read_attributes(&mut cursor)?,
        false => BTreeMap::new(),
    };
    let mut params = take_params(&mut attributes)?;
    if is_early && objective == "count:poisson" && !cursor.0.is_empty() {
        params.push("max_delta_step", cursor.string()?);
    }
    Ok(Learner {
        // The patch is not saved. Take each series as it was last released.
        version: [major, minor, if is_early { 0 } else { u32::MAX }],
        objective: Objective { name: objective, params },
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

/// Reads gbtree's body. Nothing says whether a 32-bit build wrote it, so that is tried second.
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
    // A buffer of training margins may be counted and yet be left out. If present, it ends the file.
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

/// Whether XGBoost keeps an attribute of this name for itself.
pub(in crate::models::xgboost) fn is_internal(attribute: &str) -> bool {
    ["objective", "metrics", "count_poisson_max_delta_step"].contains(&attribute)
        || attribute.starts_with("SAVED_PARAM_")
}

/// Removes XGBoost's own attributes, and gives the objective's parameters from among them.
fn take_params(attributes: &mut BTreeMap<String, String>) -> Result<Params> {
    let saved = attributes.get("objective").filter(|text| text.starts_with('{'));
    let saved = saved.map(|text| json::parse::<Objective>(text.as_bytes())).transpose()?;
    let mut params = saved.unwrap_or_default().params;
    params.extend(attributes.get("count_poisson_max_delta_step").map(|x| ("max_delta_step", x)));
    attributes.retain(|name, _| !is_internal(name));
    Ok(params)
}
