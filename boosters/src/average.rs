//! One booster whose margins are the mean of several boosters'.
//!
//! Trees are gathered round by round, as a forest of `num_parallel_tree` is, with their leaves
//! scaled down. So the mean can be sliced, explained and exported like any other model.

use hedgerow_core::plugin::{SavedBooster, Structure};
use hedgerow_core::{Error, Result};

use crate::assemble;

/// The mean of `members`, each of which has `n_rounds`.
pub(crate) fn average(members: &[Structure<'_>], n_rounds: usize) -> Result<Box<dyn SavedBooster>> {
    let unlike = || Error::model("only models of one kind and size can be averaged");
    let share = 1.0 / members.len() as f32;
    let mut rounds = vec![Vec::new(); n_rounds];
    let mut linear: Vec<&[Vec<f32>]> = Vec::new();
    for member in members {
        match member {
            Structure::Trees(trees) => {
                for placed in trees {
                    let mut tree = placed.tree.clone();
                    tree.scale(placed.weight * share);
                    rounds
                        .get_mut(placed.round)
                        .ok_or_else(unlike)?
                        .push((tree, placed.output_idx));
                }
            }
            Structure::Linear(coefficients) => linear.push(coefficients),
            _ => return Err(unlike()),
        }
    }
    let Some((first, others)) = linear.split_first() else {
        rounds.iter_mut().for_each(|trees| trees.sort_by_key(|&(_, output_idx)| output_idx));
        return Ok(assemble::from_trees(rounds, None));
    };
    if linear.len() < members.len() {
        return Err(unlike());
    }
    let mut means = first.to_vec();
    for other in others {
        means.iter_mut().flatten().zip(other.iter().flatten()).for_each(|(sum, x)| *sum += x);
    }
    means.iter_mut().flatten().for_each(|sum| *sum *= share);
    Ok(assemble::from_coefficients(means, n_rounds as u32))
}
