//! Aligns the lists in `pandas_categorical` with the features that they belong to.
//!
//! The file lists the categories of each `category` column in order, but not the column's position.
//! An ordered column is not even among the categorical features, since LightGBM treats its codes as
//! numbers. So lists are aligned with features by dynamic programming, scoring each pair by how
//! well the list's length matches the feature's range in training.

/// The range that a feature had in training, for a feature that may have held category codes.
#[derive(Clone, Copy)]
pub(super) enum FeatureRange {
    /// A categorical feature whose codes were all below this number.
    Categorical(u64),
    /// A numeric feature of integers, with its minimum and maximum.
    Integers(u64, u64),
    /// A numeric feature that training did not use, so that its range is unknown.
    Unused,
}

impl FeatureRange {
    /// Scores the match with a list of `n_levels` categories. `None` if the feature cannot have had
    /// that list.
    fn fit(self, n_levels: usize) -> Option<u64> {
        let n_levels = n_levels as u64;
        match self {
            // This score outweighs those of all numeric features together.
            Self::Categorical(n_codes) => (n_codes <= n_levels).then_some(1 << 32),
            Self::Integers(_, high) if high >= n_levels => None,
            Self::Integers(0, high) if high + 1 == n_levels => Some(2),
            Self::Integers(..) | Self::Unused => Some(1),
        }
    }
}

/// For each list, whose lengths are `sizes`, its positions in `features` over all best alignments.
/// `None` if there is no alignment, or if the search would be too large.
pub(super) fn positions(sizes: &[usize], features: &[FeatureRange]) -> Option<Vec<Vec<usize>>> {
    const MAX_PAIRS: usize = 1 << 20;
    let categorical =
        || (0..features.len()).filter(|&at| matches!(features[at], FeatureRange::Categorical(_)));
    if categorical().count() == sizes.len()
        && categorical().zip(sizes).all(|(at, &size)| features[at].fit(size).is_some())
    {
        return Some(categorical().map(|at| vec![at]).collect());
    }
    let (n_lists, n_features) = (sizes.len(), features.len());
    if n_lists > n_features || n_lists.saturating_mul(n_features) > MAX_PAIRS {
        return None;
    }
    let before = best_totals(sizes.iter(), features.iter());
    let after = best_totals(sizes.iter().rev(), features.iter().rev());
    let best = before[n_lists][n_features]?;
    let total = |list: usize, at: usize| {
        let rest = before[list][at]? + after[n_lists - 1 - list][n_features - 1 - at]?;
        Some(rest + features[at].fit(sizes[list])?)
    };
    let of_list = |list| (0..n_features).filter(|&at| total(list, at) == Some(best)).collect();
    Some((0..n_lists).map(of_list).collect())
}

/// A table whose item `[i][j]` is the best total score of the first `i` lists among the first `j`
/// features.
fn best_totals<'a>(
    sizes: impl Iterator<Item = &'a usize>,
    features: impl ExactSizeIterator<Item = &'a FeatureRange> + Clone,
) -> Vec<Vec<Option<u64>>> {
    let mut totals = vec![vec![Some(0); features.len() + 1]];
    for (list, &size) in sizes.enumerate() {
        let mut row = vec![None];
        for (at, feature_range) in features.clone().enumerate() {
            let here =
                totals[list][at].zip(feature_range.fit(size)).map(|(total, fit)| total + fit);
            row.push(row[at].max(here));
        }
        totals.push(row);
    }
    totals
}
