//! What passes between the host and a GPU for each tree, once the first round has sent the table.

use hedgerow::gpu::{Activity, activity};
use hedgerow::ndarray::Array2;
use hedgerow::plugin::math::MinMax;
use hedgerow::{Dataset, Training};
use hedgerow_core::random::RandomKey;

use super::{take_turn, trained};
use crate::support::params;

/// Numeric columns, some with missing values, and labels that suit `objective`.
fn table(n_rows: usize, n_columns: usize, objective: &str) -> Dataset<'static> {
    let key = RandomKey::new(n_rows as u64);
    let features = Array2::from_shape_fn((n_rows, n_columns), |(row, column)| {
        let value = key.child(column as u64).uniform(row as u64) as f32;
        if column % 3 == 2 && value < 0.1 { f32::NAN } else { value }
    });
    let label = |row: usize| {
        let signal = features[[row, 0]] * features[[row, 1]] + 3.0 * key.uniform(row as u64) as f32;
        match objective {
            "binary:logistic" => f32::from(signal > 1.7),
            "multi:softprob" | "count:poisson" => signal.floor().smaller(2.0),
            _ => signal + 0.1,
        }
    };
    let labels: Vec<f32> = (0..n_rows).map(label).collect();
    Dataset::new(features).unwrap().with_labels(labels).unwrap()
}

/// The work of each round after the first, of a job that gives the CPU's bytes.
#[track_caller]
fn later_rounds(pairs: &str, on_gpu: &str, data: &Dataset<'static>) -> Vec<Activity> {
    let (expected, _) = trained(pairs, data, 3).unwrap();
    let _turn = take_turn();
    let job = Training::new(&params(&format!("{pairs} device=wgpu {on_gpu}")), 0);
    let stepper = job.step_by_step(data).unwrap();
    let round = |_| {
        let before = activity();
        stepper.step().unwrap();
        activity().since(&before)
    };
    let rounds: Vec<Activity> = (0..3).map(round).collect();
    assert!(stepper.model().unwrap().to_bytes().unwrap() == expected, "{pairs} {on_gpu}");
    rounds[1..].to_vec()
}

/// Checks the counts of rounds that each have `n_trees` of this `depth`.
#[track_caller]
fn check(rounds: &[Activity], n_trees: u64, depth: u64, n_rows: usize) {
    for work in rounds {
        assert!(work.bytes_uploaded <= n_trees * (64 << 10), "{work:?}");
        assert!(work.bytes_read <= n_trees * depth * (256 << 10), "{work:?}");
        assert!(
            (n_trees * (depth + 1)..=n_trees * (depth + 2)).contains(&work.n_waits),
            "{work:?}"
        );
        assert!(work.n_rows_summed <= n_trees * n_rows as u64 * (depth + 1) / 2, "{work:?}");
        assert_eq!((work.n_fallbacks, work.n_pages_uploaded), (0, 0));
    }
}

#[test]
fn on_a_gpu_each_objective_with_a_formula_stays_there() {
    for objective in [
        "reg:squarederror",
        "binary:logistic",
        "multi:softprob",
        "count:poisson",
        "reg:gamma",
        "reg:tweedie",
    ] {
        let (data, n_trees) =
            (table(40_000, 6, objective), if objective == "multi:softprob" { 3 } else { 1 });
        for precision in ["auto", "wide"] {
            let pairs = format!("objective={objective} max_depth=3 gradient_precision={precision}");
            check(&later_rounds(&pairs, "", &data), n_trees, 3, 40_000);
        }
    }
}

#[test]
fn on_a_gpu_a_deep_tree_takes_one_wait_a_level() {
    let data = table(60_000, 28, "binary:logistic");
    for own in ["", "subsample=0.8 colsample_bytree=0.4 colsample_bynode=0.8 alpha=0.1"] {
        let pairs = format!("objective=binary:logistic max_depth=8 min_child_weight=5 {own}");
        let rounds = later_rounds(&pairs, "", &data);
        check(&rounds, 1, 8, 60_000);
        assert!(rounds.iter().all(|work| work.n_waits == 8 + 1), "{rounds:?}");
    }
}

#[test]
fn on_a_gpu_wide_histograms_stay_there() {
    check(&later_rounds("max_depth=2", "", &table(21_000, 500, "")), 1, 2, 21_000);
}

#[test]
fn on_a_gpu_more_rows_and_pages_send_no_more() {
    let data = table(1_100_003, 4, "");
    let [whole, paged] =
        ["", "gpu_page_size=2MB"].map(|own| later_rounds("max_depth=4", own, &data));
    check(&whole, 1, 4, 1_100_003);
    check(&paged, 1, 4, 1_100_003);
    assert!(paged[0].n_dispatches > 10 * whole[0].n_dispatches, "{paged:?}");
    assert!(paged[0].bytes_uploaded < 2 * whole[0].bytes_uploaded, "{whole:?} {paged:?}");
}

#[test]
fn on_a_gpu_an_objective_with_no_formula_sends_its_gradients() {
    for work in
        later_rounds("objective=reg:pseudohubererror max_depth=2", "", &table(100_000, 4, ""))
    {
        // Narrow gradients go up, and leaves come down.
        assert_eq!((work.bytes_uploaded / 100_000, work.bytes_read / 100_000), (8, 4));
    }
}

#[test]
fn on_a_gpu_a_list_too_short_for_ties_falls_back() {
    let features =
        Array2::from_shape_fn((3_000, 6), |(row, column)| (row * (7 + column % 3) % 101) as f32);
    let labels = features.column(0).mapv(f32::sin) + &features.column(1) / 50.0;
    let copies = Dataset::new(features).unwrap().with_labels(labels).unwrap();
    assert_eq!(later_rounds("max_depth=3", "", &copies)[0].n_fallbacks, 0);
    // Every split ties with its copy, so no list of one can be certified.
    for work in later_rounds("max_depth=3", "gpu_shortlist=1", &copies) {
        assert_eq!((work.n_fallbacks, work.n_waits), (7, 2 + 2 * 3));
    }
}
