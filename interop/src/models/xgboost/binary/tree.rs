//! Reads one tree of the binary format: a header, the nodes, and then their statistics.

use hedgerow_core::tree::Tree;
use hedgerow_core::{Error, Result};

use super::cursor::{Cursor, fields};
use super::layout::{TOP_BIT, TREE_FIELDS};
use crate::models::xgboost::nodes::{Flag, Nodes};

/// Reads a tree. With `may_have_vectors`, the header may announce an unused list after the nodes,
/// which is skipped.
pub(super) fn read(cursor: &mut Cursor<'_>, may_have_vectors: bool) -> Result<Tree> {
    let [n_roots, n_nodes, _, _, _, vector_size, ..] = cursor.fields::<TREE_FIELDS>()?;
    if n_roots > 1 {
        return Err(Error::model(format!(
            "a tree has {n_roots} roots, among which each row chooses; hedgerow's trees have one"
        )));
    }
    let records = cursor.records::<20>(n_nodes.into())?;
    let statistics = cursor.records::<16>(n_nodes.into())?;
    if may_have_vectors && vector_size != 0 {
        cursor.float_list()?;
    }
    let field = |idx: usize| records.iter().map(move |record| fields::<5>(record)[idx]);
    let statistic = |idx: usize| {
        statistics.iter().map(|record| f32::from_bits(fields::<3>(record)[idx])).collect()
    };
    let nodes = Nodes {
        left_children: field(1).map(u32::cast_signed).collect(),
        right_children: field(2).map(u32::cast_signed).collect(),
        split_indices: field(3).map(|word| word & !TOP_BIT).collect(),
        default_left: field(3).map(|word| Flag(word & TOP_BIT != 0)).collect(),
        split_conditions: field(4).map(f32::from_bits).collect(),
        loss_changes: statistic(0),
        sum_hessian: statistic(1),
        base_weights: statistic(2),
        ..Nodes::default()
    };
    nodes.to_tree()
}
