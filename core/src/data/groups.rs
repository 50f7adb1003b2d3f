//! Query groups: runs of rows that are ranked against each other.
//!
//! Invariant: the groups cover the rows, none is empty, and the rows of one share a weight. So
//! binning and every row-wise plugin see a group's weight without knowing of groups.

use std::collections::HashSet;
use std::hash::Hash;
use std::ops::Range;
use std::sync::Arc;

use super::dataset::Dataset;
use super::number::Number;
use crate::{Error, Result};

impl Dataset<'_> {
    /// Divides the rows, in order, into query groups of these sizes.
    ///
    /// ```
    /// use hedgerow_core::{Dataset, ndarray::Array2};
    ///
    /// let data = Dataset::new(Array2::<f32>::zeros((5, 1)))?
    ///     .with_group_sizes([3, 2])?
    ///     .with_group_weights([1.0, 4.0])?;
    /// assert_eq!(data.targets().weights().unwrap(), [1.0, 1.0, 1.0, 4.0, 4.0]);
    /// # Ok::<(), hedgerow_core::Error>(())
    /// ```
    pub fn with_group_sizes(mut self, sizes: impl IntoIterator<Item = usize>) -> Result<Self> {
        let (mut starts, mut n_grouped) = (vec![0], 0usize);
        for (group_idx, size) in sizes.into_iter().enumerate() {
            if size == 0 {
                return Err(Error::data(format!("group {group_idx} has no rows")));
            }
            n_grouped = n_grouped.saturating_add(size);
            starts.push(n_grouped);
        }
        let n_rows = self.n_rows();
        if n_grouped != n_rows {
            return Err(Error::data(format!(
                "the group sizes add up to {n_grouped}, but there are {n_rows} rows"
            )));
        }
        self.targets.group_starts = Some(Arc::new(starts));
        self.targets.check_group_weights()?;
        Ok(self)
    }

    /// Groups the rows by the query that each belongs to. A query's rows must be next to each
    /// other, but the queries may come in any order.
    pub fn with_query_ids<Id: Hash + Eq>(self, ids: impl IntoIterator<Item = Id>) -> Result<Self> {
        let ids: Vec<Id> = ids.into_iter().collect();
        let (n_ids, n_rows) = (ids.len(), self.n_rows());
        if n_ids != n_rows {
            return Err(Error::data(format!("got {n_ids} query ids for {n_rows} rows")));
        }
        let (mut seen, mut sizes, mut row) = (HashSet::new(), Vec::new(), 0);
        for run in ids.chunk_by(Id::eq) {
            if !seen.insert(&run[0]) {
                let problem = "its query is apart from its earlier rows; sort the rows by query";
                return Err(self.targets.row_error(row, problem));
            }
            sizes.push(run.len());
            row += run.len();
        }
        self.with_group_sizes(sizes)
    }

    /// Gives each query group a weight, which its rows inherit.
    pub fn with_group_weights(
        self,
        weights: impl IntoIterator<Item = impl Number>,
    ) -> Result<Self> {
        let Some(groups) = self.targets.groups() else {
            return Err(Error::data("give the data its groups before their weights"));
        };
        let weights: Vec<f32> = weights.into_iter().map(Number::to_f32).collect();
        let (n_weights, n_groups) = (weights.len(), groups.len());
        if n_weights != n_groups {
            return Err(Error::data(format!("got {n_weights} weights for {n_groups} groups")));
        }
        let inherited = |(rows, weight): (Range<usize>, f32)| rows.map(move |_| weight);
        let weights: Vec<f32> = groups.zip(weights).flat_map(inherited).collect();
        self.with_weights(weights)
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;

    fn rows() -> Dataset<'static> {
        Dataset::new(Array2::<f32>::zeros((4, 1))).unwrap()
    }

    #[test]
    fn queries_need_only_be_together() {
        let data = rows().with_query_ids(["oak", "oak", "ash", "yew"]).unwrap();
        assert!(data.targets().groups().unwrap().eq([0..2, 2..3, 3..4]));
    }

    #[test]
    fn groups_that_do_not_fit_are_refused() {
        let pairs = || rows().with_group_sizes([2, 2]).unwrap();
        let uneven = || rows().with_weights([1, 1, 2, 3]).unwrap();
        let cases = [
            (rows().with_group_sizes([1, 2]), "add up to 3, but there are 4"),
            (rows().with_group_sizes([usize::MAX, 5]), "but there are 4"),
            (rows().with_group_sizes([4, 0]), "group 1 has no rows"),
            (rows().with_query_ids([7, 8, 8, 7]), "row 3: its query is apart"),
            (rows().with_query_ids([7]), "1 query ids for 4 rows"),
            (rows().with_group_weights([1]), "groups before"),
            (pairs().with_group_weights([1, 1, 1]), "3 weights for 2 groups"),
            (pairs().with_group_weights([1, -1]), "row 2: the weight is -1"),
            (pairs().with_weights([1, 1, 2, 3]), "row 3: the weight is 3"),
            (uneven().with_group_sizes([2, 2]), "row 3: the weight is 3"),
        ];
        for (result, expected) in cases {
            let error = result.unwrap_err().to_string();
            assert!(error.contains(expected), "{error}");
        }
    }
}
