//! Reads LightGBM's text models: a header, a block of `key=value` lines for each tree, and a footer
//! with the training parameters and a pandas frame's categories.

mod alignment;
mod objective;
mod rule;
mod schema;
mod sections;
mod tree;

use hedgerow_boosters::from_trees;
use hedgerow_core::foreign::{self, Start};
use hedgerow_core::{Error, Model, Result};
use hedgerow_support::limits;

use super::common::{SOURCE_ATTRIBUTE, unreadable};
use sections::{Fields, Footer};
use tree::SourceTree;

/// The converted trees may have this many nodes, plus two for each byte of the file. [`rule`]
/// explains why they can grow.
const SPARE_NODES: usize = 1 << 19;

pub(super) fn read(bytes: &[u8]) -> Option<Result<Model>> {
    let is_ours = bytes.starts_with(b"tree\n") || bytes.starts_with(b"tree\r\n");
    let read = || read_text(&String::from_utf8_lossy(bytes));
    is_ours.then(|| read().map_err(|cause| unreadable("LightGBM model", cause)))
}

fn read_text(text: &str) -> Result<Model> {
    let (body, footer) = (text.split_once("\nend of trees"))
        .or_else(|| text.split_once("\nfeature importances:"))
        .filter(|&(_, footer)| Footer(footer).is_whole())
        .ok_or_else(|| Error::model("it is cut short"))?;
    let mut blocks = body.split("\nTree=").map(Fields::new);
    let (header, footer) = (blocks.next().unwrap_or_default(), Footer(footer));
    let n_outputs: usize = header.number("num_tree_per_iteration")?;
    limits::check("outputs", n_outputs, limits::MAX_OUTPUTS)?;
    let (objective, mut scale) = objective::create(&header, footer, n_outputs)?;

    let in_tree = |idx| move |cause| Error::model(format!("tree {idx}: {cause}"));
    let read_tree = |(idx, fields)| SourceTree::read(&fields).map_err(in_tree(idx));
    let sources: Vec<SourceTree> = blocks.enumerate().map(read_tree).collect::<Result<_>>()?;
    check_sizes(&sources, n_outputs, text.len())?;
    let schema = schema::read(&header, footer, &sources)?;
    if header.get("average_output").is_some() {
        scale /= (sources.len() / n_outputs).max(1) as f64;
    }
    let place = |(idx, source): (usize, &SourceTree)| Ok((source.to_tree(scale)?, idx));
    let rounds =
        sources.chunks(n_outputs).map(|round| round.iter().enumerate().map(place).collect());
    let booster = from_trees(rounds.collect::<Result<_>>()?, None);
    // LightGBM has no intercept: it is part of the first trees' leaves.
    let start = Start::Intercept(vec![0.0; n_outputs]);
    let mut model = foreign::assemble(schema, objective, start, booster)?;
    model.attributes_mut().insert(SOURCE_ATTRIBUTE.to_owned(), "LightGBM".to_owned());
    Ok(model)
}

fn check_sizes(sources: &[SourceTree], n_outputs: usize, n_bytes: usize) -> Result<()> {
    let n_trees = sources.len();
    if n_outputs == 0 || !n_trees.is_multiple_of(n_outputs) {
        return Err(Error::model(format!("its {n_trees} trees are not rounds of {n_outputs}")));
    }
    let n_nodes = sources.iter().map(SourceTree::size).fold(0, usize::saturating_add);
    let limit = SPARE_NODES.saturating_add(n_bytes.saturating_mul(2));
    if n_nodes > limit {
        return Err(Error::model(format!(
            "its trees are too deep for zero_as_missing, which would take {n_nodes} nodes to \
             express with thresholds; the limit for this file is {limit}. Train with NaN for missing values"
        )));
    }
    Ok(())
}
