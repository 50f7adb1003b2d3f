//! The kinds of plugin, and the registries in which they are found by name.
//!
//! A plugin is a struct that derives [`ParamSet`](crate::params::ParamSet), implements one of the
//! traits here, and is named once by that trait's `register_…!` macro. The built-in plugins use
//! nothing else. A crate that nothing mentions is not linked, so a program that takes its plugins
//! from one writes `use that_crate as _;`.

mod backend;
mod booster;
mod device;
mod explanation;
mod interval;
mod leaves;
mod linear;
mod loss_suite;
mod metric;
mod objective;
mod registry;
mod row_loss;
mod row_scorer;
mod structure;
mod updater;

pub use crate::data::Row;
pub use backend::{BinRule, BinSplit, HistogramBackend, LoadedBins, NodeRows, Route, Schedule};
pub use booster::{Booster, BoosterTrainer, Round, RowSet, SavedBooster, Shape};
pub use device::Device;
pub use explanation::{ExplainJob, Explanation};
pub use interval::IntervalRule;
pub use leaves::split_features;
pub use linear::{ColumnSums, LinearUpdater};
pub use loss_suite::LossSuite;
pub use metric::{Direction, Metric, MetricInput, MetricSuffix, RowMetric, metric};
pub use objective::{GradientJob, Objective, RiskDirection, SavedObjective, Task};
pub use registry::{Kind, LeftOut, Plugin, PluginDoc, all_plugins, create, find};
pub use row_loss::{Link, RowLoss, mean_labels, newton_step};
pub use row_scorer::RowScorer;
pub use structure::{PlacedTree, Structure};
pub use updater::{Margins, TreeJob, TreeMethod, TreeUpdater};
