//! Parameters that change between rounds.

use hedgerow_core::params::ParamReader;
use hedgerow_core::plugin::SavedBooster;
use hedgerow_core::{Constraints, Error, Params, Result};

use super::Session;
use crate::general::{Respell, general_params, report_unread, spellings_of};

impl Session<'_> {
    /// Gives the objective and the booster new values for some parameters, from the next round on.
    pub(crate) fn change_params(&mut self, changes: &Params) -> Result<()> {
        let (changes, notes) = Respell::apply(changes)?;
        let changes = Constraints::renumber(changes, &self.metadata.schema);
        notes.iter().for_each(|note| self.context.warn(note));
        let mut general = general_params().into_iter().flat_map(|doc| doc.spellings());
        if let Some(name) = general.find(|name| changes.get(name).is_some()) {
            return Err(Error::param(name, "it cannot change between rounds"));
        }
        self.changed = overridden(&self.changed, &changes);
        let params = self.reconfigure_objective()?;
        if !self.trainer.reconfigure(&params)? {
            self.inherited_bookmark = Some(self.model(true)?.into_parts().1);
            self.replace_trainer(&*self.latest(), &params)?;
        }
        let unread = params.unused().into_iter().filter(|name| changes.get(name).is_some());
        report_unread(unread, &params, self.strictness)
    }

    /// Gives the objective the parameters as they stand, and returns them for the booster.
    pub(super) fn reconfigure_objective(&mut self) -> Result<ParamReader> {
        let present = overridden(&self.given, &self.changed);
        let mut params = ParamReader::new(present, self.context.warnings().clone());
        self.metadata.objective.reconfigure(&params)?;
        self.metadata.check()?;
        params.add_fallbacks(&self.metadata.objective.param_defaults());
        self.metadata.constraints.update(&self.changed);
        params.add_fallbacks(&self.metadata.constraints.to_params());
        Ok(params)
    }

    /// Has a new trainer carry on from `booster`.
    pub(super) fn replace_trainer(
        &mut self,
        booster: &dyn SavedBooster,
        params: &ParamReader,
    ) -> Result<()> {
        self.trainer = booster.trainer(params, self.metadata.shape())?;
        self.start_margins()
    }
}

/// `params` with the values of `changes`. One left under another spelling could outrank its change.
fn overridden(params: &Params, changes: &Params) -> Params {
    let replaced = spellings_of(changes);
    params.iter().filter(|(name, _)| !replaced.contains(name)).chain(changes.iter()).collect()
}
