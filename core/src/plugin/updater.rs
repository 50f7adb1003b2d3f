//! Tree updaters: how one tree is grown or changed.

use super::Round;
use super::registry::absent;
use crate::Result;
use crate::params::ParamReader;
use crate::random::RandomKey;
use crate::tree::Tree;

/// What an updater is given for one tree.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct TreeJob<'a> {
    /// The data, gradients and weights.
    pub round: &'a Round<'a>,
    /// The output that the tree is for; the first of them, if its leaves are vectors.
    pub output_idx: usize,
    /// How many outputs the tree is for, which is its width.
    pub n_outputs: usize,
    /// How many trees the round grows for these outputs. They share the learning rate equally.
    pub forest_size: usize,
    /// This tree's random numbers.
    pub key: RandomKey,
}

impl<'a> TreeJob<'a> {
    /// The job of a round's tree number `tree_idx`, which is for the output `output_idx`.
    pub fn new(round: &'a Round<'a>, output_idx: usize, tree_idx: usize) -> Self {
        let key = round.key.named("trees").child(tree_idx as u64);
        Self { round, output_idx, n_outputs: 1, forest_size: 1, key }
    }
}

/// Whether an updater added its tree to the margins that it was offered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Margins {
    /// It did, since it knew each row's leaf.
    Updated,
    /// It left them alone, and the booster will score the tree.
    Untouched,
}

/// Grows a tree, or changes one. Name it with
/// [`register_tree_updater!`](crate::register_tree_updater).
///
/// One updater serves one training run, so it may keep what it derives from the data in
/// `#[param(skip)]` fields.
pub trait TreeUpdater: Send {
    /// Called once, before any tree, for an updater that creates plugins of its own.
    fn configure(&mut self, params: &ParamReader) -> Result<()> {
        let _ = params;
        Ok(())
    }

    /// Whether it grows a tree from nothing. If not, it changes one that exists.
    fn grows(&self) -> bool {
        true
    }

    /// Whether it can take a tree for several outputs.
    fn takes_vector_leaves(&self) -> bool {
        false
    }

    /// Whether it gives every worker the same tree when each holds only a
    /// [share of the columns](crate::Context::column_share).
    fn takes_column_split(&self) -> bool {
        false
    }

    /// Updates `tree`: a single leaf, or whatever the updater before this one left.
    ///
    /// The last updater of a chain is offered the training rows' `margins` for the tree's outputs.
    fn update(
        &mut self,
        job: &TreeJob<'_>,
        tree: &mut Tree,
        margins: Option<&mut [f32]>,
    ) -> Result<Margins>;
}

/// A value of the `tree_method` parameter, which stands for a chain of updaters.
#[derive(Debug)]
pub struct TreeMethod {
    name: &'static str,
    updaters: &'static [&'static str],
}

inventory::collect!(TreeMethod);

impl TreeMethod {
    #[doc(hidden)]
    pub const fn new(name: &'static str, updaters: &'static [&'static str]) -> Self {
        Self { name, updaters }
    }

    /// The names of the updaters that the method `name` stands for.
    pub fn updaters(name: &str) -> Result<&'static [&'static str]> {
        let all = || inventory::iter::<Self>.into_iter();
        let method = all().find(|method| method.name == name);
        let absent = || absent("tree_method", "tree method", name, all().map(|method| method.name));
        Ok(method.ok_or_else(absent)?.updaters)
    }
}

/// Names a [`TreeUpdater`](crate::plugin::TreeUpdater) that derives `ParamSet`:
/// `register_tree_updater!("prune", Prune);`.
#[macro_export]
macro_rules! register_tree_updater {
    ($name:literal, $type:ty) => {
        $crate::__register!(TreeUpdater, $name, $type);
    };
}

/// Makes a value of `tree_method` stand for a chain of updaters:
/// `register_tree_method!("exact", ["grow_colmaker", "prune"]);`.
#[macro_export]
macro_rules! register_tree_method {
    ($name:literal, $updaters:expr) => {
        $crate::__private::inventory::submit! {
            $crate::plugin::TreeMethod::new($name, &$updaters)
        }
    };
}
