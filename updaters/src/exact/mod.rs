//! `tree_method=exact`: there is a candidate split between every two adjacent values of a feature.
//!
//! Columns are sorted once. A tree grows a level at a time, and one pass over a column scores its
//! candidates for all the nodes of the level (Chen and Guestrin, 2016, section 4.1). Splits are
//! made whatever `gamma` is, and `prune` applies it afterwards. It takes no categorical features,
//! and runs on one worker.

mod rows;
mod scan;

use hedgerow_core::bins::SortedColumn;
use hedgerow_core::gradients::{FixedGradients, Precision};
use hedgerow_core::params::{ParamSet, ParamValue};
use hedgerow_core::plugin::{Capabilities, Margins, Round, TreeJob, TreeUpdater};
use hedgerow_core::random::RandomKey;
use hedgerow_core::tree::{Rule, Split, Tree};
use hedgerow_core::{Result, register_tree_method, register_tree_updater};
use hedgerow_support::memory::Buffer;
use rayon::prelude::*;

use crate::constraints::Constraints;
use crate::penalty::{Depth, Penalty};
use crate::sampling::{ColumnChoice, ColumnSampling, RowSampling};
use crate::split::{NodeFit, SplitEvaluator, SplitParams, finite_gain};
use rows::{NodeSplit, Rows};
use scan::{BestThreshold, LevelScan, Sorted};

/// Chooses the rows of `prob_buffer_row`, the same for every tree and seed.
const BUFFER_KEY: RandomKey = RandomKey::new(0x726f_7773);

register_tree_updater!("grow_colmaker", Exact);
register_tree_method!("exact", ["grow_colmaker", "prune"]);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ParamValue)]
enum Direction {
    #[default]
    Learn,
    Left,
    Right,
}

/// Grows a tree by trying every threshold between the features' values. With `prune` after it, it
/// is what `tree_method=exact` runs.
#[derive(ParamSet)]
struct Exact {
    #[param(flatten)]
    penalty: Penalty,
    #[param(flatten)]
    depth: Depth,
    #[param(flatten)]
    row_sampling: RowSampling,
    #[param(flatten)]
    column_sampling: ColumnSampling,
    #[param(flatten)]
    constraints: Constraints,
    /// Where missing values go.
    default_direction: Direction,
    /// When the direction is learned, missing values go left for a feature that has at least this
    /// share of its values.
    #[param(default = 1.0, min = 0, max = 1)]
    opt_dense_col: f32,
    /// The share of rows, the same for every tree, from which splits are chosen. Follow it with
    /// `refresh` to fit the leaves to all rows.
    #[param(default = 1.0, above = 0, max = 1)]
    prob_buffer_row: f32,
    #[param(skip)]
    sorted: Option<Sorted>,
    #[param(skip)]
    row_weights: Buffer<f32>,
}

/// A node of the level that is being split.
struct Node {
    place: usize,
    fit: NodeFit,
    key: RandomKey,
    path: Vec<u32>,
}

impl Exact {
    fn sort(&self, round: &Round<'_>) -> Result<Sorted> {
        let data = round.data;
        let mut columns = data.sorted_columns()?;
        let directions = |SortedColumn { entries, .. }: &SortedColumn| {
            let is_dense = entries.len() as f32 >= self.opt_dense_col * data.n_rows() as f32;
            let is_constant =
                entries.first().map(|first| first.0) == entries.last().map(|last| last.0);
            match self.default_direction {
                Direction::Learn => [!is_dense && !is_constant, true],
                Direction::Left => [false, true],
                Direction::Right => [true, false],
            }
        };
        let directions = columns.iter().map(directions).collect();
        let share = f64::from(self.prob_buffer_row);
        let is_buffered: Vec<bool> =
            (0..data.n_rows() as u64).map(|row| BUFFER_KEY.uniform(row) < share).collect();
        columns
            .par_iter_mut()
            .for_each(|column| column.entries.retain(|&(_, row)| is_buffered[row as usize]));
        let features = columns.iter().map(|column| column.feature_idx).collect();
        Ok(Sorted { columns, features, directions, is_buffered })
    }
}

impl TreeUpdater for Exact {
    fn capabilities(&self) -> Capabilities {
        Capabilities::NONE
    }

    fn update(
        &mut self,
        job: &TreeJob<'_>,
        tree: &mut Tree,
        _: Option<&mut [f32]>,
    ) -> Result<Margins> {
        let round = job.round;
        self.constraints.check(round.data.schema())?;
        let sorted = match self.sorted.take() {
            Some(sorted) => sorted,
            None => self.sort(round)?,
        };
        let sorted = &*self.sorted.insert(sorted);
        let (pairs, weights) = (
            round.gradients.plane(job.output_idx),
            self.row_sampling.weights(job, &mut self.row_weights)?,
        );
        let negligible_hessian = self.penalty.min_child_weight.into();
        let gradients = FixedGradients::new(
            pairs,
            weights,
            Precision::Wide,
            negligible_hessian,
            round.context,
        )?;
        let takes_part = |row: usize| {
            sorted.is_buffered[row]
                && pairs[row].h >= 0.0
                && weights.is_none_or(|weights| weights[row] > 0.0)
        };
        let (mut rows, root_sums) = Rows::new(&gradients, takes_part);

        let (penalty, categories) = (self.penalty.without_gamma(), SplitParams::default());
        let signs = self.constraints.signs(&sorted.features);
        let evaluator =
            SplitEvaluator::new(&penalty, &categories, &signs, &gradients, pairs.len() as i64);
        let choice =
            ColumnChoice::new(&self.column_sampling, &self.constraints, &sorted.features, job);
        let add_leaf = |tree: &mut Tree, place, fit: NodeFit, key, path| {
            tree.set_fit(
                place,
                evaluator.real(fit.sums)[1] as f32,
                &[fit.weight],
                penalty.rate(job),
            );
            Node { place, fit, key, path }
        };

        *tree = Tree::new(1);
        let mut level = vec![add_leaf(
            tree,
            Tree::ROOT,
            evaluator.fit(root_sums),
            job.key.named("nodes"),
            Vec::new(),
        )];
        let mut depth = 0;
        while !level.is_empty() && self.depth.allows_split_at(depth) {
            let fits: Vec<NodeFit> = level.iter().map(|node| node.fit).collect();
            let allowed: Vec<_> =
                level.iter().map(|node| choice.of_node(depth, node.key, &node.path)).collect();
            let scan =
                LevelScan { evaluator: &evaluator, rows: &rows, fits: &fits, allowed: &allowed };
            let found = scan.best_splits(sorted, choice.of_tree());
            for best in found.iter().flatten() {
                finite_gain(best.candidate.gain)?;
            }

            let (mut next, mut node_splits) = (Vec::new(), Vec::new());
            for (node, found) in level.iter().zip(found) {
                node_splits.push(found.map(|BestThreshold { candidate, threshold }| {
                    let (column_idx, missing_left) =
                        (candidate.column_idx as usize, candidate.missing_left);
                    let split = Split::new(
                        sorted.features[column_idx],
                        Rule::Below(threshold),
                        missing_left,
                    );
                    let left_slot = next.len() as u32;
                    let places = tree.split(node.place, split, candidate.gain);
                    for (side, (place, fits)) in
                        (0..).zip(places.into_iter().zip(&candidate.children))
                    {
                        next.push(add_leaf(
                            tree,
                            place,
                            fits[0],
                            node.key.child(side),
                            choice.path_below(&node.path, column_idx),
                        ));
                    }
                    NodeSplit { column_idx, threshold, missing_left, left_slot }
                }));
            }
            (level, depth) = (next, depth + 1);
            if self.depth.allows_split_at(depth) {
                rows.descend(&sorted.columns, &node_splits);
            }
        }
        Ok(Margins::Untouched)
    }
}
