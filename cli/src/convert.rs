//! `hedgerow convert`: loads a model and saves it in another format.

use std::path::{Path, PathBuf};

use clap::Args;
use hedgerow::{Model, Warnings};

use crate::console;
use crate::error::CliResult;
use crate::outputs::{self, Kind};

const EXAMPLES: &str = "\
Formats, by the extension of OUT:
  .json .ubj   XGBoost's
  .bin .bs64   XGBoost's old binary, and the same as base64
  .onnx        ONNX
  any other    hedgerow's own; .hedgerow by convention

Examples:
  hedgerow convert xgboost-2015.model model.json
  hedgerow convert lightgbm.txt model.hedgerow
  hedgerow convert penguins.hedgerow penguins.onnx";

/// Save a model in another format
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Convert {
    /// A model saved by hedgerow, XGBoost or LightGBM, under any name
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// Where to save it
    #[arg(value_name = "OUT")]
    output: PathBuf,
}

impl Convert {
    pub(crate) fn run(self) -> CliResult {
        outputs::check(&self.output, Kind::Model, [&self.input])?;
        Ok(save(&Model::load(&self.input)?, &self.output, &console::warnings())?)
    }
}

/// Saves a model, and warns if XGBoost would ignore the missing-value markers in the saved file.
pub(crate) fn save(model: &Model, path: &Path, warnings: &Warnings) -> hedgerow::Result<()> {
    model.save_with(path, warnings)?;
    let is_onnx = path.extension().is_some_and(|own| own.eq_ignore_ascii_case("onnx"));
    let markers = model.schema().missing_numbers();
    if Model::is_foreign_path(path) && !is_onnx && !markers.is_empty() {
        warnings.warn(format!(
            "the model takes {markers:?} for missing, which hedgerow reads back from this file and \
             XGBoost does not; give XGBoost NaN in their place"
        ));
    }
    Ok(())
}
