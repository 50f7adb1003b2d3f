//! Reads the binary layout from before XGBoost 0.3, which has the boosters first and the loss last.
//!
//! It has no magic and no names, so bytes are accepted as such a model only if they parse exactly
//! to their end.

use std::collections::BTreeMap;

use super::cursor::Cursor;
use super::tree;
use crate::models::xgboost::learner::{Booster, Ensemble, Learner};
use crate::models::xgboost::objective::Objective;

const HEADER_FIELDS: usize = 38;
const LINEAR_FIELDS: usize = 33;
const FOOTER_FIELDS: usize = 19;
/// The objective of each loss type.
const LOSSES: [&str; 4] = ["reg:linear", "reg:logistic", "binary:logistic", "binary:logitraw"];

pub(in crate::models::xgboost) fn read(bytes: &[u8]) -> Option<Learner> {
    let mut cursor = Cursor(bytes);
    let [n_boosters @ 1..=u32::MAX, kind @ 0..=1, _, _, n_buffered, _, n_groups, ..] =
        cursor.fields::<HEADER_FIELDS>().ok()?
    else {
        return None;
    };
    let n_outputs = n_groups.max(1) as usize;
    let booster = match kind {
        0 => read_trees(&mut cursor, n_boosters)?,
        _ => read_linear(&mut cursor, n_boosters, n_outputs)?,
    };
    cursor.records::<8>(u64::from(n_buffered) * n_outputs as u64).ok()?;
    let [intercept, loss, n_features, n_classes, ..] = cursor.fields::<FOOTER_FIELDS>().ok()?;
    let name = match cursor.0 {
        [] if n_classes > 1 => "multi:softmax".to_owned(),
        [] => (*LOSSES.get(loss as usize)?).to_owned(),
        _ => cursor.string().ok()?,
    };
    cursor.0.is_empty().then(|| Learner {
        version: [0; 3],
        objective: Objective { name, ..Objective::default() },
        base_score: vec![f32::from_bits(intercept)],
        n_features: n_features as usize,
        n_outputs,
        feature_names: Vec::new(),
        categorical: BTreeMap::new(),
        level_types: BTreeMap::new(),
        attributes: BTreeMap::new(),
        booster,
    })
}

fn read_trees(cursor: &mut Cursor<'_>, n_trees: u32) -> Option<Booster> {
    let trees = (0..n_trees).map(|_| tree::read(cursor, false).ok()).collect::<Option<_>>()?;
    let outputs = cursor.words(n_trees.into()).ok()?.collect();
    Some(Booster::Trees(Ensemble { trees, outputs, ..Ensemble::default() }))
}

/// Reads linear boosters, each for one output, and sums them into one.
fn read_linear(cursor: &mut Cursor<'_>, n_boosters: u32, n_outputs: usize) -> Option<Booster> {
    let read_one = |_| {
        let [n_features, ..] = cursor.fields::<LINEAR_FIELDS>().ok()?;
        Some(cursor.words(u64::from(n_features) + 1).ok()?.map(f32::from_bits).collect())
    };
    let boosters: Vec<Vec<f32>> = (0..n_boosters).map(read_one).collect::<Option<_>>()?;
    let n_weights = boosters[0].len();
    if n_outputs > boosters.len() || boosters.iter().any(|booster| booster.len() != n_weights) {
        return None;
    }
    let mut weights = vec![0.0; n_weights * n_outputs];
    for (booster, output_idx) in boosters.iter().zip(cursor.words(n_boosters.into()).ok()?) {
        for (sums, weight) in weights.chunks_exact_mut(n_outputs).zip(booster) {
            *sums.get_mut(output_idx as usize)? += weight;
        }
    }
    Some(Booster::Linear { weights, n_rounds: n_boosters / n_outputs as u32 })
}
