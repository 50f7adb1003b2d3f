//! Boosters: the learned part of a model, and how a round adds to it.

use std::fmt::Debug;
use std::ops::Range;

use ndarray::{Array2, ArrayViewMut2, ArrayViewMut3};

use super::capabilities::Capabilities;
use super::explanation::ExplainJob;
use super::leaves;
use super::needs::Needs;
use super::objective::Objective;
use super::registry::declare_kind;
use super::row_scorer::RowScorer;
use super::shape::Shape;
use super::structure::Structure;
use crate::data::AlignedFeatures;
use crate::gradients::GradientPair;
use crate::params::ParamReader;
use crate::random::RandomKey;
use crate::tree::Tree;
use crate::{Context, Dataset, Error, Planes, Result};

/// What a model has learned: a function from features to margins. Its `Default` is the untrained
/// state. Register it with [`register_booster!`](crate::register_booster).
///
/// A booster holds only what is saved. Training parameters and scratch space belong to its trainer.
pub trait Booster: Debug + Send + Sync {
    /// The number of rounds trained.
    fn n_rounds(&self) -> usize;

    /// Adds the output of some `rounds`, all of which exist, to a rows × outputs array.
    ///
    /// Adding rounds one at a time must give the same bits as adding them together, unless the
    /// trainer has its own [`advance_margins`](BoosterTrainer::advance_margins).
    fn add_margins(
        &self,
        features: &AlignedFeatures<'_>,
        rounds: Range<usize>,
        margins: ArrayViewMut2<'_, f32>,
    ) -> Result<()>;

    /// A scorer of single rows on the calling thread, ready for use. Without one, a single row goes
    /// to [`add_margins`](Self::add_margins) as a table.
    fn row_scorer(&self) -> Option<&dyn RowScorer> {
        None
    }

    /// The node at which each row ends in each tree of some `rounds`: a rows × trees array. The
    /// default walks the trees of its [`structure`](Self::structure).
    fn leaves(&self, features: &AlignedFeatures<'_>, rounds: Range<usize>) -> Result<Array2<f32>> {
        leaves::by_plain_walk(&self.structure(), features, rounds)
    }

    /// Whether a range of rounds can be used without the others. If not, the booster is only ever
    /// asked for all of its rounds.
    fn has_separate_rounds(&self) -> bool {
        true
    }

    /// The kinds of job that the booster supports. One that declares a column split must heed
    /// [`AlignedFeatures::column_share`] wherever it reads features, in prediction too.
    fn capabilities(&self) -> Capabilities {
        Capabilities::DEFAULT
    }

    /// Keeps these rounds, which exist and ascend, and forgets the others.
    fn keep_rounds(&mut self, rounds: &[usize]) -> Result<()>;

    /// Validates a booster that was loaded from a file, so that no other method can panic on it.
    fn check(&self, shape: Shape) -> Result<()>;

    /// The booster's trees, if it has any.
    fn trees(&self) -> &[Tree] {
        &[]
    }

    /// What the booster has learned, as plain data for dumps, exports and importances.
    fn structure(&self) -> Structure<'_> {
        Structure::Opaque
    }

    /// Adds the explanation of what [`add_margins`](Self::add_margins) would add, to a rows ×
    /// outputs × [`n_values`](super::Explanation::n_values) array.
    fn explain(&self, job: &ExplainJob<'_>, values: ArrayViewMut3<'_, f32>) -> Result<()> {
        let _ = (job, values);
        Err(Error::model("this booster cannot explain its predictions"))
    }

    /// A booster whose margins are the mean of the margins of `members`. They all have this
    /// booster's kind and shape, and the first is this booster. Cross-validation uses it to merge
    /// its folds.
    fn average(&self, members: &[Structure<'_>]) -> Result<Box<dyn SavedBooster>> {
        let _ = members;
        Err(Error::model("this booster cannot make one model of several; use each fold's own"))
    }

    /// Whether a job that continues this booster may set `booster` to another booster's `name`.
    fn continues_as(&self, name: &str) -> bool {
        let _ = name;
        false
    }

    /// A trainer that continues from this state.
    fn trainer(&self, params: &ParamReader, shape: Shape) -> Result<Box<dyn BoosterTrainer>>;
}

/// What a booster is given each round.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Round<'a> {
    /// The training data. It changes only after [`BoosterTrainer::change_data`].
    pub data: &'a Dataset<'a>,
    /// The objective's derivatives at the present margins.
    pub gradients: &'a Planes<GradientPair>,
    /// The row weights, unless the gradients already include them.
    pub weights: Option<&'a [f32]>,
    /// This round's random numbers.
    pub key: RandomKey,
    /// The other workers, and where this one's rows start.
    pub context: &'a Context,
}

impl<'a> Round<'a> {
    /// A round on `data` with these gradients.
    pub fn new(
        data: &'a Dataset<'a>,
        gradients: &'a Planes<GradientPair>,
        weights: Option<&'a [f32]>,
        key: RandomKey,
        context: &'a Context,
    ) -> Self {
        Self { data, gradients, weights, key, context }
    }
}

/// A round whose gradients a device is to compute, from margins that it keeps.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct DeviceRound<'a> {
    /// The round. Its `gradients` have no rows.
    pub round: Round<'a>,
    /// The source of the [formula](Objective::formula).
    pub objective: &'a dyn Objective,
    /// The training rows' labels.
    pub labels: &'a Planes<f32>,
    /// Their margins, unless the device was left with them by the round before.
    pub margins: Option<&'a Planes<f32>>,
}

impl<'a> DeviceRound<'a> {
    /// A round of this objective, on these labels and margins.
    pub fn new(
        round: Round<'a>,
        objective: &'a dyn Objective,
        labels: &'a Planes<f32>,
        margins: Option<&'a Planes<f32>>,
    ) -> Self {
        Self { round, objective, labels, margins }
    }
}

/// A set of rows whose margins a job caches from round to round.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RowSet {
    /// The training rows.
    Training,
    /// The validation set at this position.
    Validation(usize),
}

/// A booster in training.
///
/// If a round only adds to the model, implement just `booster` and `boost`. Most other methods are
/// for a booster whose rounds change what earlier rounds learned. Either way, the margins after a
/// round must be a function of the model alone, or a resumed job will differ from an uninterrupted
/// one.
pub trait BoosterTrainer: Send {
    /// What has been learned so far.
    fn booster(&self) -> &dyn SavedBooster;

    /// Checks the plugins that this trainer runs, such as its updaters, against a job's `needs`.
    /// [`check_capabilities`] calls this before the first round.
    fn check_plugins(&self, needs: &Needs<'_>) -> Result<()> {
        let _ = needs;
        Ok(())
    }

    /// Called once for each set of rows, before any round. Adds the output of the rounds so far to
    /// the set's starting `margins`.
    fn start_margins(
        &mut self,
        set: RowSet,
        features: &AlignedFeatures<'_>,
        margins: &mut Planes<f32>,
    ) -> Result<()> {
        let _ = set;
        self.booster().add_margins(features, 0..self.booster().n_rounds(), margins.view_mut())
    }

    /// Called before a round's gradients are computed, and may change the training rows' `margins`
    /// for that purpose, as dropout does. [`boost`](Self::boost) must then undo the change.
    fn begin_round(
        &mut self,
        data: &Dataset<'_>,
        key: RandomKey,
        margins: &mut Planes<f32>,
    ) -> Result<()> {
        let _ = (data, key, margins);
        Ok(())
    }

    /// Trains one more round, and adds its output to the training rows' `margins`.
    fn boost(&mut self, round: &Round<'_>, margins: &mut Planes<f32>) -> Result<()>;

    /// Trains one more round on a device that then keeps the margins, and returns whether it could.
    /// If not, the model is unchanged, and [`boost`](Self::boost) is called.
    fn boost_on_device(&mut self, round: &DeviceRound<'_>) -> Result<bool> {
        let _ = round;
        Ok(false)
    }

    /// Copies the margins that a device keeps, and returns whether it still had them. If not, they
    /// are computed again by [`start_margins`](Self::start_margins).
    fn read_device_margins(&mut self, margins: &mut Planes<f32>) -> bool {
        let _ = margins;
        false
    }

    /// Updates the `margins` of a validation `set`, which were last updated when the booster had
    /// `n_rounds_before`.
    fn advance_margins(
        &mut self,
        set: RowSet,
        features: &AlignedFeatures<'_>,
        n_rounds_before: usize,
        margins: &mut Planes<f32>,
    ) -> Result<()> {
        let _ = set;
        let new_rounds = n_rounds_before..self.booster().n_rounds();
        self.booster().add_margins(features, new_rounds, margins.view_mut())
    }

    /// Applies parameters that changed between rounds, and returns whether it could. If not, a new
    /// trainer continues from the booster, and every margin is computed again.
    fn reconfigure(&mut self, params: &ParamReader) -> Result<bool> {
        let _ = params;
        Ok(false)
    }

    /// Gets ready for rounds on other training data, whose margins are those that it gave the same
    /// rows as a validation set. Says whether it could, as [`reconfigure`](Self::reconfigure) does.
    fn change_data(&mut self, params: &ParamReader) -> Result<bool> {
        let _ = params;
        Ok(false)
    }

    /// Notes that the round just trained is the best so far.
    fn bookmark(&mut self) {}

    /// The booster as it was at the last bookmark, if dropping the later rounds would not give
    /// that.
    fn bookmarked(&self) -> Result<Option<Box<dyn SavedBooster>>> {
        Ok(None)
    }
}

/// Refuses to train on `data` unless the booster, its updaters and their backends all support it.
pub fn check_capabilities(
    trainer: &dyn BoosterTrainer,
    data: &Dataset<'_>,
    context: &Context,
) -> Result<()> {
    let (booster, needs) = (trainer.booster(), Needs::new(data, context));
    needs.check::<dyn SavedBooster>(booster.name(), booster.capabilities())?;
    trainer.check_plugins(&needs)
}

/// A [`Booster`] with a name, as a model holds it. Registering one implements this.
#[typetag::serde]
pub trait SavedBooster: Booster {
    /// The name that it is registered under.
    fn name(&self) -> &'static str;

    #[doc(hidden)]
    fn clone_box(&self) -> Box<dyn SavedBooster>;
}

declare_kind!(SavedBooster, "booster", "booster");

impl Clone for Box<dyn SavedBooster> {
    fn clone(&self) -> Self {
        self.clone_box()
    }
}

/// Registers a [`Booster`](crate::plugin::Booster), and the `ParamSet` that its trainer reads:
/// `register_booster!("gbtree", GbTree, GbTreeParams);`.
///
/// The booster derives `Clone`, `Default`, `Serialize` and `Deserialize`. The name is written into
/// model files, so it must not change.
#[macro_export]
macro_rules! register_booster {
    ($name:literal, $type:ty, $params:ty) => {
        $crate::__register!(
            SavedBooster,
            $name,
            $params,
            Some($crate::plugin::Booster::capabilities(&<$type>::default())),
            |_| Ok(Box::new(<$type>::default()))
        );

        const _: () = {
            use $crate::__private::typetag;
            use $crate::plugin::SavedBooster;

            #[typetag::serde(name = $name)]
            impl SavedBooster for $type {
                fn name(&self) -> &'static str {
                    $name
                }

                fn clone_box(&self) -> Box<dyn SavedBooster> {
                    Box::new(self.clone())
                }
            }
        };
    };
}
