//! LightGBM's text models: a header, a block of `key=value` lines for each tree, and then the
//! training parameters and the categories of a pandas frame.

mod objective;
mod placement;
mod rule;
mod schema;
mod tree;

use std::collections::BTreeMap;
use std::str::FromStr;

use hedgerow_boosters::from_trees;
use hedgerow_core::foreign::{self, Start};
use hedgerow_core::{Error, Model, Result};
use hedgerow_support::limits;

use super::{SOURCE, parse_number, unreadable};
use tree::SourceTree;

/// The nodes that trees may come to, beyond two for each byte of the file. See [`rule`].
const SPARE_NODES: usize = 1 << 19;

pub(super) fn read(bytes: &[u8]) -> Option<Result<Model>> {
    let is_ours = bytes.starts_with(b"tree\n") || bytes.starts_with(b"tree\r\n");
    let read = || read_text(&String::from_utf8_lossy(bytes));
    is_ours.then(|| read().map_err(|cause| unreadable("LightGBM model", cause)))
}

fn read_text(text: &str) -> Result<Model> {
    let (body, tail) = (text.split_once("\nend of trees"))
        .or_else(|| text.split_once("\nfeature importances:"))
        .filter(|&(_, tail)| Tail(tail).is_whole())
        .ok_or_else(|| Error::model("it is cut short"))?;
    let mut blocks = body.split("\nTree=").map(Fields::new);
    let (header, tail) = (blocks.next().unwrap_or_default(), Tail(tail));
    let n_outputs: usize = header.number("num_tree_per_iteration")?;
    limits::check("outputs", n_outputs, limits::MAX_OUTPUTS)?;
    let (objective, mut scale) = objective::create(&header, tail, n_outputs)?;

    let in_tree = |idx| move |cause| Error::model(format!("tree {idx}: {cause}"));
    let read_tree = |(idx, fields)| SourceTree::read(&fields).map_err(in_tree(idx));
    let sources: Vec<SourceTree> = blocks.enumerate().map(read_tree).collect::<Result<_>>()?;
    check_sizes(&sources, n_outputs, text.len())?;
    let schema = schema::read(&header, tail, &sources)?;
    if header.get("average_output").is_some() {
        scale /= (sources.len() / n_outputs).max(1) as f64;
    }
    let place = |(idx, source): (usize, &SourceTree)| Ok((source.to_tree(scale)?, idx));
    let rounds =
        sources.chunks(n_outputs).map(|round| round.iter().enumerate().map(place).collect());
    let booster = from_trees(rounds.collect::<Result<_>>()?, None);
    // LightGBM has no intercept apart from its first trees' leaves.
    let start = Start::Intercept(vec![0.0; n_outputs]);
    let mut model = foreign::assemble(schema, objective, start, booster)?;
    model.attributes_mut().insert(SOURCE.to_owned(), "LightGBM".to_owned());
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
            "its trees are too deep for zero_as_missing, which would take {n_nodes} nodes to spell \
             out with thresholds; the limit for this file is {limit}. Train with NaN for the gaps"
        )));
    }
    Ok(())
}

/// The lines of one block. A line with no `=` is a key with an empty value.
#[derive(Default)]
struct Fields<'a>(BTreeMap<&'a str, &'a str>);

impl<'a> Fields<'a> {
    fn new(block: &'a str) -> Self {
        let entry = |line: &'a str| line.split_once('=').unwrap_or((line, ""));
        let mut fields = Self::default();
        fields.0.extend(block.lines().map(str::trim_ascii_end).map(entry));
        fields
    }

    fn get(&self, key: &str) -> Option<&'a str> {
        self.0.get(key).copied()
    }

    fn number<T: FromStr>(&self, key: &str) -> Result<T> {
        parse_number(key, self.get(key).ok_or_else(|| Error::model(format!("it has no {key}")))?)
    }

    /// The items of a list, of which an absent one has none.
    fn words(&self, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        self.get(key).unwrap_or_default().split_ascii_whitespace()
    }

    fn numbers<T: FromStr>(&self, key: &str) -> Result<Vec<T>> {
        self.words(key).map(|word| parse_number(key, word)).collect()
    }

    /// A list that must have `len` items.
    fn list<T: FromStr>(&self, key: &str, len: usize) -> Result<Vec<T>> {
        match self.numbers(key)? {
            items if items.len() == len => Ok(items),
            items => Err(Error::model(format!("{key} has {} items; expected {len}", items.len()))),
        }
    }
}

/// What follows the trees.
#[derive(Clone, Copy)]
struct Tail<'a>(&'a str);

impl<'a> Tail<'a> {
    /// Whether it stops between sections. Each is optional, but a file that stops inside one may
    /// have lost the names of its categories.
    fn is_whole(self) -> bool {
        let last_line = self.0.trim_ascii_end().lines().next_back().unwrap_or_default();
        last_line.starts_with("pandas_categorical:")
            || last_line == "end of parameters"
            || (self.0.ends_with('\n') && self.line("parameters:").is_none())
    }

    /// The rest of the line that begins with `start`.
    fn line(self, start: &str) -> Option<&'a str> {
        self.0.lines().find_map(|line| line.strip_prefix(start))
    }

    /// A training parameter, which is saved as `[name: value]`.
    fn param(self, name: &str) -> Option<&'a str> {
        self.line(&format!("[{name}: "))?.strip_suffix(']')
    }
}
