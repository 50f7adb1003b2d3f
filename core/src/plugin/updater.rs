//! Tree updaters: how one tree is grown or changed.

use super::booster::{DeviceRound, Round};
use super::capabilities::{Capabilities, Capability};
use super::needs::{Needs, use_one_of};
use super::registry::{Kind, declare_kind, find};
use super::tree_method::TreeMethod;
use crate::params::ParamReader;
use crate::random::RandomKey;
use crate::tree::Tree;
use crate::{Error, Planes, Result};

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
    /// The updater added the tree, since it knew each row's leaf.
    Updated,
    /// The updater left the margins alone, and the booster will score the tree.
    Untouched,
}

/// Grows a tree, or changes one. Register it with
/// [`register_tree_updater!`](crate::register_tree_updater).
///
/// One updater serves one training run, so it may keep what it derives from the data in
/// `#[param(skip)]` fields.
pub trait TreeUpdater: Send {
    /// Called once, after the updater's parameters are read, so that it can create plugins of its
    /// own.
    fn configure(&mut self, params: &ParamReader) -> Result<()> {
        let _ = params;
        Ok(())
    }

    /// Applies parameters that changed between rounds, prepares for other training data, and returns
    /// whether it could. If not, a new updater takes its place, and its caches are lost.
    fn reconfigure(&mut self, params: &ParamReader) -> Result<bool> {
        let _ = params;
        Ok(false)
    }

    /// Whether the updater grows a new tree. If not, it changes an existing one.
    fn grows(&self) -> bool {
        true
    }

    /// The kinds of job that the updater supports. One that declares a column split must give
    /// every worker the same tree.
    fn capabilities(&self) -> Capabilities {
        Capabilities::DEFAULT
    }

    /// Checks any plugins of the updater's own, such as its [`Device`](super::Device), against a
    /// job's `needs`. An updater that comes from the registry also checks its own capabilities
    /// here.
    fn check_plugins(&self, needs: &Needs<'_>) -> Result<()> {
        let _ = needs;
        Ok(())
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

    /// The updater's means of growing trees from margins that a device keeps, if it has any.
    fn on_device(&mut self) -> Option<&mut dyn DeviceUpdater> {
        None
    }
}

/// Grows a round's trees from margins that a device keeps.
///
/// No method gives an error. The round is repeated with [`TreeUpdater::update`], which meets the same
/// one.
pub trait DeviceUpdater {
    /// Has the device compute a round's gradients, and returns whether it could.
    fn begin_round(&mut self, round: &DeviceRound<'_>) -> bool;

    /// Grows a tree of one output, and adds it to the device's margins. `None` says that they are lost.
    fn grow(&mut self, job: &TreeJob<'_>) -> Option<Tree>;

    /// Copies the margins to the host, and returns whether the device still had them.
    fn read_margins(&mut self, margins: &mut Planes<f32>) -> bool;
}

declare_kind!(TreeUpdater, "tree updater", "updater");

/// A tree updater as the registry creates it, which refuses any job that it does not support.
///
/// The check is repeated for each tree, because a booster can change its updaters between rounds,
/// and a booster from another crate may not have checked them at all.
struct Checked {
    name: &'static str,
    /// Whether the user named the updater, and not a tree method that runs it.
    is_named: bool,
    updater: Box<dyn TreeUpdater>,
}

/// Configures a new `updater`, and wraps it so that its capabilities are enforced.
#[doc(hidden)]
pub fn checked_tree_updater(
    name: &'static str,
    mut updater: Box<dyn TreeUpdater>,
    params: &ParamReader,
) -> Result<Box<dyn TreeUpdater>> {
    updater.configure(params)?;
    Ok(Box::new(Checked { name, is_named: params.is_given(<dyn TreeUpdater>::PARAM), updater }))
}

impl Checked {
    fn refusal(&self, needs: &Needs<'_>, unmet: Capability) -> Error {
        let works = |name: &&str| find::<dyn TreeUpdater>(name).is_ok_and(|p| needs.are_met_by(p));
        let suitable = TreeMethod::all().filter(|method| method.updaters.iter().all(works));
        let alternative = match self.grows() {
            true => use_one_of(TreeMethod::PARAM, suitable.map(|method| method.name).collect()),
            false => Some("leave it out".to_owned()),
        };
        let method = TreeMethod::all().find(|method| method.updaters.first() == Some(&self.name));
        let (param, subject) = match method.filter(|_| !self.is_named) {
            Some(method) => (TreeMethod::PARAM, format!("{} ({})", method.name, self.name)),
            None => (<dyn TreeUpdater>::PARAM, self.name.to_owned()),
        };
        Error::param(param, needs.refusal(&subject, unmet, alternative))
    }
}

impl TreeUpdater for Checked {
    fn grows(&self) -> bool {
        self.updater.grows()
    }

    fn capabilities(&self) -> Capabilities {
        self.updater.capabilities()
    }

    fn check_plugins(&self, needs: &Needs<'_>) -> Result<()> {
        match needs.first_unmet(self.capabilities()) {
            Some(unmet) => Err(self.refusal(needs, unmet)),
            None => self.updater.check_plugins(needs),
        }
    }

    fn update(
        &mut self,
        job: &TreeJob<'_>,
        tree: &mut Tree,
        margins: Option<&mut [f32]>,
    ) -> Result<Margins> {
        let needs = Needs::new(job.round.data, job.round.context);
        self.check_plugins(&needs.with_if(Capability::VectorLeaves, job.n_outputs > 1))?;
        self.updater.update(job, tree, margins)
    }

    fn on_device(&mut self) -> Option<&mut dyn DeviceUpdater> {
        self.updater.on_device()
    }
}

/// Registers a [`TreeUpdater`](crate::plugin::TreeUpdater) that derives `ParamSet`:
/// `register_tree_updater!("prune", Prune);`.
#[macro_export]
macro_rules! register_tree_updater {
    ($name:literal, $type:ty) => {
        $crate::__register!(
            TreeUpdater,
            $name,
            $type,
            Some($crate::plugin::TreeUpdater::capabilities(&<$type>::default())),
            |params| {
                let updater = Box::new(params.read::<$type>()?);
                $crate::plugin::checked_tree_updater($name, updater, params)
            }
        );
    };
}
