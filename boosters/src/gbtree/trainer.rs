//! One round of boosted trees: a tree for each output, each passed through a chain of updaters.

use hedgerow_core::data::AlignedFeatures;
use hedgerow_core::params::{ParamReader, ParamSet};
use hedgerow_core::plugin::{
    self, BoosterTrainer, Margins, Round, SavedBooster, Shape, TreeJob, TreeMethod, TreeUpdater,
};
use hedgerow_core::tree::Tree;
use hedgerow_core::{Error, Planes, Result};

use super::{GbTree, Predictor};

/// Boosted decision trees: each round adds one tree for each output.
#[derive(ParamSet)]
pub(super) struct GbTreeParams {
    /// How trees are grown. It stands for a list of updaters.
    #[param(default = "auto")]
    tree_method: String,
    /// The tree updaters to run on each tree, in order, in place of those of `tree_method`.
    updater: Vec<String>,
}

pub(super) struct GbTreeTrainer {
    model: GbTree,
    updaters: Vec<Box<dyn TreeUpdater>>,
    shape: Shape,
}

impl GbTreeTrainer {
    pub(super) fn new(model: GbTree, params: &ParamReader, shape: Shape) -> Result<Self> {
        let GbTreeParams { tree_method, updater } = params.read()?;
        let mut names: Vec<&str> = updater.iter().map(String::as_str).collect();
        if names.is_empty() {
            names = TreeMethod::updaters(&tree_method)?.to_vec();
        } else if params.is_given("tree_method") {
            params.warn("parameter tree_method: unused, since updater is given");
        }
        let create = |name| {
            let mut updater = plugin::create::<dyn TreeUpdater>(name, params)?;
            updater.configure(params)?;
            Ok(updater)
        };
        Ok(Self { model, updaters: names.into_iter().map(create).collect::<Result<_>>()?, shape })
    }

    /// Makes one tree, and adds it to `margins`.
    fn grow(&mut self, job: &TreeJob<'_>, margins: &mut Planes<f32>) -> Result<Tree> {
        let mut tree = Tree::new(1);
        let mut outcome = Margins::Untouched;
        let n_updaters = self.updaters.len();
        for (position, updater) in (1..).zip(&mut self.updaters) {
            let offered = (position == n_updaters).then(|| margins.plane_mut(job.output_idx));
            outcome = updater.update(job, &mut tree, offered)?;
        }
        tree.check(self.shape.n_features).map_err(|problem| {
            Error::data(format!("training diverged: {problem}. Lower eta, or raise lambda"))
        })?;
        if outcome == Margins::Untouched {
            let features = AlignedFeatures::as_is(job.round.data);
            Predictor::new([(&tree, job.output_idx)].into_iter())
                .add_margins(&features, margins.view_mut());
        }
        Ok(tree)
    }
}

impl BoosterTrainer for GbTreeTrainer {
    fn booster(&self) -> &dyn SavedBooster {
        &self.model
    }

    fn boost(&mut self, round: &Round<'_>, margins: &mut Planes<f32>) -> Result<()> {
        let trees = (0..self.shape.n_outputs)
            .map(|idx| Ok((self.grow(&TreeJob::new(round, idx, idx), margins)?, idx)))
            .collect::<Result<Vec<_>>>()?;
        self.model.push_round(trees);
        Ok(())
    }
}
