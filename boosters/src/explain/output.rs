//! Where a feature's value lies in the output array.

use hedgerow_core::plugin::{ExplainJob, Explanation};

/// The position of a feature's own value among one output's values. In an interaction matrix, that
/// is on the diagonal. The bias counts as the feature after the last.
pub(super) fn own_cell(job: &ExplainJob<'_>, feature_idx: usize) -> usize {
    match job.kind {
        Explanation::Interactions => feature_idx * (job.shape.n_features + 2),
        _ => feature_idx,
    }
}
