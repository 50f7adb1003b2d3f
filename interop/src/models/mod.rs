//! Other libraries' model files. Nothing is exported: linking the crate registers the formats, and
//! `Model::load` and `Model::save` find them. `docs/other-formats.md` is their manual.
//!
//! A reader trusts no count in a file. Whatever it allocates is in proportion to bytes that it has
//! seen, and `foreign::assemble` checks the result as a native file is checked.

mod description;
mod lightgbm;
mod lookalikes;
mod onnx;
mod syntax;
mod xgboost;

use std::fmt::Display;

use hedgerow_core::foreign::{Reader, Writer};
use hedgerow_core::params::ParamReader;
use hedgerow_core::plugin::{self, SavedObjective};
use hedgerow_core::{Error, Params, Result, Warnings, register_model_format};
use hedgerow_support::quoted;

/// The attribute that says a model was converted from LightGBM's.
const SOURCE: &str = "hedgerow_source";

register_model_format!(Reader::new("XGBoost", xgboost::read));
register_model_format!(Reader::new("LightGBM", lightgbm::read));
register_model_format!(Reader::refusing(lookalikes::refuse));
register_model_format!(Writer::new(&["json"], xgboost::write_json));
register_model_format!(Writer::new(&["ubj"], xgboost::write_ubjson));
// XGBoost's Python package knows the old binary by the second name.
register_model_format!(Writer::new(&["bin", "deprecated"], xgboost::write_binary));
register_model_format!(Writer::new(&["bs64"], xgboost::write_base64));
register_model_format!(Writer::new(&["onnx"], onnx::write));

/// The objective of this name, with those of `params` that it knows.
fn create_objective(name: &str, params: Params) -> Result<Box<dyn SavedObjective>> {
    plugin::create(name, &ParamReader::new(params, Warnings::silent()))
}

/// Says whose file could not be read. A parameter in it is the file's fault, not the caller's, so
/// every cause becomes a model error.
fn unreadable(kind: &str, cause: impl Display) -> Error {
    Error::model(format!("cannot read this {kind}: {cause}"))
}

/// Says what a `format` lacks room for, and which extension `would` do.
fn cannot_hold(format: &str, what: impl Display, would: &str) -> Error {
    Error::model(format!("{format} cannot hold {what}; save the model as {would}"))
}

/// The number that the field `name` spells.
fn parse_number<T: std::str::FromStr>(name: &str, text: &str) -> Result<T> {
    let refusal = || format!("{name} is {}; expected a number in range", quoted(text));
    text.trim().parse().map_err(|_| Error::model(refusal()))
}

#[cfg(test)]
mod tests {
    use hedgerow_core::data::Schema;
    use hedgerow_core::foreign::{Start, assemble};
    use hedgerow_core::gradients::GradientPair;
    use hedgerow_core::params::ParamSet;
    use hedgerow_core::plugin::RowLoss;
    use hedgerow_core::{Model, register_objective};
    use serde::{Deserialize, Serialize};

    use super::*;

    register_objective!("test:capped", Capped);

    /// A third party's objective.
    #[derive(Clone, Debug, Serialize, Deserialize, ParamSet)]
    struct Capped {
        /// The highest prediction.
        cap: f32,
    }

    impl RowLoss for Capped {
        fn gradient(&self, margin: f32, label: f32) -> GradientPair {
            GradientPair { g: margin - label, h: 1.0 }
        }

        fn default_metric(&self) -> String {
            "rmse".to_owned()
        }

        fn prediction(&self, margin: f32) -> f32 {
            margin.min(self.cap)
        }
    }

    fn model(cap: f32) -> Model {
        let objective = create_objective("test:capped", Params::new().set("cap", cap)).unwrap();
        let booster = hedgerow_boosters::from_coefficients(vec![vec![1.0, 2.0]], 1);
        assemble(Schema::numeric(1), objective, Start::Intercept(vec![0.0]), booster).unwrap()
    }

    #[test]
    fn a_third_partys_objective_goes_only_to_onnx_and_only_with_a_usual_link() {
        assert!(model(f32::MAX).to_bytes_as("onnx").is_ok());
        for (cap, format) in [(1e6, "onnx"), (f32::MAX, "json"), (f32::MAX, "bin")] {
            let error = model(cap).to_bytes_as(format).unwrap_err().to_string();
            assert!(error.contains("cannot hold") && error.contains("test:capped"), "{error}");
        }
    }
}
