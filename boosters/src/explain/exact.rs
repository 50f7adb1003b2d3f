//! Exact SHAP contributions and interactions of a sum of trees. Runs [`Walk`] on each block of rows
//! and each tree, an output at a time.

use std::collections::BTreeMap;

use hedgerow_core::plugin::{ExplainJob, Explanation, PlacedTree};
use hedgerow_support::simd;
use ndarray::parallel::prelude::*;
use ndarray::{ArrayViewMut2, ArrayViewMut3, Axis};

use super::lanes::Lanes;
use super::output::own_cell;
use super::pairs::Pairs;
use super::quadrature::{self, Points};
use super::slots::FeatureSlots;
use super::tour::{EulerTour, TourBuilder};
use super::walk::{Observer, Walk};

/// Rows in a block: enough to make the cost of each step's bookkeeping small, and few enough for a
/// split's running sums to stay in registers.
const WIDE: usize = 32;
/// Rows in a block when there are only a few, or when deep trees would need much memory for more.
const NARROW: usize = 8;
const MAX_WIDE_DEPTH: usize = 1024;

pub(super) fn explain(
    trees: &[&PlacedTree<'_>],
    job: &ExplainJob<'_>,
    values: ArrayViewMut3<'_, f32>,
) {
    let forest = Forest::new(trees, job);
    if job.features.n_rows() <= 2 * NARROW || forest.depth > MAX_WIDE_DEPTH {
        forest.explain::<NARROW>(job, values);
    } else {
        forest.explain::<WIDE>(job, values);
    }
}

struct Forest<'a> {
    tours: Vec<EulerTour<'a>>,
    outputs: Vec<Output>,
    /// The quadrature rule for each number of distinct features that some tree has on a path.
    rules: BTreeMap<usize, Vec<Points>>,
    columns: FeatureSlots,
    depth: usize,
}

#[derive(Clone, Default)]
struct Output {
    /// The tours that add to this output, each with the output's position among its tree's outputs.
    tours: Vec<(usize, usize)>,
    bias: f64,
}

impl<'a> Forest<'a> {
    fn new(trees: &[&PlacedTree<'a>], job: &ExplainJob<'_>) -> Self {
        // For a few rows, building the tours takes longer than walking them.
        let builder = TourBuilder::default;
        let mut tours: Vec<_> =
            trees.par_iter().map_init(builder, |builder, placed| builder.build(placed)).collect();
        let (mut columns, mut rules) = (FeatureSlots::default(), BTreeMap::new());
        let mut outputs = vec![Output::default(); job.shape.n_outputs];
        for (tour_idx, (tour, placed)) in tours.iter_mut().zip(trees).enumerate() {
            tour.assign_slots(&mut columns);
            for (offset, mean) in tour.means.iter().enumerate() {
                let output = &mut outputs[placed.output_idx + offset];
                output.tours.push((tour_idx, offset));
                output.bias += mean;
            }
            let rule = || quadrature::rule(quadrature::n_points(tour.n_distinct));
            rules.entry(tour.n_distinct).or_insert_with(rule);
        }
        let depth = tours.iter().map(|tour| tour.depth).max().unwrap_or(0);
        Self { tours, outputs, rules, columns, depth }
    }

    fn explain<const W: usize>(&self, job: &ExplainJob<'_>, mut values: ArrayViewMut3<'_, f32>) {
        let n_slots = self.columns.features().len();
        let selection = job.features.select(self.columns.features());
        let wants_pairs = job.kind == Explanation::Interactions;
        let scratch = || {
            let pairs = wants_pairs.then(|| Pairs::<W>::new(n_slots, self.depth));
            (selection.reader(), Walk::<W>::new(n_slots, self.depth), pairs)
        };
        let blocks = values.axis_chunks_iter_mut(Axis(0), W).into_par_iter().enumerate();
        let blocks = blocks.filter(|_| !job.features.is_cancelled());
        blocks.for_each_init(scratch, |(reader, walk, pairs), (block_idx, mut block)| {
            // Lanes past a short block's end keep older rows, whose results nobody reads.
            let rows = reader.read(block_idx * W..block_idx * W + block.len_of(Axis(0)));
            for (lane, row) in rows.chunks_exact(n_slots.max(1)).enumerate() {
                walk.values.iter_mut().zip(row).for_each(|(values, &x)| values.0[lane] = x);
            }
            for (output, mut cells) in self.outputs.iter().zip(block.axis_iter_mut(Axis(1))) {
                walk.contributions.fill(Lanes::ZERO);
                if let Some(pairs) = pairs {
                    self.walk_trees(output, walk, pairs);
                    self.add_pairs(job, pairs, &mut walk.contributions, cells.view_mut());
                } else {
                    self.walk_trees(output, walk, &mut ());
                }
                self.add_contributions(job, &walk.contributions, output.bias as f32, cells);
            }
        });
    }

    fn walk_trees<const W: usize>(
        &self,
        output: &Output,
        walk: &mut Walk<W>,
        observer: &mut impl Observer<W>,
    ) {
        for &(tour_idx, offset) in &output.tours {
            let tour = &self.tours[tour_idx];
            for points in &self.rules[&tour.n_distinct] {
                simd::vectorized(
                    #[inline(always)]
                    || walk.run(tour, &tour.leaves[offset], points, observer),
                );
            }
        }
    }

    /// Subtracts each interaction from both its features' contributions, and writes it to the
    /// interaction matrix.
    fn add_pairs<const W: usize>(
        &self,
        job: &ExplainJob<'_>,
        pairs: &mut Pairs<W>,
        contributions: &mut [Lanes<W>],
        mut cells: ArrayViewMut2<'_, f32>,
    ) {
        let side = job.shape.n_features + 1;
        for (slots, interaction) in pairs.take() {
            slots.iter().for_each(|&slot| contributions[slot] = contributions[slot] - interaction);
            let [a, b] = slots.map(|slot| self.columns.features()[slot] as usize);
            for (mut row, value) in cells.rows_mut().into_iter().zip(interaction.0) {
                row[a * side + b] += value;
                row[b * side + a] += value;
            }
        }
    }

    fn add_contributions<const W: usize>(
        &self,
        job: &ExplainJob<'_>,
        contributions: &[Lanes<W>],
        bias: f32,
        mut cells: ArrayViewMut2<'_, f32>,
    ) {
        for (lane, mut row) in cells.rows_mut().into_iter().enumerate() {
            for (&feature_idx, contribution) in self.columns.features().iter().zip(contributions) {
                row[own_cell(job, feature_idx as usize)] += contribution.0[lane];
            }
            row[own_cell(job, job.shape.n_features)] += bias;
        }
    }
}
