//! Checks that all workers were given the same job. Otherwise their exchanges would fall out of
//! step, or they would build different models.

use std::fmt::Display;

use hedgerow_core::params::Settings;
use hedgerow_core::{Dataset, Error, Result};

use crate::config::SessionConfig;
use crate::params::{DataSplit, GeneralParams, ParamRewriter, as_settings, first_difference};

/// Compares `config` and the job's other `settings` across the workers of `data`, and joins any
/// validation set that is not joined yet.
pub(crate) fn check<'a>(
    config: &mut SessionConfig<'a>,
    mut settings: Settings,
    data: &Dataset<'a>,
) -> Result<()> {
    let context = data.context().everyone();
    if context.is_solo() {
        return match config.validation.iter().find(|(_, set)| is_joined(set)) {
            Some((name, _)) => Err(Error::data(format!(
                "the validation set {name:?} is joined with other workers', and the training data \
                 is not"
            ))),
            None => Ok(()),
        };
    }
    settings.extend(settings_of(config)?);
    let all = context.exchange(settings)?;
    for (rank, settings) in all.iter().enumerate() {
        if let Some((name, values)) = first_difference(&all[0], settings) {
            let [first, own] = values.map(|value| value.unwrap_or("none"));
            let problem =
                format!("worker 0 has {first}, and worker {rank} has {own}; all need the same");
            return Err(Error::param(name, problem));
        }
    }
    let by_columns = data.context().column_share().is_some();
    check_split(GeneralParams::of(&config.params)?.dsplit, by_columns)?;
    for (name, set) in &mut config.validation {
        let about =
            |problem: &dyn Display| Error::data(format!("the validation set {name:?}: {problem}"));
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

fn is_joined(data: &Dataset<'_>) -> bool {
    !data.context().everyone().is_solo()
}

fn settings_of(config: &SessionConfig<'_>) -> Result<Settings> {
    let n_sets = config.validation.len() + usize::from(config.training_rows_name.is_some());
    let mut settings = as_settings(&ParamRewriter::apply(&config.params)?.0);
    settings.insert("hedgerow's version".into(), env!("CARGO_PKG_VERSION").into());
    settings.insert("sets to score".into(), n_sets.to_string());
    if let Some(model) = &config.start {
        let bytes = model.to_bytes()?;
        let checksum = &bytes[bytes.len() - 4..];
        settings.insert("model to continue".into(), format!("one that ends in {checksum:02x?}"));
    }
    Ok(settings)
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
