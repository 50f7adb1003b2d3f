//! hedgerow against the recorded answers of XGBoost 3.4.1.
//!
//! The two grow the same trees when no feature has more than `max_bin` values, nothing is sampled
//! and gradients are wide. What is left is the last bit of `exp` and the order of sums. That bit
//! can also decide between two splits of equal gain, which the cases avoid by having noisy labels,
//! shallow trees and few rounds. So a failure here is a bug until it is shown to be such a tie.
//!
//! The two draw different random numbers, so a case that samples is run under several seeds, and
//! only its mean scores on the validation rows are compared.
//!
//! To add a case, list it in `golden/cases.py` or a file beside it, and run `golden/record.py`. With
//! `--nocapture`, each test prints its largest difference.

mod golden;

use std::collections::BTreeSet;
use std::error::Error;
use std::fmt::Display;

use hedgerow::plugin::math::MinMax;
use hedgerow::{Training, Warnings};

use golden::Case;

const TOLERANCE: f64 = 1e-5;
/// How far apart two means over seeds may be, in standard errors of their difference.
const MAX_STANDARD_ERRORS: f64 = 4.0;

macro_rules! families {
    ($($family:ident),*) => {
        const FAMILIES: &[&str] = &[$(stringify!($family)),*];
        $(
            #[test]
            fn $family() {
                check_family(stringify!($family));
            }
        )*
    };
}

families!(
    categorical,
    constraints,
    dropout,
    forests,
    linear,
    losses,
    metrics,
    numeric,
    objectives,
    ranking,
    regularisation,
    scores,
    sparse,
    survival,
    updaters,
    vector_leaves
);

#[test]
fn every_family_has_a_test() {
    assert_eq!(golden::families(), FAMILIES);
}

#[test]
fn every_plugin_has_a_case() {
    // A case that names no booster has the default one.
    let mut recorded = BTreeSet::from(["gbtree".to_owned()]);
    // These need a finished model, so the tests of survival and of intervals check them.
    recorded.extend(["integrated-brier", "coverage", "interval-width"].map(String::from));
    for case in FAMILIES.iter().flat_map(|family| golden::cases(family).into_values()) {
        let params = case.job.params();
        let chosen =
            ["objective", "booster", "updater"].into_iter().filter_map(|name| params.get(name));
        recorded.extend(chosen.flat_map(|names| names.split(',')).map(str::to_owned));
        recorded.extend(case.history.into_keys());
    }
    for plugin in hedgerow::all_plugins() {
        // These are compared with their twins on the CPU instead.
        let needs_case = plugin.kind != "histogram backend" && plugin.name != "gpu_coord_descent";
        let with_argument = format!("{}@", plugin.name);
        let is_it = |name: &String| name == plugin.name || name.starts_with(&with_argument);
        assert!(!needs_case || recorded.iter().any(is_it), "{} has no golden case", plugin.name);
    }
}

/// Runs all of a family's cases before failing, since the pattern of failures points to the cause.
fn check_family(family: &str) {
    let (mut largest, mut failures) = (0.0f64, Vec::new());
    for (name, case) in golden::cases(family) {
        let outcome =
            if case.job.seeds > 0 { check_means(&case).map(|()| 0.0) } else { check(&case) };
        match outcome {
            Ok(difference) => largest = largest.larger(difference),
            Err(failure) => failures.push(format!("{name}: {failure}")),
        }
    }
    println!("{family}: the largest difference is {largest:.1e}");
    assert!(failures.is_empty(), "these differ from XGBoost:\n{}", failures.join("\n"));
}

/// The largest difference between any of hedgerow's numbers and XGBoost's, if all are close.
fn check(case: &Case) -> Result<f64, Box<dyn Error>> {
    let [train, valid] = case.job.datasets()?;
    let params = case.job.params().set("gradient_precision", "wide");
    let trained =
        Training::new(&params, case.job.rounds).validate_on("valid", &valid).run(&train)?;
    let mut model = trained.model;
    if let Some(changes) = &case.job.revision {
        let mut params = params.clone();
        params.extend(changes);
        let job = Training::new(&params, case.job.rounds).warnings(Warnings::silent());
        model = job.continue_from(model).run(&valid)?.model;
    }

    let mut largest = compare("base_score", model.base_score(), &case.base_score)?;
    let node_counts: Vec<_> =
        model.booster().trees().iter().map(|tree| tree.walk().len()).collect();
    if node_counts != case.node_counts {
        return Err(format!("trees of {node_counts:?} nodes, not {:?}", case.node_counts).into());
    }
    let predictions: Vec<f32> = model.predict(&train)?.into_iter().collect();
    largest = largest.larger(compare("prediction", &predictions, &case.predictions)?);
    for (metric, expected) in &case.history {
        let values = trained.history.values("valid", metric).unwrap_or_default();
        largest = largest.larger(compare(metric, values, expected)?);
    }
    Ok(largest)
}

/// Checks that each metric's mean over the seeds is XGBoost's, as far as chance lets one tell.
fn check_means(case: &Case) -> Result<(), Box<dyn Error>> {
    let [train, valid] = case.job.datasets()?;
    let history = |seed| {
        let job = Training::new(&case.job.params().set("seed", seed), case.job.rounds);
        job.validate_on("valid", &valid).run(&train).map(|trained| trained.history)
    };
    let histories = (0..case.job.seeds).map(history).collect::<Result<Vec<_>, _>>()?;
    for (metric, theirs) in &case.history {
        let ours = histories.iter().map(|history| history.values("valid", metric)?.last().copied());
        let ours: Vec<f64> = ours.collect::<Option<_>>().ok_or(format!("no {metric}"))?;
        let [(ours, our_variance), (theirs, their_variance)] =
            [&ours, theirs].map(|scores| mean_and_its_variance(scores));
        let allowed = MAX_STANDARD_ERRORS * (our_variance + their_variance).sqrt() + TOLERANCE;
        let is_close = (ours - theirs).abs() <= allowed;
        if !is_close {
            return Err(format!("the mean {metric} is {ours}, not {theirs} ± {allowed:.1e}").into());
        }
    }
    Ok(())
}

fn mean_and_its_variance(scores: &[f64]) -> (f64, f64) {
    let n_scores = scores.len() as f64;
    let mean = scores.iter().sum::<f64>() / n_scores;
    let squares: f64 = scores.iter().map(|score| (score - mean).powi(2)).sum();
    (mean, squares / (n_scores - 1.0) / n_scores)
}

fn compare<T: Copy + Display + Into<f64>>(
    what: &str,
    ours: &[T],
    theirs: &[T],
) -> Result<f64, String> {
    if ours.len() != theirs.len() {
        return Err(format!("{} values of {what}, not {}", ours.len(), theirs.len()));
    }
    ours.iter().zip(theirs).enumerate().try_fold(
        0.0,
        |largest, (idx, (&ours, &theirs))| match (ours.into() - theirs.into()).abs() {
            difference @ ..=TOLERANCE => Ok(difference.larger(largest)),
            _ => Err(format!("{what} {idx} is {ours}, not {theirs}")),
        },
    )
}
