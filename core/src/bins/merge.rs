//! Merges fine bins into fewer, of about equal weight.
//!
//! The approx method needs new cuts for each tree's hessians. MergePlan gives them at the cost of a
//! sum and a table lookup, with no sorting.

use std::ops::Range;

use hedgerow_support::offsets::{runs_mut, starts};
use rayon::prelude::*;

use super::column::Column;
use super::layout::{Codes, DenseBins, Layout};
use super::matrix::BinMatrix;
use super::quantiles;
use crate::{Context, Reduce, Result};

/// Which bins to merge: for each column that has too many, the bins that start a merged bin, except
/// the first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MergePlan {
    max_bin: usize,
    first_bins: Vec<Option<Vec<u32>>>,
}

/// Runs `$body` with `$codes` as a slice of whichever width.
macro_rules! with_codes {
    ($column:expr, |$codes:ident| $body:expr) => {
        match $column {
            Codes::U8($codes) => $body,
            Codes::U16($codes) => $body,
            Codes::U32($codes) => $body,
        }
    };
}

impl BinMatrix {
    /// Chooses at most `max_bin` bins for each numeric column, which share the rows' weight about
    /// equally over all workers. `row_weights` has an item for each row, and their sum must fit in
    /// an `i64`.
    pub fn plan_merge(
        &self,
        row_weights: &[i64],
        max_bin: usize,
        context: &Context,
    ) -> Result<MergePlan> {
        let needs_merging = |column: &Column| !column.is_categorical() && column.n_bins() > max_bin;
        let mut weights = vec![0; self.n_cells()];
        let columns = || (0..self.columns.len()).filter(|&idx| needs_merging(&self.columns[idx]));
        for rows in self.windows()? {
            let _held = self.hold(rows.clone(), columns())?;
            self.weigh_rows(rows, row_weights, needs_merging, &mut weights);
        }
        context.collective().allreduce(&mut weights, Reduce::Sum)?;

        let choose = |(idx, column): (usize, &Column)| {
            let bins =
                (0..).zip(&weights[self.cells(idx..idx + 1)]).filter(|&(_, &weight)| weight > 0);
            let bins: Vec<_> = bins.map(|(bin, &weight)| (bin, weight as f64)).collect();
            let n_bins = quantiles::bins_to_fill(max_bin, column.n_codes() > column.n_bins());
            needs_merging(column).then(|| quantiles::cuts_between(&bins, n_bins))
        };
        Ok(MergePlan {
            max_bin,
            first_bins: self.columns.par_iter().enumerate().map(choose).collect(),
        })
    }

    /// The same rows in the bins of a [`plan_merge`](Self::plan_merge) of this matrix.
    pub fn merged(&self, plan: &MergePlan) -> Result<Self> {
        let merge = |(column, first_bins): (&Column, &Option<Vec<u32>>)| match first_bins {
            None => (column.clone(), (0..=column.n_bins() as u32).collect()),
            Some(first_bins) => {
                let bin_of = |bin| first_bins.partition_point(|&first| first <= bin) as u32;
                let missing = first_bins.len() as u32 + 1;
                (
                    column.merged(first_bins),
                    (0..column.n_bins() as u32).map(bin_of).chain([missing]).collect(),
                )
            }
        };
        // For each column, the new code of each old one.
        let (columns, recodings): (Vec<Column>, Vec<Vec<u32>>) =
            self.columns.par_iter().zip(&plan.first_bins).map(merge).unzip();
        let cell_starts = starts(columns.iter().map(Column::n_bins));
        let layout = match &self.layout {
            Layout::Dense(dense) => Layout::Dense(self.recode(dense, &columns, &recodings)?),
            Layout::Sparse(sparse) => Layout::Sparse(sparse.recoded(
                &recodings,
                &cell_starts,
                self.windows()?,
                &self.budget,
            )?),
        };
        let budget = self.budget.clone();
        Ok(Self { max_bin: plan.max_bin, columns, cell_starts, layout, budget, ..*self })
    }

    /// Adds the weight of each of `rows` to its cells in `weights`. Columns that are not wanted may
    /// be skipped.
    fn weigh_rows(
        &self,
        rows: Range<usize>,
        row_weights: &[i64],
        is_wanted: impl Fn(&Column) -> bool + Sync,
        weights: &mut [i64],
    ) {
        if let (Layout::Sparse(sparse), true) = (&self.layout, self.budget.is_limited()) {
            for row in rows {
                sparse.row(row).iter().for_each(|&cell| weights[cell as usize] += row_weights[row]);
            }
            return;
        }
        let of_columns = runs_mut(weights, &self.cell_starts).into_par_iter().enumerate();
        of_columns.filter(|(idx, _)| is_wanted(&self.columns[*idx])).for_each(
            |(column_idx, weights)| match &self.layout {
                Layout::Dense(dense) => with_codes!(dense.column(column_idx), |codes| {
                    weigh(&codes[rows.clone()], row_weights[rows.clone()].iter().copied(), weights);
                }),
                Layout::Sparse(sparse) => {
                    let (rows, codes) = sparse.column(column_idx);
                    weigh(codes, rows.iter().map(|&row| row_weights[row as usize]), weights);
                }
            },
        );
    }

    fn recode(
        &self,
        old: &DenseBins,
        columns: &[Column],
        recodings: &[Vec<u32>],
    ) -> Result<DenseBins> {
        let mut new = DenseBins::zeroed(columns, self.n_rows, &self.budget)?;
        let mut writers = new.writers();
        for rows in self.windows()? {
            let _held = self.hold(rows.clone(), 0..columns.len())?;
            writers.par_iter_mut().zip(recodings).enumerate().for_each(
                |(idx, (writer, recoding))| {
                    let mut block = [0; 1024];
                    with_codes!(old.column(idx), |codes| {
                        for codes in codes[rows.clone()].chunks(block.len()) {
                            block
                                .iter_mut()
                                .zip(codes)
                                .for_each(|(new, &old)| *new = recoding[old as usize]);
                            writer.write(&block[..codes.len()]);
                        }
                    });
                },
            );
        }
        Ok(new)
    }
}

fn weigh<C: Copy + Into<u32>>(
    codes: &[C],
    row_weights: impl Iterator<Item = i64>,
    weights: &mut [i64],
) {
    for (&code, row_weight) in codes.iter().zip(row_weights) {
        if let Some(weight) = weights.get_mut(code.into() as usize) {
            *weight += row_weight;
        }
    }
}
