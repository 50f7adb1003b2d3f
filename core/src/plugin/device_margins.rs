//! A backend's part in a round that stays on its device: margins, labels and gradients are never sent
//! again, and only sums and splits travel.

use super::node_rows::NodeRows;
use crate::formula::Formula;
use crate::gradients::{FixedPoint, GradientStats};
use crate::random::RandomKey;
use crate::{Planes, Result};

/// A uniform sample: row `r` is in it if `key.bits(r)` is below `limit`. Other rows weigh 0.
#[derive(Clone, Copy, Debug)]
pub struct RowSample {
    /// The source of the rows' draws.
    pub key: RandomKey,
    /// The share of the rows, times 2^64.
    pub limit: u64,
}

/// The training rows' margins on a device, which computes their gradients to the CPU's bits.
///
/// After any error the margins count as lost, and the host repeats the round with
/// [`LoadedBins::start_tree`](super::LoadedBins::start_tree). A failure that the user should hear of
/// must be returned there too.
pub trait DeviceMargins {
    /// Takes the rows' margins, labels and weights, and returns whether it has room to keep them.
    /// There is one label for each output, or one for all.
    fn load(
        &mut self,
        margins: &Planes<f32>,
        labels: &Planes<f32>,
        weights: Option<&[f32]>,
    ) -> Result<bool>;

    /// Computes every output's gradients at the present margins, for the trees of one round.
    fn compute_gradients(&mut self, formula: &Formula) -> Result<()>;

    /// Chooses the output and the rows of the next tree, and examines their weighted gradients.
    fn examine(&mut self, output_idx: usize, sample: Option<RowSample>) -> Result<GradientStats>;

    /// How many of those rows these `steps` of g and h would round coarsely. After this, a tree may
    /// start only from wide gradients.
    fn count_coarse(&mut self, steps: [f64; 2]) -> Result<i64>;

    /// Starts a tree from the gradients last examined. Its leaves are added to the device's margins.
    fn start_tree<'a>(&'a mut self, format: &FixedPoint) -> Result<Box<dyn NodeRows + 'a>>;

    /// Copies the margins to the host.
    fn read(&mut self, margins: &mut Planes<f32>) -> Result<()>;
}
