//! The `refresh` updater: refits an existing tree to all the rows, leaving its splits as they are.

use hedgerow_core::data::AlignedFeatures;
use hedgerow_core::gradients::{FixedGradients, Precision, Sums};
use hedgerow_core::params::{ParamReader, ParamSet};
use hedgerow_core::plugin::{Capabilities, Margins, TreeJob, TreeUpdater, split_features};
use hedgerow_core::tree::Tree;
use hedgerow_core::{Error, Reduce, Result, register_tree_updater};
use hedgerow_support::threads::par_blocks;
use rayon::prelude::*;

use crate::constraints::Constraints;
use crate::penalty::Penalty;

const BLOCK_ROWS: usize = 256;

register_tree_updater!("refresh", Refresh);

/// Sends every row down a tree, and works out each node's cover, weight and gain afresh.
#[derive(ParamSet)]
struct Refresh {
    /// Whether `refresh` rewrites the leaves' values as well.
    #[param(default = true)]
    refresh_leaf: bool,
    #[param(flatten)]
    penalty: Penalty,
    #[param(flatten)]
    constraints: Constraints,
}

impl TreeUpdater for Refresh {
    fn configure(&mut self, _: &ParamReader) -> Result<()> {
        if self.constraints.is_monotone() {
            let problem = "the refresh updater cannot keep them";
            return Err(Error::param("monotone_constraints", problem));
        }
        Ok(())
    }

    fn grows(&self) -> bool {
        false
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::DEFAULT
    }

    fn update(
        &mut self,
        job: &TreeJob<'_>,
        tree: &mut Tree,
        _: Option<&mut [f32]>,
    ) -> Result<Margins> {
        let round = job.round;
        let (pairs, negligible_hessian) =
            (round.gradients.plane(job.output_idx), self.penalty.min_child_weight.into());
        let gradients = FixedGradients::new(
            pairs,
            round.weights,
            Precision::Wide,
            negligible_hessian,
            round.context,
        )?;
        let mut sums = leaf_sums(tree, &AlignedFeatures::as_is(round.data), &gradients);
        round.context.collective().allreduce(bytemuck::cast_slice_mut(&mut sums), Reduce::Sum)?;

        let mut scores = vec![0.0; tree.n_nodes()];
        for (node, _) in tree.walk().into_iter().rev() {
            let children = tree.branch(node).map(|branch| branch.children);
            if let Some([left, right]) = children {
                sums[node] = sums[left] + sums[right];
            }
            let real = [
                sums[node].g as f64 * gradients.steps()[0],
                sums[node].h as f64 * gradients.steps()[1],
            ];
            let weight = self.penalty.weight(real);
            scores[node] = self.penalty.score(real, weight);
            if let Some([left, right]) = children {
                tree.set_gain(node, (scores[left] + scores[right]) - scores[node]);
            }
            match self.refresh_leaf {
                true => tree.set_fit(node, real[1] as f32, &[weight], self.penalty.rate(job)),
                false => tree.set_statistics(node, real[1] as f32, &[weight]),
            }
        }
        Ok(Margins::Untouched)
    }
}

/// The sums of this worker's rows in each node that is a leaf.
fn leaf_sums(
    tree: &Tree,
    features: &AlignedFeatures<'_>,
    gradients: &FixedGradients<'_>,
) -> Vec<Sums> {
    let used = split_features([tree]);
    let selection = features.select(&used);
    let zeros = || vec![Sums::default(); tree.n_nodes()];
    par_blocks(features.n_rows(), BLOCK_ROWS)
        .fold(
            || (selection.reader(), zeros()),
            |(mut reader, mut sums), rows| {
                let mut rounded = [Sums::default(); BLOCK_ROWS];
                let rounded = &mut rounded[..rows.len()];
                gradients.round_into(rows.start, rounded);
                let values = reader.read(rows);
                for (offset, &row_sums) in rounded.iter().enumerate() {
                    let value_of = |idx| {
                        values[offset * used.len() + used.partition_point(|&other| other < idx)]
                    };
                    sums[tree.leaf(value_of)] += row_sums;
                }
                (reader, sums)
            },
        )
        .map(|(_, sums)| sums)
        .reduce(zeros, |sums, more| sums.into_iter().zip(more).map(|(a, b)| a + b).collect())
}
