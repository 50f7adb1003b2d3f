//! The arguments that several commands share.

mod tables;

use std::time::Duration;

use hedgerow::{Params, general_params};
pub(crate) use tables::{LabelOptions, TableOptions, TypeOptions};

use crate::error::{CliError, CliResult};

pub(crate) fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.ok_or("expected a number of seconds, such as 30")
}

/// The name and value in an argument of the form `name=value`, or of XGBoost's old form
/// `bst:name=value`.
pub(crate) fn split_param(argument: &str) -> Option<(&str, &str)> {
    let is_name = |name: &str| {
        let name = name.strip_prefix("bst:").unwrap_or(name);
        !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    argument.split_once('=').filter(|(name, _)| is_name(name))
}

/// Reads an integer parameter that the command needs before training, such as `seed`. Of several
/// aliases, the one last in alphabetical order wins, as it does in training.
pub(crate) fn integer_param(params: &Params, name: &str) -> CliResult<Option<i64>> {
    let given = spellings(name).filter_map(|spelling| Some((spelling, params.get(spelling)?)));
    let parse = |(spelling, text): (&str, &str)| {
        let problem = format!("got {text:?}; expected a whole number");
        text.trim().parse().map_err(|_| hedgerow::Error::param(spelling, problem).into())
    };
    given.max().map(parse).transpose()
}

pub(crate) fn n_threads(params: &Params) -> CliResult<usize> {
    Ok(integer_param(params, "nthread")?.map_or(0, |count| count.try_into().unwrap_or(0)))
}

/// Parses the `nthread=N` of a command that takes no other parameter. Zero means every core.
pub(crate) fn parse_nthread_argument(argument: Option<&str>) -> CliResult<usize> {
    let Some(argument) = argument else { return Ok(0) };
    match split_param(argument) {
        Some((name, value)) if spellings("nthread").any(|spelling| spelling == name) => {
            n_threads(&Params::new().set(name, value))
        }
        _ => Err(CliError::Usage(format!(
            "got {argument:?}; this command takes one table and, of the parameters, only nthread=N"
        ))),
    }
}

fn spellings(name: &str) -> impl Iterator<Item = &'static str> {
    general_params().into_iter().filter(move |doc| doc.name == name).flat_map(|doc| doc.spellings())
}
