//! `hedgerow run`: trains, predicts or dumps as a config file of XGBoost's old program says.

mod config;
mod data_uri;
mod settings;
mod train;

use std::io::{self, BufWriter, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use clap::Args;
use hedgerow::formats::Purpose;
use hedgerow::formats::dump::{Dump, FeatureMap};
use hedgerow::{Model, Output, PredictOptions, Result, files};

use crate::console;
use crate::error::CliResult;
use crate::outputs::Kind;
use config::{LegacyConfig, Task};

/// The value of `name_pred` or `name_dump` that means standard output.
const STDOUT: &str = "stdout";

const EXAMPLES: &str = "\
A config file has a `name = value` on each line:
  objective = binary:logistic
  num_round = 20
  data = \"clicks.train?format=libsvm\"
  eval[test] = \"clicks.test?format=libsvm\"
  test:data = \"clicks.test?format=libsvm\"

Examples:
  hedgerow run clicks.conf max_depth=4
  hedgerow run clicks.conf task=pred model_in=0020.ubj name_pred=stdout
  hedgerow run clicks.conf task=dump model_in=0020.ubj fmap=featmap.txt dump_stats=1";

/// Run a config file of XGBoost's old command-line program
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Run {
    /// The config file
    config: PathBuf,
    /// Settings that override the file's
    #[arg(value_name = "name=value")]
    settings: Vec<String>,
}

impl Run {
    pub(crate) fn run(self) -> CliResult {
        let config =
            LegacyConfig::new(&self.config, settings::read(&self.config, &self.settings)?)?;
        match config.task {
            Task::Train => train::run(&config),
            Task::Predict => predict(&config),
            Task::Dump => dump(&config),
        }
    }
}

fn predict(config: &LegacyConfig) -> CliResult {
    let source = config::required(config.test_data.as_ref(), "task=pred needs test:data")?;
    let model =
        Model::load(config::required(config.model_in.as_ref(), "task=pred needs model_in")?)?;
    check_output(config, &config.name_pred, Kind::Numbers)?;
    let data =
        data_uri::read(source, config.n_threads, Some((Purpose::Prediction, model.schema())))?;
    let options = PredictOptions::new()
        .output(if config.pred_margin { Output::Margin } else { Output::Value })
        .rounds(rounds(config, &model))
        .threads(config.n_threads)
        .warnings(console::warnings());
    let values = model.predict_with(&data, &options)?;
    write_to(&config.name_pred, |out| {
        Ok(values.iter().try_for_each(|&value| writeln!(out, "{}", format_9g(value)))?)
    })
}

/// The rounds to predict with. As in XGBoost, an end of 0 is the last, and `ntree_limit` counts the
/// trees of one output. With no limit at all, they end at the best.
fn rounds(config: &LegacyConfig, model: &Model) -> Range<usize> {
    let (trees, n_rounds) = (model.booster().trees(), model.n_rounds());
    let n_values: usize = trees.iter().map(|tree| tree.width()).sum();
    let forest_size = (n_values / (n_rounds * model.n_outputs()).max(1)).max(1);
    let end = match (config.ntree_limit, config.iteration_end) {
        (0, 0) if config.iteration_begin == 0 => model.default_rounds().end,
        (0, 0) => n_rounds,
        (0, end) => end,
        (n_trees, _) => (n_trees / forest_size).clamp(1, n_rounds.max(1)).min(n_rounds),
    };
    config.iteration_begin..end
}

fn dump(config: &LegacyConfig) -> CliResult {
    let model =
        Model::load(config::required(config.model_in.as_ref(), "task=dump needs model_in")?)?;
    check_output(config, &config.name_dump, Kind::Dump)?;
    let map = config.fmap.as_ref().map(FeatureMap::read).transpose()?;
    let dump = Dump::new(&model).format(config.dump_format).statistics(config.dump_stats);
    let dump = map.iter().fold(dump, Dump::feature_map);
    write_to(&config.name_dump, |out| dump.write(out))
}

fn check_output(config: &LegacyConfig, path: &Path, kind: Kind) -> CliResult {
    if path == Path::new(STDOUT) { Ok(()) } else { config.check_output(path, kind) }
}

fn write_to(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> CliResult {
    if path != Path::new(STDOUT) {
        return Ok(files::write_atomically(path, write)?);
    }
    let mut out = BufWriter::new(io::stdout().lock());
    write(&mut out)?;
    Ok(out.flush()?)
}

/// A number as C's `%.9g` writes it.
fn format_9g(value: f32) -> String {
    // Nine digits round-trip through an `f64`, whose `Display` then drops the trailing zeros.
    let rounded: f64 = format!("{value:.8e}").parse().unwrap_or(f64::NAN);
    match format!("{rounded:e}").split_once('e').map(|(digits, power)| (digits, power.parse())) {
        Some((digits, Ok(power @ (..-4 | 9i32..)))) => format!("{digits}e{power:+03}"),
        _ => rounded.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_written_as_c_writes_them() {
        let written = [0.0, 0.1, -2.5, 1e-4, 2e-4, 123_456_792.0, 1e9, 1e-30].map(format_9g);
        let expected = "0 0.100000001 -2.5 9.99999975e-05 0.000199999995 123456792 1e+09 1e-30";
        assert_eq!(written.join(" "), expected);
    }
}
