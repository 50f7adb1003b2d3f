//! Survival times, converted between bounds and signed labels.

use std::borrow::Cow;
use std::sync::Arc;

use super::Targets;
use super::bounds::TimeBounds;
use crate::Result;

impl Targets {
    /// The bounds of each row's survival time, if they were given.
    pub fn time_bounds(&self) -> Option<&[TimeBounds]> {
        self.time_bounds.as_ref().map(|bounds| &bounds[..])
    }

    /// The bounds of each row's survival time: as given, or else from labels that are
    /// [signed times](Self::signed_times).
    pub fn survival_bounds(&self) -> Result<Cow<'_, [TimeBounds]>> {
        match self.time_bounds() {
            Some(bounds) => Ok(bounds.into()),
            None => Ok(self.single_labels()?.iter().copied().map(TimeBounds::of_signed).collect()),
        }
    }

    /// Each row's event time, negated if the row is right-censored. The times come from the bounds,
    /// or else from the labels. A left- or interval-censored row is an error.
    pub fn signed_times(&self) -> Result<Cow<'_, [f32]>> {
        let Some(bounds) = self.time_bounds() else { return Ok(self.single_labels()?.into()) };
        let signed = |(row, bounds): (usize, &TimeBounds)| {
            bounds.signed().ok_or_else(|| {
                let [lower, upper] = bounds.times();
                let problem = format!(
                    "the event is only known to lie between {lower} and {upper}; expected an exact \
                     or right-censored time, since only AFT models and c-index take any other"
                );
                self.row_error(row, problem)
            })
        };
        bounds.iter().enumerate().map(signed).collect()
    }

    /// The [signed times](Self::signed_times) for Cox's model. As in XGBoost, labels come first
    /// where there are bounds too.
    pub fn cox_labels(&self) -> Result<Cow<'_, [f32]>> {
        match self.labels.n_outputs() {
            0 => self.signed_times(),
            _ => Ok(self.single_labels()?.into()),
        }
    }

    /// These targets, with bounds derived from the labels if there are none.
    pub(crate) fn with_survival_bounds(mut self) -> Result<Self> {
        if let Cow::Owned(bounds) = self.survival_bounds()? {
            self.time_bounds = Some(Arc::new(bounds.into()));
        }
        Ok(self)
    }
}
