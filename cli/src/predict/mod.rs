//! `hedgerow predict`: scores a table in batches, and writes CSV.

pub(crate) mod columns;

use std::io::{self, BufWriter, IsTerminal, Write};
use std::ops::Range;
use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use hedgerow::formats::Batches;
use hedgerow::{Model, Output, ParamValue, PredictOptions, Result, files};

use crate::error::{CliError, CliResult};
use crate::options::{self, TableOptions};
use crate::outputs::{self, Kind};
use crate::{console, signals};
use columns::Columns;

/// A batch has at most about this many output values, and at most `BATCH_ROWS` rows.
const BATCH_VALUES: usize = 1 << 21;
const BATCH_ROWS: usize = 1 << 16;

const EXAMPLES: &str = "\
Examples:
  hedgerow predict penguins.hedgerow new.csv
  hedgerow predict price.hedgerow 2026.parquet --output margin -o margins.csv
  hedgerow predict price.hedgerow 2026.csv --output contributions --rounds 50
  hedgerow predict price.hedgerow 2026.csv --output interval
  hedgerow predict relapse.hedgerow patients.csv --output survival --times 365,730,1825";

/// Write a model's prediction for each row of a table, as CSV
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Predict {
    /// A model that `hedgerow train` saved
    model: PathBuf,
    /// A table with the model's features, in any order; other columns are skipped
    data: PathBuf,
    /// The number of threads; by default, every core
    #[arg(value_name = "nthread=N")]
    n_threads: Option<String>,
    /// Where to write, in place of standard output
    #[arg(short = 'o', value_name = "FILE")]
    file: Option<PathBuf>,
    /// What to write. By default, the class and each class's probability for a model with class
    /// names, and otherwise the value
    #[arg(long, value_name = "KIND", value_parser = output_parser())]
    output: Option<Output>,
    /// The times at which to read each row's survival curve
    #[arg(long, value_name = "T,...", value_delimiter = ',', required_if_eq("output", "survival"))]
    times: Vec<f32>,
    /// Use only the first N rounds, or those from A up to but not including B, counted from 0. By
    /// default, those up to the best round
    #[arg(long, value_name = "N|A:B", value_parser = parse_rounds)]
    rounds: Option<Range<usize>>,
    #[command(flatten)]
    table: TableOptions,
}

impl Predict {
    pub(crate) fn run(self) -> CliResult {
        let n_threads = options::parse_nthread_argument(self.n_threads.as_deref())?;
        if !self.times.is_empty() && !matches!(self.output, None | Some(Output::Survival)) {
            return Err(CliError::Usage("--times is only for --output survival".to_owned()));
        }
        if let Some(path) = &self.file {
            outputs::check(path, Kind::Predictions, [&self.model, &self.data])?;
        }
        let (model, warnings) = (Model::load(&self.model)?, console::warnings());
        let reader = self.table.reader(n_threads, &warnings)?;
        let outputs = match self.output {
            None if !self.times.is_empty() => &[Output::Survival][..],
            None => Columns::default_outputs(&model),
            Some(output) => &[output],
        };
        let options =
            PredictOptions::new().times(&self.times).threads(n_threads).warnings(warnings);
        let options = self.rounds.into_iter().fold(options, PredictOptions::rounds);
        let n_values = model.most_values(outputs[0]).max(self.times.len());
        let max_rows = (BATCH_VALUES / n_values).min(BATCH_ROWS);
        let batches = reader.batches(model.schema(), &self.data, max_rows)?;
        let write = |out: &mut dyn Write, is_terminal| {
            let of = |&output| Columns::new(&model, output, is_terminal).at_times(&self.times);
            write_csv(out, &model, batches, &outputs.iter().map(of).collect::<Vec<_>>(), &options)
        };
        match &self.file {
            Some(path) => files::write_atomically(path, |out| write(out, false))?,
            None => {
                let mut out = BufWriter::new(io::stdout().lock());
                write(&mut out, io::stdout().is_terminal())?;
                out.flush()?;
            }
        }
        Ok(())
    }
}

/// Writes the `columns` side by side, batch by batch.
fn write_csv(
    out: &mut dyn Write,
    model: &Model,
    batches: Batches<'_>,
    columns: &[Columns<'_>],
    options: &PredictOptions,
) -> Result<()> {
    let options: Vec<_> = columns.iter().map(|own| options.clone().output(own.output)).collect();
    let mut predictors: Vec<_> = options.iter().map(|own| model.batch_predictor(own)).collect();
    for (batch_idx, batch) in batches.enumerate() {
        let batch = batch?;
        let values = predictors.iter_mut().map(|predictor| predictor.predict(&batch));
        let parts: Vec<_> = columns.iter().zip(values.collect::<Result<Vec<_>>>()?).collect();
        if batch_idx == 0 {
            columns::write_header(out, &parts)?;
        }
        columns::write_rows(out, &parts)?;
    }
    signals::exit_if_arrived();
    predictors.into_iter().for_each(|predictor| predictor.finish());
    Ok(())
}

/// Parses an [`Output`], and gives clap the kinds to list in help, errors and completions.
fn output_parser() -> impl TypedValueParser<Value = Output> {
    let possible_value = |kind: &Output| {
        PossibleValue::new(kind.name()).aliases(kind.aliases()).help(kind.summary())
    };
    PossibleValuesParser::new(Output::ALL.iter().map(possible_value))
        .try_map(|name| Output::parse(&name).ok_or_else(Output::expected))
}

fn parse_rounds(text: &str) -> Result<Range<usize>, &'static str> {
    let (start, end) = text.split_once(':').unwrap_or(("0", text));
    match (start.parse(), end.parse()) {
        (Ok(start), Ok(end)) if start <= end => Ok(start..end),
        _ => Err("expected a number of rounds such as 50, or a rising range such as 10:50"),
    }
}
