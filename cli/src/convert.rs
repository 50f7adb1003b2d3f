//! `hedgerow convert`.

use std::path::PathBuf;

use clap::Args;
use hedgerow::Model;

use crate::failure::{Failure, Outcome};
use crate::{console, output};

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
    pub(crate) fn run(self) -> Outcome {
        if output::check_spares(&self.output, [&self.input]).is_err() {
            let output = self.output.display();
            let problem =
                format!("saving to {output} would overwrite the input; choose another name");
            return Err(Failure::WrongCall(problem));
        }
        Model::check_save_path(&self.output)?;
        Ok(Model::load(&self.input)?.save_with(&self.output, &console::warnings())?)
    }
}
