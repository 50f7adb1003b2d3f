//! Changing a session's parameters or its training rows between rounds.

use hedgerow_core::params::{ParamReader, Settings};
use hedgerow_core::plugin::{SavedBooster, check_capabilities};
use hedgerow_core::{Constraints, Params, Result};

use super::training_rows::{TrainingRows, check_trainable};
use super::{MarginsAt, Session, watched};
use crate::params::{ParamRewriter, as_settings, overridden, report_unread};

impl Session<'_> {
    /// Gives some parameters new values, from the next round on.
    pub(crate) fn change_params(&mut self, changes: &Params) -> Result<()> {
        let (changes, notes) = ParamRewriter::apply(changes)?;
        let changes = Constraints::renumber(changes, &self.metadata.schema);
        notes.iter().for_each(|note| self.context.warn(note));
        let plugins = [self.metadata.objective.name(), self.trainer.booster().name()];
        self.general.check_changes(&changes, plugins)?;
        let changed = overridden(&self.changed, &changes);
        let earlier = std::mem::replace(&mut self.changed, changed);
        let Err(refusal) = self.apply_changes(&changes) else { return Ok(()) };
        self.changed = earlier;
        self.apply_changes(&Params::new()).and(Err(refusal))
    }

    fn apply_changes(&mut self, changes: &Params) -> Result<()> {
        let params = self.reread_params()?;
        if !self.trainer.reconfigure(&params)? {
            self.restart_trainer(&params)?;
        }
        check_capabilities(&*self.trainer, &self.rows.data, &self.context)?;
        let unread = params.unused().into_iter().filter(|name| changes.get(name).is_some());
        report_unread(unread, &params, self.strictness)
    }

    /// The changed parameters that shape the model.
    pub(crate) fn changes(&self) -> Settings {
        as_settings(&self.changed)
    }

    /// Applies the parameters as they now stand to all but the booster, and returns them for that.
    pub(super) fn reread_params(&mut self) -> Result<ParamReader> {
        let present = overridden(&self.given, &self.changed);
        let mut params = ParamReader::new(present, self.context.warnings().clone());
        self.general.take_changes(params.read()?);
        self.metadata.objective.reconfigure(&params)?;
        self.metadata.check()?;
        params.add_fallbacks(&self.metadata.objective.param_defaults());
        self.metadata.constraints.update(&self.changed);
        params.add_fallbacks(&self.metadata.constraints.to_params());
        Ok(params)
    }

    /// Makes a watched set the training rows. Every worker must call this together.
    pub(crate) fn train_on(&mut self, set_idx: usize) -> Result<()> {
        let set = watched::find(&mut self.watched, set_idx)?;
        let (mut metadata, context) = (self.metadata.clone(), set.context.clone());
        check_trainable(&set.data, &context)?;
        let mut rows = TrainingRows::to_continue(&set.data, &mut metadata, &context)?;
        check_capabilities(&*self.trainer, &rows.data, &context)?;
        let keeps_margins = metadata.predicts_as(&self.metadata);
        if let Some(earlier) = set.training_rows.as_ref().filter(|_| keeps_margins) {
            rows.inherit_bins(earlier, &context)?;
        }
        if rows.data.n_rows() != self.gradients.n_rows() {
            self.gradients = rows.zero_gradients(&metadata)?;
        }
        (self.rows, self.metadata, self.context) = (rows, metadata, context);
        self.watched.iter_mut().flatten().try_for_each(|set| set.compare_with(&self.rows))?;

        let params = self.reread_params()?;
        if !self.trainer.change_data(&params)? {
            return self.restart_trainer(&params);
        }
        if !keeps_margins {
            return self.restart_margins();
        }
        let set = watched::find(&mut self.watched, set_idx)?;
        self.margins = set.cache(set_idx, &self.metadata, &mut *self.trainer)?.margins.clone();
        (self.margins_at, self.is_in_round) = (MarginsAt::Host, false);
        Ok(())
    }

    /// Has a new trainer carry on from the model so far.
    fn restart_trainer(&mut self, params: &ParamReader) -> Result<()> {
        self.inherited_bookmark = Some(self.bookmarked_model()?.into_parts().1);
        self.replace_trainer(&*self.trainer.booster().clone_box(), params)
    }

    /// Has a new trainer carry on from `booster`.
    pub(super) fn replace_trainer(
        &mut self,
        booster: &dyn SavedBooster,
        params: &ParamReader,
    ) -> Result<()> {
        self.trainer = booster.trainer(params, self.metadata.shape())?;
        self.restart_margins()
    }
}
