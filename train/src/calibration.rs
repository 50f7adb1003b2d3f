//! The rows that a job keeps out of training, to calibrate prediction intervals on.

use hedgerow_core::math::MinMax;
use hedgerow_core::random::RandomKey;
use hedgerow_core::{Dataset, Model, PredictOptions, Result};

use crate::config::SessionConfig;
use crate::params::GeneralParams;
use crate::session::Session;

const SHARE: f64 = 0.2;
/// With this many rows, a coverage of 90% is within 0.3% in one standard deviation.
const MAX_ROWS: f64 = 10_000.0;

/// Early stopping never sees these rows, since a round chosen on them would flatter them.
pub(crate) struct Calibration {
    coverage: f64,
    rows: Dataset<'static>,
    /// How many rows all the workers hold out.
    pub(crate) n_rows: usize,
}

impl Calibration {
    /// Holds some of `data` out, and gives the rest.
    pub(crate) fn hold_out(
        coverage: f64,
        config: &SessionConfig<'_>,
        data: &Dataset<'_>,
    ) -> Result<(Self, Dataset<'static>)> {
        let seed =
            RandomKey::new(GeneralParams::of(&config.params)?.seed()).named("intervals").bits(0);
        let share = SHARE.smaller(MAX_ROWS / data.context().total(data.n_rows())? as f64);
        let [kept, rows] = data.hold_out(share, seed)?;
        let n_rows = rows.context().total(rows.n_rows())? as usize;
        Ok((Self { coverage, rows, n_rows }, kept))
    }

    /// Calibrates the untrained model, so that a job which cannot have intervals fails at once.
    pub(crate) fn check(&self, config: &SessionConfig<'_>, session: &Session<'_>) -> Result<()> {
        self.calibrate(&mut session.model(), session)?;
        if config
            .start
            .as_ref()
            .is_some_and(|model| model.interval_coverage().or(model.class_set_coverage()).is_none())
        {
            session.context().warn(
                "the intervals will be too narrow if the continued model was trained on these rows",
            );
        }
        Ok(())
    }

    pub(crate) fn calibrate(&self, model: &mut Model, session: &Session<'_>) -> Result<()> {
        let options = PredictOptions::new().threads(session.n_threads());
        let options = options.warnings(session.context().warnings().clone());
        model.calibrate_intervals(&self.rows, self.coverage, &options)
    }
}
