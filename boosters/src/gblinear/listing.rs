//! Chooses the features that a linear model keeps coefficients for.
//!
//! A feature that is zero or missing in every row never moves. If most of very many features are
//! such, the model lists only the others, so that its memory follows the stored values and not the
//! highest index. The choice depends on neither the form of the data nor the workers.

use std::borrow::Borrow;

use hedgerow_core::data::AlignedFeatures;
use hedgerow_core::{Context, Dataset, Error, Result};
use hedgerow_support::threads::blocks;

/// So few empty features cost too little to be left out.
const SPARE_FEATURES: usize = 1024;
const BLOCK_ROWS: usize = 256;

/// Whether a model should list `n_listed` features in place of keeping all `n_features`.
pub(super) fn is_worth_listing(n_listed: usize, n_features: usize) -> bool {
    2 * n_listed + SPARE_FEATURES < n_features
}

/// The features to list for training on `data`, which include those already `used`, or `None` to
/// keep all. Every worker must call this together.
pub(super) fn choose(
    data: &Dataset<'_>,
    used: Vec<u32>,
    context: &Context,
) -> Result<Option<Vec<u32>>> {
    let (features, n_features) = (AlignedFeatures::as_is(data), data.n_features());
    if !is_worth_listing(used.len(), n_features) {
        return Ok(None);
    }
    let stored = features.stored_features(n_features)?;
    let selection = features.select(&stored);
    let (mut is_found, mut found, mut infinite) =
        (vec![false; stored.len()], Vec::new(), Vec::new());
    for rows in blocks(data.n_rows(), BLOCK_ROWS) {
        selection.for_each_value(rows, |_, slot, x| {
            if x.abs() > 0.0 && !std::mem::replace(&mut is_found[slot], true) {
                found.push(stored[slot]);
            }
            infinite.extend(x.is_infinite().then_some(stored[slot]));
        });
        if !is_worth_listing(found.len(), n_features) {
            break;
        }
    }
    let (mut lists, infinite): (Vec<_>, Vec<_>) =
        context.exchange((found, infinite.into_iter().min()))?.into_iter().unzip();
    // The updater would refuse this too, but it would know the feature only by its place in the list.
    if let Some(feature_idx) = infinite.into_iter().flatten().min() {
        let feature = data.schema().describe_feature(feature_idx as usize);
        let problem = "has an infinite value, which a linear model cannot use";
        return Err(Error::data(format!("{feature} {problem}")));
    }
    lists.push(used);
    Ok(Some(union(lists)).filter(|listed| is_worth_listing(listed.len(), n_features)))
}

/// The features that are in any of `lists`, ascending.
pub(super) fn union(lists: Vec<impl Borrow<[u32]>>) -> Vec<u32> {
    let mut all = lists.concat();
    all.sort_unstable();
    all.dedup();
    all
}
