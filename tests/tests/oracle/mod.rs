//! hedgerow against the recorded answers of XGBoost 3.4.1.
//!
//! The two grow the same trees when no feature has more than `max_bin` values, nothing is sampled
//! and gradients are wide. What is left is the last bit of `exp` and the order of sums. That bit
//! can also decide between two splits of equal gain, which the cases avoid by having noisy labels,
//! shallow trees and few rounds. So a failure here is a bug until it is shown to be such a tie.
//!
//! To add a case, list it in `golden/cases.py` and run `golden/record.py`. With `--nocapture`, each
//! test prints its largest difference.

mod golden;

use std::collections::BTreeSet;
use std::error::Error;
use std::fmt::Display;

use hedgerow::Training;

use golden::Case;

const TOLERANCE: f64 = 1e-5;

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

families!(categorical, metrics, numeric, objectives, regularisation, sparse);

#[test]
fn every_family_has_a_test() {
    assert_eq!(golden::families(), FAMILIES);
}

#[test]
fn every_objective_and_metric_has_a_case() {
    let mut recorded = BTreeSet::new();
    for case in FAMILIES.iter().flat_map(|family| golden::cases(family).into_values()) {
        recorded.extend(case.job.params().get("objective").map(str::to_owned));
        recorded.extend(case.history.into_keys());
    }
    for plugin in hedgerow::all_plugins() {
        let needs_case = matches!(plugin.kind, "objective" | "metric");
        let with_argument = format!("{}@", plugin.name);
        let is_it = |name: &String| name == plugin.name || name.starts_with(&with_argument);
        assert!(!needs_case || recorded.iter().any(is_it), "{} has no golden case", plugin.name);
    }
}

/// Runs all of a family's cases before failing, since the pattern of failures points to the cause.
fn check_family(family: &str) {
    let (mut largest, mut failures) = (0.0f64, Vec::new());
    for (name, case) in golden::cases(family) {
        match check(&case) {
            Ok(difference) => largest = largest.max(difference),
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
    let model = &trained.model;

    let mut largest = compare("base_score", model.base_score(), &case.base_score)?;
    let node_counts: Vec<_> = model.booster().trees().iter().map(|tree| tree.n_nodes()).collect();
    if node_counts != case.node_counts {
        return Err(format!("trees of {node_counts:?} nodes, not {:?}", case.node_counts).into());
    }
    let predictions: Vec<f32> = model.predict(&train)?.into_iter().collect();
    largest = largest.max(compare("prediction", &predictions, &case.predictions)?);
    for (metric, expected) in &case.history {
        let values = trained.history.values("valid", metric).unwrap_or_default();
        largest = largest.max(compare(metric, values, expected)?);
    }
    Ok(largest)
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
            difference @ ..=TOLERANCE => Ok(difference.max(largest)),
            _ => Err(format!("{what} {idx} is {ours}, not {theirs}")),
        },
    )
}
