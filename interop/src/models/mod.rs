//! Readers and writers of other libraries' model files, which `docs/model-format.md` describes. The
//! module exports nothing: linking the crate registers the formats for `Model::load` and
//! `Model::save`.
//!
//! Readers trust no count in a file, and allocate only in proportion to the bytes that they have
//! seen. `foreign::assemble` then validates the result as it would a native file.

mod common;
mod lightgbm;
mod onnx;
mod schema_json;
mod syntax;
mod unsupported;
mod xgboost;

use hedgerow_core::foreign::{Reader, Writer};
use hedgerow_core::register_model_format;

pub use xgboost::{config_of_snapshot, objective_config};

register_model_format!(Reader::new("XGBoost", xgboost::read));
register_model_format!(Reader::new("LightGBM", lightgbm::read));
register_model_format!(Reader::refusing(unsupported::refuse));
register_model_format!(Writer::new(&["json"], xgboost::write_json));
register_model_format!(Writer::new(&["ubj"], xgboost::write_ubjson));
// XGBoost's Python package calls the old binary format `deprecated`.
register_model_format!(Writer::new(&["bin", "deprecated"], xgboost::write_binary));
register_model_format!(Writer::new(&["bs64"], xgboost::write_base64));
register_model_format!(Writer::new(&["onnx"], onnx::write));

#[cfg(test)]
mod tests {
    use hedgerow_core::data::Schema;
    use hedgerow_core::foreign::{Start, assemble};
    use hedgerow_core::gradients::GradientPair;
    use hedgerow_core::params::ParamSet;
    use hedgerow_core::plugin::RowLoss;
    use hedgerow_core::{Model, Params, register_objective};
    use serde::{Deserialize, Serialize};

    use super::common::create_objective;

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
            hedgerow_core::math::MinMax::smaller(margin, self.cap)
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
