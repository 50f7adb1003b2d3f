//! The first thing that workers do: see that they have been asked for the same job.

use std::fmt::Display;

use hedgerow_core::params::Settings;
use hedgerow_core::{Dataset, Error, Result};

use super::Training;
use super::general::{DataSplit, General, Respell, comparable};

impl<'a> Training<'a> {
    /// Has `work` do the job once all the workers of `data` are known to want the same `product`,
    /// and tells them if it fails.
    pub(super) fn together<T>(
        mut self,
        data: &Dataset<'a>,
        product: &str,
        work: impl FnOnce(Self) -> Result<T>,
    ) -> Result<T> {
        let outcome = self.agree(product, data).and_then(|()| work(self));
        outcome.inspect_err(|error| data.context().everyone().collective().abort(error))
    }

    fn agree(&mut self, product: &str, data: &Dataset<'_>) -> Result<()> {
        let context = data.context().everyone();
        let is_joined = |set: &Dataset<'_>| !set.context().everyone().is_solo();
        if context.is_solo() {
            return match self.plan.validation.iter().find(|(_, set)| is_joined(set)) {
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
        let by_columns = data.context().column_share().is_some();
        check_split(General::of(&self.plan.params)?.dsplit, by_columns)?;
        for (name, set) in &mut self.plan.validation {
            let about = |problem: &dyn Display| {
                Error::data(format!("the validation set {name:?}: {problem}"))
            };
            if is_joined(set) && set.context().column_share().is_some() != by_columns {
                return Err(about(&"join it as the training data is, by rows or by columns"));
            }
            if context.any(!is_joined(set))? {
                let joined = match by_columns {
                    true => set.clone().join_columns_like(data),
                    false => set.clone().join(context.shared_collective()),
                };
                *set = joined.map_err(|error| about(&error))?;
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

/// Refuses to train on data that was joined one way when the other was `asked` for.
fn check_split(asked: DataSplit, by_columns: bool) -> Result<()> {
    let problem = match (asked, by_columns) {
        (DataSplit::Row, true) => "got row, but the workers have joined their columns",
        (DataSplit::Col, false) => "got col, but the workers have joined their rows",
        _ => return Ok(()),
    };
    Err(Error::param("dsplit", problem))
}

/// The first name for which `a` and `b` differ, and the value that each has for it.
pub(super) fn first_difference<'s>(
    a: &'s Settings,
    b: &'s Settings,
) -> Option<(&'s str, [Option<&'s str>; 2])> {
    let name = a.keys().chain(b.keys()).find(|&name| a.get(name) != b.get(name))?;
    Some((name, [a, b].map(|settings| settings.get(name).map(String::as_str))))
}
