//! Links each family of plugins whose Cargo feature is on, and has errors name those that are off.

macro_rules! family {
    ($feature:literal, $crate_name:ident, $kinds:expr) => {
        // A crate that is never named is not linked, and its plugins would be missing.
        #[cfg(feature = $feature)]
        use $crate_name as _;

        #[cfg(not(feature = $feature))]
        hedgerow_core::__private::inventory::submit!(hedgerow_core::plugin::DisabledFeature(
            $feature, &$kinds
        ));
    };
}

family!("objectives", hedgerow_objectives, ["objective"]);
family!("metrics", hedgerow_metrics, ["metric"]);
family!("boosters", hedgerow_boosters, ["booster"]);
family!(
    "updaters",
    hedgerow_updaters,
    ["tree method", "tree updater", "linear updater", "histogram backend"]
);

#[cfg(not(feature = "gpu"))]
mod no_gpu;

/// A build that only predicts.
#[cfg(all(test, feature = "objectives", feature = "boosters", not(feature = "updaters")))]
mod tests {
    use crate::ndarray::Array2;
    use crate::{Dataset, Model, Params};

    #[test]
    fn it_scores_a_saved_model_and_names_the_feature_that_training_needs() {
        let data = Dataset::new(Array2::<f32>::zeros((1, 3))).unwrap().with_labels([1]).unwrap();
        let model =
            Model::load(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/models/version-1.hedgerow"));
        assert!((model.unwrap().predict(&data).unwrap().sum() - 1.0).abs() < 1e-6);
        for params in [
            Params::new(),
            Params::new().set("tree_method", "exact"),
            Params::new().set("booster", "gblinear"),
        ] {
            let error = crate::train(&params, &data, 1).unwrap_err().to_string();
            assert!(error.ends_with("the Cargo feature `updaters`"), "{error}");
        }
    }
}
