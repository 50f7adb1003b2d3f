//! `hedgerow report`: writes an HTML page about a model.

mod log;

use std::path::{Path, PathBuf};

use clap::{Arg, Args};
use hedgerow::formats::Purpose;
use hedgerow::{Dataset, Model, Schema, Warnings, files};

use crate::console;
use crate::error::CliResult;
use crate::options::{self, LabelOptions, TableOptions};
use crate::outputs::{self, Kind};

const EXAMPLES: &str = "\
Examples:
  hedgerow report penguins.hedgerow -o model.html
  hedgerow report penguins.hedgerow test.csv --log train.jsonl -o report.html

The page is one file, with no scripts, and needs no network. DATA adds SHAP values; its labels add
scores and the plots that suit the task. The page leads with the held-out scores that the model kept
from `train --holdout`, `train --valid` or `cv`.";

/// Write an HTML page that explains a model
#[derive(Args)]
#[command(after_help = EXAMPLES, mut_args = require_data)]
pub(crate) struct Report {
    /// A model file
    model: PathBuf,
    /// A table with the model's features, and perhaps its labels
    data: Option<PathBuf>,
    /// The number of threads; by default, every core
    #[arg(value_name = "nthread=N")]
    n_threads: Option<String>,
    /// Where to write the page
    #[arg(short = 'o', value_name = "FILE.html")]
    output: PathBuf,
    /// What `train --log` wrote, for the learning curves of all its sets
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// The page's title; by default, it names the label
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// Do not look for labels in DATA
    #[arg(long, requires = "data", conflicts_with = "LabelOptions")]
    no_labels: bool,
    #[command(flatten)]
    labels: Option<LabelOptions>,
    #[command(flatten)]
    table: TableOptions,
}

impl Report {
    pub(crate) fn run(mut self) -> CliResult {
        // If DATA is omitted, clap takes `nthread=N` for it.
        let is_param = |data: &mut PathBuf| {
            !data.exists() && data.to_str().and_then(options::split_param).is_some()
        };
        if self.n_threads.is_none() {
            self.n_threads = self.data.take_if(is_param).map(|param| param.display().to_string());
        }
        let n_threads = options::parse_nthread_argument(self.n_threads.as_deref())?;
        let inputs = [&self.model].into_iter().chain(&self.data).chain(&self.log);
        outputs::check(&self.output, Kind::Report, inputs)?;

        let (model, warnings) = (Model::load(&self.model)?, console::warnings());
        let mut report =
            hedgerow_report::Report::new(&model).threads(n_threads).warnings(warnings.clone());
        if let Some(title) = &self.title {
            report = report.title(title);
        }
        if let Some(path) = &self.log {
            report =
                log::add_curves(report, path, &warnings).map_err(|error| error.in_file(path))?;
        }
        if let Some(path) = &self.data {
            report = report.data(&self.read(path, model.schema(), n_threads, &warnings)?);
        }
        let page = report.to_html()?;
        files::write_atomically(&self.output, |out| Ok(out.write_all(page.as_bytes())?))?;
        console::note(format_args!("wrote {}", self.output.display()));
        Ok(())
    }

    /// Reads the table with its labels. If they cannot be read and no flag named them, reads it
    /// without.
    fn read(
        &self,
        path: &Path,
        schema: &Schema,
        n_threads: usize,
        warnings: &Warnings,
    ) -> hedgerow::Result<Dataset<'static>> {
        let reader = self.table.reader(n_threads, warnings)?;
        let reader = self.labels.iter().try_fold(reader, |reader, labels| labels.add_to(reader))?;
        let read_for = |purpose| reader.read_for(purpose, schema, &[path]);
        if self.no_labels {
            return read_for(Purpose::Prediction);
        }
        let can_read_again = path.is_file() || path.is_dir();
        match read_for(Purpose::Evaluation) {
            Err(error) if can_read_again && self.labels.is_none() => {
                let data = read_for(Purpose::Prediction)?;
                warnings.warn(format!(
                    "the page has no scores, since the labels could not be read: {error}"
                ));
                Ok(data)
            }
            result => result,
        }
    }
}

/// Makes the table options require DATA. They are the only options that have a help heading.
fn require_data(option: Arg) -> Arg {
    if option.get_help_heading().is_some() { option.requires("data") } else { option }
}
