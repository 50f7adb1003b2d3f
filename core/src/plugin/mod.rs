//! The kinds of plugin, and the registries in which they are found by name.
//!
//! A plugin is a struct that derives [`ParamSet`](crate::params::ParamSet), implements one of the
//! traits here, and is named once by that trait's `register_…!` macro. The built-in plugins use
//! nothing else. A crate that nothing mentions is not linked, so a program that takes its plugins
//! from one writes `use that_crate as _;`.
//!
//! Each booster, updater and histogram backend declares its [`Capabilities`], and
//! [`check_capabilities`] compares them with what a job [`Needs`] before the first round.

mod backend;
mod booster;
mod capabilities;
mod coefficients;
mod device;
mod device_margins;
mod explanation;
mod interval;
mod leaves;
mod linear;
mod loss_suite;
mod metric;
mod needs;
mod node_rows;
mod objective;
mod registry;
mod row_loss;
mod row_scorer;
mod shape;
mod shortlist;
mod structure;
mod tree_method;
mod updater;

pub use crate::data::Row;
pub use backend::{HistogramBackend, LoadedBins, Schedule};
pub use booster::{
    Booster, BoosterTrainer, DeviceRound, Round, RowSet, SavedBooster, check_capabilities,
};
pub use capabilities::{Capabilities, Capability};
pub use coefficients::Coefficients;
pub use device::Device;
pub use device_margins::{DeviceMargins, RowSample};
pub use explanation::{ExplainJob, Explanation};
pub use interval::IntervalRule;
pub use leaves::split_features;
pub use linear::{ColumnSums, LinearUpdater};
pub use loss_suite::LossSuite;
pub use metric::{Direction, Metric, MetricInput, MetricSuffix, RowMetric, metric};
pub use needs::Needs;
pub use node_rows::{BinRule, BinSplit, ColumnCells, NodeRows, Route};
pub use objective::{GradientJob, Objective, RiskDirection, SavedObjective, Task};
pub use registry::{DisabledFeature, Kind, Plugin, PluginDoc, create, find};
pub use row_loss::{Link, RowLoss, mean_labels, newton_step};
pub use row_scorer::RowScorer;
pub use shape::Shape;
pub use shortlist::{ListedSplit, ScoreRule, ScreenedNode, Shortlist};
pub use structure::{PlacedTree, Structure};
pub use tree_method::TreeMethod;
pub use updater::{DeviceUpdater, Margins, TreeJob, TreeUpdater, checked_tree_updater};

/// The help for every plugin in this build, by kind and then by name.
pub fn all_plugins() -> Vec<PluginDoc> {
    [
        registry::docs::<dyn SavedObjective>(),
        registry::docs::<dyn Metric>(),
        registry::docs::<dyn SavedBooster>(),
        registry::docs::<dyn TreeUpdater>(),
        registry::docs::<dyn LinearUpdater>(),
        registry::docs::<dyn HistogramBackend>(),
    ]
    .concat()
}
