//! `hedgerow evaluate`: computes a model's metrics on a labelled table.

use std::path::PathBuf;

use clap::Args;
use hedgerow::formats::Purpose;
use hedgerow::{Model, PredictOptions};
use serde_json::Value;

use crate::console;
use crate::error::CliResult;
use crate::options::{self, LabelOptions, TableOptions};

const EXAMPLES: &str = "\
Examples:
  hedgerow evaluate penguins.hedgerow test.csv
  hedgerow evaluate clicks.hedgerow test.libsvm --metric auc --metric error@0.7 --json
  hedgerow evaluate relapse.hedgerow test.csv --times 365,730,1095

The labels come from the column that had them in training, unless --label names another.";

/// Score a model on a labelled table
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Evaluate {
    /// A model that `hedgerow train` saved
    model: PathBuf,
    /// A table with the model's features and labels
    data: PathBuf,
    /// The number of threads; by default, every core
    #[arg(value_name = "nthread=N")]
    n_threads: Option<String>,
    /// A metric to compute; repeat it for several. By default, the objective's own, a
    /// classifier's error rate, a survival model's c-index and integrated-brier, and the coverage
    /// and interval-width of a model's intervals
    #[arg(long, value_name = "NAME")]
    metric: Vec<String>,
    /// The times over which integrated-brier is taken, in place of the middle 80% of the events'
    #[arg(long, value_name = "T,...", value_delimiter = ',')]
    times: Vec<f32>,
    /// Print {"metric name": value}, with null for a value that is not finite
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    labels: LabelOptions,
    #[command(flatten)]
    table: TableOptions,
}

impl Evaluate {
    pub(crate) fn run(self) -> CliResult {
        let n_threads = options::parse_nthread_argument(self.n_threads.as_deref())?;
        let (model, warnings) = (Model::load(&self.model)?, console::warnings());
        let reader = self.labels.add_to(self.table.reader(n_threads, &warnings)?)?;
        let data = reader.read_for(Purpose::Evaluation, model.schema(), &[&self.data])?;

        let metrics = match self.metric.is_empty() {
            true => hedgerow::usual_metrics(&model, &data, &warnings),
            false => self.metric,
        };
        let metrics: Vec<&str> = metrics.iter().map(String::as_str).collect();
        let options = PredictOptions::new().times(self.times).threads(n_threads).warnings(warnings);
        let scores = model.evaluate(&data, &metrics, &options)?.into_iter();
        if self.json {
            console::print_line(scores.collect::<Value>())?;
        } else {
            let rows: Vec<_> =
                scores.map(|(metric, x)| [metric, console::format_score(x)]).collect();
            console::print_table(0, &rows)?;
        }
        Ok(())
    }
}
