//! The first thing that workers do: see that they have been asked for the same job.

use super::Training;
use super::general::{Respell, comparable};
use crate::params::Settings;
use crate::{Context, Dataset, Error, Result};

impl<'a> Training<'a> {
    /// Has `work` do the job once all the workers of `data` are known to want the same `product`,
    /// and tells them if it fails.
    pub(super) fn together<T>(
        mut self,
        data: &Dataset<'a>,
        product: &str,
        work: impl FnOnce(Self) -> Result<T>,
    ) -> Result<T> {
        let context = data.context();
        let outcome = self.agree(product, context).and_then(|()| work(self));
        outcome.inspect_err(|error| context.collective().abort(error))
    }

    fn agree(&mut self, product: &str, context: &Context) -> Result<()> {
        if context.is_solo() {
            return match self.plan.validation.iter().find(|(_, set)| !set.context().is_solo()) {
                Some((name, _)) => Err(Error::data(format!(
                    "the validation set {name:?} is joined with other workers', and the training \
                     data is not"
                ))),
                None => Ok(()),
            };
        }
        let all = context.exchange(self.terms(product)?)?;
        for (rank, terms) in all.iter().enumerate() {
            if let Some((name, values)) = first_difference(&all[0], terms) {
                let [first, own] = values.map(|value| value.unwrap_or("none"));
                let problem =
                    format!("worker 0 has {first}, and worker {rank} has {own}; all need the same");
                return Err(Error::param(name, problem));
            }
        }
        for (name, set) in &mut self.plan.validation {
            if context.any(set.context().is_solo())? {
                let joined = set.clone().join(context.shared_collective());
                *set = joined.map_err(|error| {
                    Error::data(format!("the validation set {name:?}: {error}"))
                })?;
            }
        }
        Ok(())
    }

    /// All that decides which exchanges a worker makes, but for its data.
    fn terms(&self, product: &str) -> Result<Settings> {
        let Self { plan, driver, coverage } = self;
        let checksum =
            |bytes: Vec<u8>| format!("one that ends in {:02x?}", &bytes[bytes.len() - 4..]);
        let start = plan.start.as_ref().map(|model| model.to_bytes().map(checksum)).transpose()?;
        let n_sets = plan.validation.len() + usize::from(plan.training_rows_name.is_some());
        let own = [
            ("hedgerow's version", Some(env!("CARGO_PKG_VERSION").to_owned())),
            ("folds", Some(product.to_owned())),
            ("rounds", Some(driver.n_rounds.to_string())),
            ("sets to score", Some(n_sets.to_string())),
            ("model to continue", start),
            ("intervals", coverage.map(|coverage| coverage.to_string())),
            ("rounds between snapshots", driver.snapshots.as_ref().map(|(n, _)| n.to_string())),
        ];
        let mut terms = comparable(&Respell::apply(&plan.params)?.0);
        terms.extend(own.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))));
        terms.extend(driver.early_stopping.iter().flat_map(|rule| rule.settings()));
        Ok(terms)
    }
}

/// The first name for which `a` and `b` differ, and the value that each has for it.
pub(super) fn first_difference<'s>(
    a: &'s Settings,
    b: &'s Settings,
) -> Option<(&'s str, [Option<&'s str>; 2])> {
    let name = a.keys().chain(b.keys()).find(|&name| a.get(name) != b.get(name))?;
    Some((name, [a, b].map(|settings| settings.get(name).map(String::as_str))))
}
