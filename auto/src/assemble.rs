//! Makes one model of the weighted candidates: a sum of trees on the table's own features.
//!
//! The linear models come first, as one tree for each feature. The folds' rounds then take turns, so
//! that the first rounds of the result are a rougher model and not only a part of one.

use hedgerow_core::plugin::Structure;
use hedgerow_core::tree::Tree;
use hedgerow_core::{Error, Model, Result};
use rayon::prelude::*;

use crate::candidate::{Candidate, FoldFit, Shared};
use crate::linear::LinearColumn;
use crate::linear_trees::tree_of;

/// A round's trees, each with its output.
type Round = Vec<(Tree, usize)>;

pub(crate) fn assemble(
    shared: &Shared<'_>,
    candidates: &[Candidate<'_>],
    weights: &[f32],
) -> Result<Model> {
    let chosen = || candidates.iter().zip(weights).filter(|(_, weight)| **weight > 0.0);
    let fits: Vec<(&Candidate<'_>, &FoldFit<'_>, f32)> = chosen()
        .flat_map(|(one, weight)| {
            one.fits.iter().map(move |fit| (one, fit, weight / one.fits.len() as f32))
        })
        .collect();

    // A part of a date that no tree uses would only burden the model's exports.
    let (schema, mut rounds) = (shared.problem.constant.schema(), linear_rounds(shared, &fits));
    let n_features = schema.n_features();
    let mut used_parts = Vec::new();
    for (_, fit, _) in fits.iter().filter(|_| !shared.encoding.schema.date_parts().is_empty()) {
        let splits = fit
            .model
            .booster()
            .trees()
            .iter()
            .flat_map(|tree| (0..tree.n_nodes()).filter_map(|node| tree.branch(node)));
        used_parts.extend(splits.filter_map(|branch| {
            (fit.encoder.decode(&branch.split).0.feature_idx as usize).checked_sub(n_features)
        }));
        used_parts.sort_unstable();
        used_parts.dedup();
    }
    let renumber = |feature_idx: u32| match (feature_idx as usize).checked_sub(n_features) {
        Some(part_idx) => (n_features + used_parts.partition_point(|&used| used < part_idx)) as u32,
        None => feature_idx,
    };

    let decode_fit = |&(candidate, fit, share): &(&Candidate<'_>, &FoldFit<'_>, f32)| {
        let Structure::Trees(trees) = fit.model.booster().structure() else {
            return Err(Error::other("a candidate has no trees"));
        };
        let of_round = trees.chunk_by(|a, b| a.round == b.round).map(|round| {
            let trees = round
                .iter()
                .map(|one| (decoded(one.tree, fit, share * one.weight, renumber), one.output_idx));
            (round[0].round as f64 / candidate.n_rounds as f64, trees.collect::<Round>())
        });
        Ok(of_round.collect::<Vec<_>>())
    };
    let boosted: Vec<_> = fits.par_iter().map(decode_fit).collect::<Result<_>>()?;
    let mut boosted: Vec<(f64, Round)> = boosted.into_iter().flatten().collect();
    boosted.sort_by(|a, b| a.0.total_cmp(&b.0));
    rounds.extend(boosted.into_iter().map(|(_, round)| round));

    let parts = used_parts.iter().map(|&part_idx| shared.encoding.schema.date_parts()[part_idx]);
    let metadata = shared.problem.constant.metadata().clone();
    let mut model = Model::from_parts(metadata, hedgerow_boosters::from_trees(rounds, None));
    model.set_schema(schema.clone().with_date_parts(parts.collect()))?;
    model.clear_fitted_state();
    Ok(model)
}

/// The weighted sum of the folds' linear models. The first feature's trees carry the biases.
fn linear_rounds(shared: &Shared<'_>, fits: &[(&Candidate<'_>, &FoldFit<'_>, f32)]) -> Vec<Round> {
    let mut sums: Vec<Vec<f32>> = vec![Vec::new(); shared.problem.n_outputs()];
    for (candidate, fit, share) in fits {
        for (sums, beta) in sums.iter_mut().zip(fit.linear.iter().flatten()) {
            sums.resize(beta.len(), 0.0);
            sums.iter_mut()
                .zip(beta)
                .for_each(|(sum, beta)| *sum += share * candidate.linear_share * beta);
        }
    }
    let Some(design) = shared.design.as_ref().filter(|_| !sums[0].is_empty()) else {
        return Vec::new();
    };
    let of_column = |(column_idx, column): (usize, &LinearColumn)| {
        let of_output = |(output_idx, beta): (usize, &Vec<f32>)| {
            let pairs = shared.problem.gradients.plane(output_idx);
            let covers = column.column.totals(|row| pairs[row].h.into());
            let bias = if column_idx == 0 { beta[beta.len() - 1] } else { 0.0 };
            (tree_of(column, beta, bias, &covers), output_idx)
        };
        sums.iter().enumerate().map(of_output).collect()
    };
    design.columns.par_iter().enumerate().map(of_column).collect()
}

/// A fold's `tree` on the table's features, with its values and gains multiplied by `share`.
fn decoded(tree: &Tree, fit: &FoldFit<'_>, share: f32, renumber: impl Fn(u32) -> u32) -> Tree {
    let mut copy = Tree::new(tree.width());
    // The copy's nodes are numbered in the order of this list.
    let mut sources = vec![Tree::ROOT];
    let mut node = Tree::ROOT;
    while let Some(&source) = sources.get(node) {
        copy.set_fit(node, tree.cover(source), tree.value(source), share);
        copy.set_statistics(node, tree.cover(source), tree.weight(source));
        if let Some(branch) = tree.branch(source) {
            let ((mut split, is_swapped), [left, right]) =
                (fit.encoder.decode(&branch.split), branch.children);
            split.feature_idx = renumber(split.feature_idx);
            copy.split(node, split, branch.gain * share);
            sources.extend(if is_swapped { [right, left] } else { [left, right] });
        }
        node += 1;
    }
    copy
}
