//! Parameters that change between rounds.

use super::Session;
use crate::data::AlignedFeatures;
use crate::params::ParamReader;
use crate::plugin::RowSet;
use crate::train::general::{Respell, general_params, report_unread, spellings_of};
use crate::{Error, Params, Result};

impl Session<'_> {
    /// Gives the objective and the booster new values for some parameters, from the next round on.
    pub(in crate::train) fn change_params(&mut self, changes: &Params) -> Result<()> {
        let (changes, notes) = Respell::apply(changes)?;
        notes.iter().for_each(|note| self.context.warn(note));
        let mut general = general_params().into_iter().flat_map(|doc| doc.spellings());
        if let Some(name) = general.find(|name| changes.get(name).is_some()) {
            return Err(Error::param(name, "it cannot change between rounds"));
        }
        // A value left under another spelling could outrank the new one.
        let replaced = spellings_of(&changes);
        let is_kept = |&(name, _): &(&str, &str)| !replaced.contains(&name);
        self.given = self.given.iter().filter(is_kept).chain(changes.iter()).collect();

        let mut params = ParamReader::new(self.given.clone(), self.context.warnings().clone());
        self.head.objective.reconfigure(&params)?;
        self.head.check()?;
        params.add_fallbacks(&self.head.objective.param_defaults());
        if !self.trainer.reconfigure(&params)? {
            self.replace_trainer(&params)?;
        }
        let unread = params.untaken().into_iter().filter(|name| changes.get(name).is_some());
        report_unread(unread, &params, self.strictness)
    }

    fn replace_trainer(&mut self, params: &ParamReader) -> Result<()> {
        self.inherited_bookmark = Some(self.take_bookmarked()?);
        self.trainer = self.trainer.booster().trainer(params, self.head.shape())?;
        self.margins = self.head.starting_margins(&self.targets)?;
        let features = AlignedFeatures::as_is(&self.data);
        self.trainer.start_margins(RowSet::Training, &features, &mut self.margins)?;
        for (set_idx, set) in self.validation.iter_mut().enumerate() {
            if let Some((features, margins)) = &mut set.cache {
                *margins = self.head.starting_margins(&set.targets)?;
                self.trainer.start_margins(RowSet::Validation(set_idx), features, margins)?;
            }
        }
        Ok(())
    }
}
