//! The rows that a job keeps out of training, to calibrate prediction intervals on.

use hedgerow_core::random::RandomKey;
use hedgerow_core::{Dataset, Model, PredictOptions, Result};

use super::Plan;
use super::general::General;
use super::session::Session;

const SHARE: f64 = 0.2;
/// With this many, a coverage of 90% is within 0.3% in one standard deviation.
const MAX_ROWS: f64 = 10_000.0;

/// Early stopping never sees these rows, since a round chosen on them would flatter them.
pub(super) struct Calibration {
    coverage: f64,
    rows: Dataset<'static>,
    /// Those of all workers.
    pub(super) n_rows: usize,
}

impl Calibration {
    /// Sets some of `data` aside, and gives the rest.
    pub(super) fn set_aside(
        coverage: f64,
        plan: &Plan<'_>,
        data: &Dataset<'_>,
    ) -> Result<(Self, Dataset<'static>)> {
        let seed =
            RandomKey::new(General::of(&plan.params)?.seed as u64).named("intervals").bits(0);
        let share = SHARE.min(MAX_ROWS / data.context().total(data.n_rows())? as f64);
        let [kept, rows] = data.hold_out(share, seed)?;
        let n_rows = rows.context().total(rows.n_rows())? as usize;
        Ok((Self { coverage, rows, n_rows }, kept))
    }

    /// Refuses now whatever would be refused once the `session` had trained.
    pub(super) fn rehearse(&self, plan: &Plan<'_>, session: &Session<'_>) -> Result<()> {
        self.calibrate(&mut session.model(false)?, session)?;
        if plan.start.as_ref().is_some_and(|model| model.interval_coverage().is_none()) {
            session.context().warn(
                "the intervals will be too narrow if the continued model was trained on these rows",
            );
        }
        Ok(())
    }

    pub(super) fn calibrate(&self, model: &mut Model, session: &Session<'_>) -> Result<()> {
        let options = PredictOptions::new().threads(session.n_threads());
        let options = options.warnings(session.context().warnings().clone());
        model.calibrate_intervals(&self.rows, self.coverage, &options)
    }
}
