//! Linear updaters: how a round moves the coefficients of a linear model.

use super::{Margins, Round};
use crate::Result;
use crate::params::ParamReader;

/// Fits a linear model, a round at a time. Name it with
/// [`register_linear_updater!`](crate::register_linear_updater).
///
/// One updater serves one training run, so it may keep what it derives from the data in
/// `#[param(skip)]` fields.
pub trait LinearUpdater: Send {
    /// Moves one output's `coefficients`: one for each feature, and then the bias.
    ///
    /// `margins` holds the training rows' starting margins. An updater that can do so cheaply adds
    /// the bias to them and then each feature's term, in order and in 32 bits.
    fn update(
        &mut self,
        round: &Round<'_>,
        output_idx: usize,
        coefficients: &mut [f32],
        margins: &mut [f32],
    ) -> Result<Margins>;

    /// Takes parameters that changed between rounds, usually by
    /// [`ParamSet::apply`](crate::params::ParamSet::apply).
    fn reconfigure(&mut self, params: &ParamReader) -> Result<()>;
}

/// Names a [`LinearUpdater`](crate::plugin::LinearUpdater) that derives `ParamSet`:
/// `register_linear_updater!("coord_descent", Descent);`.
#[macro_export]
macro_rules! register_linear_updater {
    ($name:literal, $type:ty) => {
        $crate::__register!(LinearUpdater, $name, $type);
    };
}
