//! Histogram backends, which store the bins and track the rows of each node of a growing tree.
//!
//! The grower decides what to split, and a backend does all the work that touches rows. That work
//! is integer arithmetic, so every backend gives the same sums and hence the same tree.

use std::ops::Range;
use std::sync::Arc;

use super::capabilities::{Capabilities, Capability};
use super::device_margins::DeviceMargins;
use super::linear::ColumnSums;
use super::node_rows::NodeRows;
use super::registry::declare_kind;
use crate::bins::BinMatrix;
use crate::gradients::FixedGradients;
use crate::survival::SurvivalJob;
use crate::{Context, Dataset, Error, Result};

/// Builds histograms on some device. The `device` parameter chooses one. Register it with
/// [`register_histogram_backend!`](crate::register_histogram_backend).
pub trait HistogramBackend: Send + Sync {
    /// Converts a dataset's bins to the backend's own form, for trees of `n_outputs` outputs each.
    /// The result serves every tree that is grown on those bins.
    fn load(
        &self,
        bins: Arc<BinMatrix>,
        n_outputs: usize,
        context: &Context,
    ) -> Result<Box<dyn LoadedBins>>;

    /// The kinds of job that the backend supports. By default that is all but a column split, which
    /// needs [`NodeRows::partition_by_bits`], and a memory limit, which needs the backend to keep
    /// within [`BinMatrix::budget`].
    fn capabilities(&self) -> Capabilities {
        Capabilities::ALL.without(Capability::ColumnSplit).without(Capability::Pages)
    }

    /// Receives the whole value of the parameter that chose this backend, such as `cuda:1`. An
    /// error says what would work.
    fn set_device(&mut self, device: &str) -> Result<(), String> {
        let _ = device;
        Ok(())
    }

    /// Whether the CPU takes over with a warning if this backend fails or lacks a capability. If
    /// not, the job ends. An optional backend gets one call at a time, for all columns.
    fn is_optional(&self) -> bool {
        false
    }

    /// Whether the backend is worth using for data of `n_values` values. If not, the CPU does the
    /// work without a warning.
    fn suits(&self, n_values: usize) -> bool {
        let _ = n_values;
        true
    }

    /// Loads a dataset's features for coordinate descent. The sums may be inexact.
    fn column_sums(&self, data: &Dataset<'_>) -> Result<Box<dyn ColumnSums>> {
        let _ = data;
        Err(Error::other("this backend cannot fit a linear model"))
    }

    /// The sums of weight times score and of weight over this worker's rows. They may be inexact.
    fn survival_sums(&self, job: &SurvivalJob<'_>) -> Result<[f64; 2]> {
        let _ = job;
        Err(Error::other("this backend cannot compute survival metrics"))
    }
}

declare_kind!(HistogramBackend, "histogram backend", "device");

/// How a backend wants its work to be batched. The tree does not depend on the schedule.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Schedule {
    /// The most nodes to split in one call.
    pub batch_nodes: usize,
    /// Whether calls may come from several threads at once, for different nodes or columns.
    pub concurrent: bool,
    /// Runs of columns that cover them all, in order. The grower searches each run's histogram as
    /// soon as it is built, while it is in cache.
    pub column_groups: Vec<Range<usize>>,
    /// Whether the backend has [`NodeRows::visit_columns`], which the grower then uses for nodes of
    /// few rows.
    pub visits_columns: bool,
    /// Whether the backend has [`NodeRows::shortlists`]. It must then have one group of columns.
    pub makes_shortlists: bool,
}

impl Schedule {
    /// A call for each whole level and all columns: best where each call has a high fixed cost.
    pub fn by_level(n_columns: usize) -> Self {
        let column_groups = std::iter::once(0..n_columns).collect();
        Self { batch_nodes: usize::MAX, concurrent: false, ..Self::by_node(column_groups) }
    }

    /// A call for each node and group, depth first and with no barrier: best for caches.
    pub fn by_node(column_groups: Vec<Range<usize>>) -> Self {
        Self {
            batch_nodes: 1,
            concurrent: true,
            column_groups,
            visits_columns: false,
            makes_shortlists: false,
        }
    }
}

/// One dataset's bins, in a backend's own form.
pub trait LoadedBins: Send {
    /// Names the only `columns`, ascending, whose cells the next tree will read. It comes before
    /// [`schedule`](Self::schedule). A backend may then leave anything in the other columns' cells.
    fn select_columns(&mut self, columns: &[u32]) -> Result<()> {
        let _ = columns;
        Ok(())
    }

    /// How the work should be batched. With several workers, the grower always takes whole levels.
    fn schedule(&self) -> Schedule;

    /// Starts a tree, with every row in its root. `gradients` has an item for each of the tree's
    /// outputs, all with the same row weights.
    fn start_tree<'a>(
        &'a mut self,
        gradients: &'a [FixedGradients<'a>],
    ) -> Result<Box<dyn NodeRows + 'a>>;

    /// The backend's means of keeping the rows' margins on its device, if it has any.
    fn device_margins(&mut self) -> Option<&mut dyn DeviceMargins> {
        None
    }
}

/// Registers a [`HistogramBackend`](crate::plugin::HistogramBackend) that derives `ParamSet`:
/// `register_histogram_backend!("cpu", Cpu);`.
#[macro_export]
macro_rules! register_histogram_backend {
    ($name:literal, $type:ty) => {
        $crate::__register!(
            HistogramBackend,
            $name,
            $type,
            Some($crate::plugin::HistogramBackend::capabilities(&<$type>::default())),
            |params| Ok(Box::new(params.read::<$type>()?))
        );
    };
}
