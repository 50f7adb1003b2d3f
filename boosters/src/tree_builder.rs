//! Makes a round's trees: `num_parallel_tree` for each output, each through a chain of updaters.

use hedgerow_core::data::AlignedFeatures;
use hedgerow_core::params::{ParamReader, ParamSet, ParamValue};
use hedgerow_core::plugin::{
    self, Capability, DeviceRound, DeviceUpdater, Margins, Needs, Round, Shape, TreeJob,
    TreeMethod, TreeUpdater,
};
use hedgerow_core::tree::Tree;
use hedgerow_core::{Error, Planes, Result};

use crate::ensemble::{GbTree, GrownTree};
use crate::predictor::Predictor;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ParamValue)]
enum ProcessType {
    #[default]
    Default,
    Update,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ParamValue)]
enum MultiStrategy {
    #[default]
    OneOutputPerTree,
    MultiOutputTree,
}

/// Which trees a round makes, and with what.
#[derive(ParamSet)]
pub(crate) struct ForestParams {
    /// How trees are grown. It stands for a list of updaters.
    #[param(default = "auto")]
    tree_method: String,
    /// The tree updaters to run on each tree, in order, in place of those of `tree_method`.
    updater: Vec<String>,
    /// Whether to grow new trees (default), or to pass the trees of a continued model through the
    /// updaters, a round at a time (update).
    process_type: ProcessType,
    /// The trees in a round for each output, which share its gradients and its learning rate. By
    /// default 1, or as in the last round of a continued model.
    #[param(min = 1)]
    num_parallel_tree: Option<usize>,
    /// Whether each output has trees of its own, or all share trees with a vector in each leaf.
    multi_strategy: MultiStrategy,
}

pub(crate) struct TreeBuilder {
    updaters: Vec<(String, Box<dyn TreeUpdater>)>,
    revises: bool,
    forest_size: usize,
    tree_width: usize,
    shape: Shape,
}

impl TreeBuilder {
    /// A builder of the rounds that follow the rounds of `model`.
    pub(crate) fn new(model: &GbTree, params: &ParamReader, shape: Shape) -> Result<Self> {
        let settings: ForestParams = params.read()?;
        let mut names: Vec<&str> = settings.updater.iter().map(String::as_str).collect();
        if names.is_empty() {
            names = TreeMethod::updaters(&settings.tree_method)?.to_vec();
        } else if params.is_given("tree_method") {
            params.warn("parameter tree_method: unused, since updater is given");
        }
        let create = |name: &str| Ok((name.to_owned(), plugin::create(name, params)?));
        let builder = Self {
            updaters: names.into_iter().map(create).collect::<Result<_>>()?,
            revises: settings.process_type == ProcessType::Update,
            forest_size: settings.num_parallel_tree.unwrap_or_else(|| model.last_forest_size()),
            tree_width: match settings.multi_strategy {
                MultiStrategy::OneOutputPerTree => 1,
                MultiStrategy::MultiOutputTree => shape.n_outputs,
            },
            shape,
        };
        builder.check_chain()?;
        if builder.revises && builder.forest_size != model.last_forest_size() {
            params
                .warn("parameter num_parallel_tree: unused, since updated rounds keep their trees");
        }
        Ok(builder)
    }

    /// Takes the settings of `new`. Updaters that accept `params` are kept, with their caches.
    pub(crate) fn reconfigure(&mut self, mut new: Self, params: &ParamReader) -> Result<()> {
        for ((name, updater), (new_name, new_updater)) in
            self.updaters.iter_mut().zip(&mut new.updaters)
        {
            if name == new_name && updater.reconfigure(params)? {
                std::mem::swap(updater, new_updater);
            }
        }
        *self = new;
        Ok(())
    }

    /// Whether `process_type=update` is set, so that rounds call [`revise`](Self::revise) and not
    /// [`grow`](Self::grow).
    pub(crate) fn revises(&self) -> bool {
        self.revises
    }

    /// Checks every updater against a job's `needs`, and against the width of the trees.
    pub(crate) fn check_plugins(&self, needs: &Needs<'_>) -> Result<()> {
        let needs = needs.with_if(Capability::VectorLeaves, self.tree_width > 1);
        self.updaters.iter().try_for_each(|(_, updater)| updater.check_plugins(&needs))
    }

    /// Grows a round of trees, and adds them to `margins` if given.
    pub(crate) fn grow(
        &mut self,
        round: &Round<'_>,
        mut margins: Option<&mut Planes<f32>>,
    ) -> Result<Vec<GrownTree>> {
        let mut trees = Vec::new();
        for job in self.jobs(round) {
            let mut tree = Tree::new(self.tree_width);
            self.run_chain(job, &mut tree, margins.as_deref_mut())?;
            trees.push((tree, job.output_idx));
        }
        Ok(trees)
    }

    /// Grows a round of trees on a device that keeps the margins, if the updaters allow that.
    pub(crate) fn grow_on_device(
        &mut self,
        round: &DeviceRound<'_>,
    ) -> Result<Option<Vec<GrownTree>>> {
        let (jobs, shape) = (self.jobs(&round.round), self.shape);
        let Some(updater) = self.device_updater() else { return Ok(None) };
        if !updater.begin_round(round) {
            return Ok(None);
        }
        let mut trees = Vec::new();
        for job in jobs {
            let Some(tree) = updater.grow(&job) else { return Ok(None) };
            check_grown(&tree, shape)?;
            trees.push((tree, job.output_idx));
        }
        Ok(Some(trees))
    }

    /// The one updater, if it can grow this builder's trees from margins that a device keeps.
    pub(crate) fn device_updater(&mut self) -> Option<&mut dyn DeviceUpdater> {
        match &mut self.updaters[..] {
            [(_, updater)] if self.tree_width == 1 && !self.revises => updater.on_device(),
            _ => None,
        }
    }

    fn jobs<'a>(&self, round: &'a Round<'a>) -> impl Iterator<Item = TreeJob<'a>> + use<'a> {
        let Self { forest_size, tree_width, shape, .. } = *self;
        (0..shape.n_outputs / tree_width * forest_size).map(move |tree_idx| {
            let mut job = TreeJob::new(round, tree_idx / forest_size * tree_width, tree_idx);
            job.forest_size = forest_size;
            job
        })
    }

    /// Passes an earlier round's `trees` through the updaters, and adds them to `margins`.
    pub(crate) fn revise(
        &mut self,
        round: &Round<'_>,
        trees: &mut [GrownTree],
        margins: &mut Planes<f32>,
    ) -> Result<()> {
        let mut tree_idx = 0;
        for forest in trees.chunk_by_mut(|(_, a), (_, b)| a == b) {
            let forest_size = forest.len();
            for (tree, output_idx) in forest {
                let mut job = TreeJob::new(round, *output_idx, tree_idx);
                job.forest_size = forest_size;
                self.run_chain(job, tree, Some(margins))?;
                tree_idx += 1;
            }
        }
        Ok(())
    }

    fn run_chain(
        &mut self,
        mut job: TreeJob<'_>,
        tree: &mut Tree,
        mut margins: Option<&mut Planes<f32>>,
    ) -> Result<()> {
        job.n_outputs = tree.width();
        let outputs = job.output_idx..job.output_idx + job.n_outputs;
        let mut outcome = Margins::Untouched;
        let n_updaters = self.updaters.len();
        for (position, (_, updater)) in (1..).zip(&mut self.updaters) {
            let offered = margins.as_deref_mut().filter(|_| position == n_updaters);
            outcome = updater.update(&job, tree, offered.map(|m| m.planes_mut(outputs.clone())))?;
        }
        check_grown(tree, self.shape)?;
        if let (Some(margins), Margins::Untouched) = (margins, outcome) {
            let features = AlignedFeatures::as_is(job.round.data);
            Predictor::new([(&*tree, job.output_idx)].into_iter())
                .add_all(&features, margins.view_mut())?;
        }
        Ok(())
    }

    fn check_chain(&self) -> Result<()> {
        let grower = self.updaters.iter().find(|(_, updater)| updater.grows());
        let problem = match (self.revises, grower, self.updaters.first()) {
            (true, Some((name, _)), _) => format!(
                "{name} grows new trees, but process_type=update needs updaters that change old ones"
            ),
            (false, _, Some((name, first))) if !first.grows() => format!(
                "{name} changes a tree; put it after an updater that grows one, or set \
                 process_type=update"
            ),
            _ => return Ok(()),
        };
        Err(Error::param("updater", problem))
    }
}

fn check_grown(tree: &Tree, shape: Shape) -> Result<()> {
    tree.check(shape.n_features).map_err(|problem| {
        Error::data(format!("training diverged: {problem}. Lower eta, or raise lambda"))
    })
}
