//! Finds the features that the lists of `pandas_categorical` belong to.
//!
//! The file lists the categories of each `category` column in order, but not the column's position.
//! An ordered column is not among the categorical features either: LightGBM takes its codes for
//! numbers. So the lists are aligned with the features by the values that each had in training.

/// What training saw of a feature that may have held category codes.
#[derive(Clone, Copy)]
pub(super) enum Seen {
    /// A categorical feature, whose codes were all below this.
    Categorical(u64),
    /// A numeric feature that had whole numbers, from the first of these to the second.
    WholeNumbers(u64, u64),
    /// A numeric feature that training found no use for.
    Nothing,
}

impl Seen {
    /// How well it suits a list of `n_levels`, if it can have had that list.
    fn fit(self, n_levels: usize) -> Option<u64> {
        let n_levels = n_levels as u64;
        match self {
            // More than all numeric features together.
            Self::Categorical(n_codes) => (n_codes <= n_levels).then_some(1 << 32),
            Self::WholeNumbers(_, high) if high >= n_levels => None,
            Self::WholeNumbers(0, high) if high + 1 == n_levels => Some(2),
            Self::WholeNumbers(..) | Self::Nothing => Some(1),
        }
    }
}

/// For lists of these `sizes`, the positions in `features` that each has in some best alignment.
/// Nothing, if there is no alignment, or too many to search.
pub(super) fn positions(sizes: &[usize], features: &[Seen]) -> Option<Vec<Vec<usize>>> {
    const MAX_PAIRS: usize = 1 << 20;
    let categorical =
        || (0..features.len()).filter(|&at| matches!(features[at], Seen::Categorical(_)));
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

/// At `[i][j]`, the best total fit of the first `i` lists among the first `j` features.
fn best_totals<'a>(
    sizes: impl Iterator<Item = &'a usize>,
    features: impl ExactSizeIterator<Item = &'a Seen> + Clone,
) -> Vec<Vec<Option<u64>>> {
    let mut totals = vec![vec![Some(0); features.len() + 1]];
    for (list, &size) in sizes.enumerate() {
        let mut row = vec![None];
        for (at, seen) in features.clone().enumerate() {
            let here = totals[list][at].zip(seen.fit(size)).map(|(total, fit)| total + fit);
            row.push(row[at].max(here));
        }
        totals.push(row);
    }
    totals
}
