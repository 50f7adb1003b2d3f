//! Linear updaters: how a round moves the coefficients of a linear model.

use std::ops::Range;

use super::booster::Round;
use super::capabilities::Capabilities;
use super::needs::Needs;
use super::registry::declare_kind;
use super::updater::Margins;
use crate::params::ParamReader;
use crate::{Context, Result};

/// Fits a linear model, a round at a time. Register it with
/// [`register_linear_updater!`](crate::register_linear_updater).
///
/// One updater serves one training run, so it may keep what it derives from the data in
/// `#[param(skip)]` fields.
pub trait LinearUpdater: Send {
    /// Called once, after the updater's parameters are read, so that it can create plugins of its
    /// own.
    fn configure(&mut self, params: &ParamReader) -> Result<()> {
        let _ = params;
        Ok(())
    }

    /// The kinds of job that the updater supports.
    fn capabilities(&self) -> Capabilities {
        Capabilities::DEFAULT
    }

    /// Checks any plugins of the updater's own, such as its [`Device`](super::Device), against a
    /// job's `needs`.
    fn check_plugins(&self, needs: &Needs<'_>) -> Result<()> {
        let _ = needs;
        Ok(())
    }

    /// Moves one output's `coefficients`: one for each feature of the round's data, and then the
    /// bias. Where most of very many features are empty, that data has only the others.
    ///
    /// `margins` holds the training rows' starting margins. The updater may add the new model to
    /// them and return [`Margins::Updated`]. It must then add the bias and each feature's term in
    /// that order, in 32 bits.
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

declare_kind!(LinearUpdater, "linear updater", "updater");

/// The part of coordinate descent that touches rows. It holds the training features by column, a
/// last column of ones for the bias, and one output's gradients.
pub trait ColumnSums: Send {
    /// Takes the weighted gradients of one output of a round. A row whose hessian is negative is
    /// left out.
    fn load(&mut self, round: &Round<'_>, output_idx: usize) -> Result<()>;

    /// Writes the sums of `g x` and of `h x^2` over the rows of all workers, for each of `columns`.
    fn sums(
        &mut self,
        columns: Range<usize>,
        context: &Context,
        sums: &mut [[f64; 2]],
    ) -> Result<()>;

    /// Adds `h x step` to each row's gradient. A call of `sums` comes between any two of these.
    fn shift(&mut self, column: usize, step: f32);

    /// Adds the bias and then each feature's term to `margins`, if that can be done with exactly
    /// the CPU's rounding.
    fn add_margins(&self, coefficients: &[f32], margins: &mut [f32]) -> Margins {
        let _ = (coefficients, margins);
        Margins::Untouched
    }
}

/// Registers a [`LinearUpdater`](crate::plugin::LinearUpdater) that derives `ParamSet`:
/// `register_linear_updater!("coord_descent", Descent);`.
#[macro_export]
macro_rules! register_linear_updater {
    ($name:literal, $type:ty) => {
        $crate::__register!(
            LinearUpdater,
            $name,
            $type,
            Some($crate::plugin::LinearUpdater::capabilities(&<$type>::default())),
            |params| {
                let mut updater = params.read::<$type>()?;
                $crate::plugin::LinearUpdater::configure(&mut updater, params)?;
                Ok(Box::new(updater))
            }
        );
    };
}
