//! The arguments that several commands share.

mod files;
mod text;

use std::time::Duration;

use clap::Args;
use hedgerow::formats::TableReader;
use hedgerow::{ByteSize, ParamValue, Params, Warnings, general_params};

use crate::failure::{Failure, Outcome};

#[derive(Args)]
#[command(next_help_heading = "Columns (each by name, or by position from 0)")]
pub(crate) struct LabelOptions {
    /// The column to predict; text becomes classes. A LIBSVM line starts with its own
    #[arg(long, value_name = "COL")]
    label: Option<String>,
    /// For survival, the column of times, in place of --label
    #[arg(long, value_name = "COL", requires = "event", conflicts_with_all = ["label", "lower", "upper"])]
    time: Option<String>,
    /// The column that says whether the event happened at that time: 1 or 0, true or false, yes or no
    #[arg(long, value_name = "COL", requires = "time", conflicts_with_all = ["label", "lower", "upper"])]
    event: Option<String>,
    /// The value of --event which means that it happened, such as dead or 2; repeat it for several
    #[arg(long, value_name = "VALUE")]
    event_value: Vec<String>,
    /// For survival, the column of the earliest that each event may have happened; empty is 0
    #[arg(long, value_name = "COL", requires = "upper", conflicts_with = "label")]
    lower: Option<String>,
    /// The column of the latest that it may have happened; empty is no limit
    #[arg(long, value_name = "COL", requires = "lower", conflicts_with = "label")]
    upper: Option<String>,
    /// The column of row weights
    #[arg(long, value_name = "COL")]
    weight: Option<String>,
    /// For ranking, the column of each row's query. A query's rows must be together
    #[arg(long, value_name = "COL")]
    group: Option<String>,
}

impl LabelOptions {
    pub(crate) fn add_to(&self, reader: TableReader) -> TableReader {
        let reader = self.label.iter().fold(reader, TableReader::label);
        let reader = self.time.iter().fold(reader, TableReader::time);
        let reader = self.event.iter().fold(reader, TableReader::event);
        let reader = self.event_value.iter().fold(reader, TableReader::event_value);
        let reader = self.lower.iter().fold(reader, TableReader::lower);
        let reader = self.upper.iter().fold(reader, TableReader::upper);
        let reader = self.group.iter().fold(reader, TableReader::group);
        self.weight.iter().fold(reader, TableReader::weight)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Columns (each by name, or by position from 0)")]
pub(crate) struct TableOptions {
    /// The column of margins that rows start from; repeat it for each output
    #[arg(long, value_name = "COL")]
    base_margin: Vec<String>,
    /// A column to leave out; repeat it for several
    #[arg(long, value_name = "COL")]
    ignore: Vec<String>,
    #[command(flatten)]
    text: text::TextOptions,
    #[command(flatten)]
    files: files::FileOptions,
}

impl TableOptions {
    pub(crate) fn reader(&self, n_threads: usize, warnings: &Warnings) -> TableReader {
        let reader = TableReader::new().threads(n_threads).warnings(warnings.clone());
        let reader = self.files.add_to(reader);
        let reader = self.base_margin.iter().fold(reader, TableReader::base_margin);
        self.text.add_to(self.ignore.iter().fold(reader, TableReader::ignore))
    }
}

pub(crate) fn n_bytes(text: &str) -> Result<u64, String> {
    let size = ByteSize::parse(text).ok_or_else(|| format!("expected {}", ByteSize::expected()))?;
    Ok(size.0)
}

pub(crate) fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.ok_or("expected a number of seconds, such as 30")
}

/// The name and value in an argument of the form `name=value`.
pub(crate) fn as_param(argument: &str) -> Option<(&str, &str)> {
    let is_name = |name: &str| {
        !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    argument.split_once('=').filter(|(name, _)| is_name(name))
}

/// A general parameter that matters before training reads it, under the spelling that wins there.
pub(crate) fn whole_number(params: &Params, name: &str) -> Outcome<Option<i64>> {
    let given = spellings(name).filter_map(|spelling| Some((spelling, params.get(spelling)?)));
    let parse = |(spelling, text): (&str, &str)| {
        let problem = format!("got {text:?}; expected a whole number");
        text.trim().parse().map_err(|_| hedgerow::Error::param(spelling, problem).into())
    };
    given.max().map(parse).transpose()
}

pub(crate) fn n_threads(params: &Params) -> Outcome<usize> {
    Ok(whole_number(params, "nthread")?.map_or(0, |count| count.try_into().unwrap_or(0)))
}

/// The number of threads, for a command that takes no other parameter.
pub(crate) fn only_n_threads(argument: Option<&str>) -> Outcome<usize> {
    let Some(argument) = argument else { return Ok(0) };
    match as_param(argument) {
        Some((name, value)) if spellings("nthread").any(|spelling| spelling == name) => {
            n_threads(&Params::new().set(name, value))
        }
        _ => Err(Failure::WrongCall(format!(
            "got {argument:?}; this command takes one table and, of the parameters, only nthread=N"
        ))),
    }
}

fn spellings(name: &str) -> impl Iterator<Item = &'static str> {
    general_params().into_iter().filter(move |doc| doc.name == name).flat_map(|doc| doc.spellings())
}
