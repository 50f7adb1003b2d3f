//! The plugins through the library and through the command, as their users would meet them.

use std::process::Command;

use hedgerow::auto::{Auto, Effort};
use hedgerow::ndarray::Array2;
use hedgerow::{Dataset, Model, Output, Params, PredictOptions, Result, Training};
use hedgerow_core::plugin::LossSuite;
use hedgerow_custom as _;

fn focal_loss(margin: f64, label: f64) -> f64 {
    let p = 1.0 / (1.0 + (margin * (1.0 - 2.0 * label)).exp());
    -(1.0 - p).powi(2) * p.ln()
}

#[test]
fn the_objective_passes_the_suite() -> Result<()> {
    LossSuite::new("binary:focal", focal_loss).run()
}

#[test]
fn the_objective_needs_no_tuning_either() -> Result<()> {
    let features = Array2::from_shape_fn((300, 2), |(row, idx)| (row % (11 + 2 * idx)) as f32);
    let labels = features.rows().into_iter().map(|row| f32::from(row.sum() > 14.0));
    let params = Params::new().set("objective", "binary:focal").set("eval_metric", "error");
    let outcome = Auto::new(&params)
        .effort(Effort::Fast)
        .run(&Dataset::new(&features)?.with_labels(labels)?)?;
    assert!(outcome.score < 0.05 && outcome.constant_score > 0.2, "{outcome}");
    Ok(())
}

#[test]
fn a_model_trains_and_keeps_its_parameters_and_link() -> Result<()> {
    let features = Array2::from_shape_fn((300, 2), |(row, idx)| (row % (11 + 2 * idx)) as f32);
    let labels = features.rows().into_iter().map(|row| f32::from(row.sum() > 14.0));
    let data = Dataset::new(&features)?.with_labels(labels)?;
    let params = Params::new()
        .set("objective", "binary:focal")
        .set("focal_gamma", 1.5)
        .set("updater", "grow_quantile_histmaker,round_leaves")
        .set("leaf_step", 0.0625);
    let trained = Training::new(&params, 20).validate_on("train", &data).run(&data)?;
    let scores = trained.history.values("train", "brier").unwrap();
    assert!(scores[19] < scores[0] / 2.0, "{scores:?}");

    let folder = tempfile::tempdir()?;
    trained.model.save(folder.path().join("focal.hedgerow"))?;
    let loaded = Model::load(folder.path().join("focal.hedgerow"))?;

    assert_eq!(loaded.objective().name(), "binary:focal");
    assert_eq!(loaded.objective().params()[0].default, "1.5");
    let probabilities = loaded.predict(&data)?;
    assert_eq!(probabilities, trained.model.predict(&data)?);
    let margins = loaded.predict_with(&data, &PredictOptions::new().output(Output::Margin))?;
    for (p, margin) in probabilities.iter().zip(&margins) {
        assert!((p - 1.0 / (1.0 + (-margin).exp())).abs() < 1e-6);
    }
    for tree in loaded.booster().trees() {
        assert!((0..tree.n_nodes()).all(|node| tree.value(node)[0] % 0.0625 == 0.0));
    }
    Ok(())
}

#[test]
fn the_command_has_the_plugins() -> Result<()> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hedgerow-custom"));
    let listing = String::from_utf8(command.arg("plugins").output()?.stdout).unwrap();
    for name in ["binary:focal", "brier", "round_leaves", "componentwise", "plain", "gbtree"] {
        assert!(listing.contains(name), "{listing}");
    }
    let help = String::from_utf8(command.arg("componentwise").output()?.stdout).unwrap();
    assert!(help.contains("Supports: row split.\n    Does not support: column split, "), "{help}");
    Ok(())
}
