//! The job that chooses its own settings.

use std::time::Duration;

use hedgerow::auto::{Auto, Effort, FoldsBy, Outcome};
use hedgerow::ndarray::{Array2, Axis};
use hedgerow::{Categories, Dataset, Flow, Model, Output, PredictOptions, Reading, Unit, Warnings};
use hedgerow_core::random::RandomKey;

use crate::support::{
    LEVELS, Table, assert_refused, assert_warned_once, params, predict, to_csr, train,
};

const REGRESSION: &str = "reg:squarederror";

fn job(pairs: &str) -> Auto<'static> {
    Auto::new(&params(pairs)).effort(Effort::Fast)
}

fn fit(pairs: &str, data: &Dataset<'_>) -> Outcome {
    job(pairs).run(data).unwrap_or_else(|error| panic!("{pairs}: {error}"))
}

fn loss(model: &Model, data: &Dataset<'_>) -> f64 {
    model.evaluate(data, &[], &PredictOptions::new().warnings(Warnings::silent())).unwrap()[0].1
}

fn uniform(n_rows: usize, n_features: usize, seed: u64) -> Array2<f32> {
    let key = RandomKey::new(seed);
    Array2::from_shape_fn((n_rows, n_features), |(row, idx)| {
        key.child(idx as u64).uniform(row as u64) as f32
    })
}

fn noise(n_rows: usize, seed: u64) -> Dataset<'static> {
    Dataset::new(uniform(n_rows, 4, seed)).unwrap().with_labels(uniform(n_rows, 1, !seed)).unwrap()
}

#[test]
fn it_beats_the_defaults_and_its_score_and_intervals_hold_on_new_rows() {
    let (data, fresh) =
        (Table::mixed(600, 1).dense(REGRESSION), Table::mixed(3000, 2).dense(REGRESSION));
    let outcome = Auto::new(&params("")).run(&data).unwrap();
    let own = loss(&outcome.model, &fresh);
    assert!(own < 0.9 * loss(&train("", &data, 100), &fresh), "{outcome}");
    assert!((0.85..1.1).contains(&(own / outcome.score)), "{own} on new rows, and {outcome}");
    let coverage =
        outcome.model.evaluate(&fresh, &["coverage"], &PredictOptions::new()).unwrap()[0].1;
    assert!((0.87..0.95).contains(&coverage), "{coverage}");
    assert!(outcome.suspicious_features.is_empty());
}

#[test]
fn threads_and_the_order_of_the_rows_leave_no_trace() {
    let table = Table::mixed(400, 1);
    let model = |pairs: &str, table: &Table| {
        let mut model = Auto::new(&params(pairs)).run(&table.dense(REGRESSION)).unwrap().model;
        // Its fingerprint of the table is by row.
        model.set_held_out_scores(None);
        model.to_bytes().unwrap()
    };
    assert!(model("nthread=1", &table) == model("nthread=7", &table.select((0..400).rev())));
}

#[test]
fn every_objective_does_better_than_a_constant() {
    let table = Table::mixed(300, 1);
    let objectives = hedgerow::all_plugins().into_iter().filter(|one| one.kind == "objective");
    // Other tests register objectives of their own.
    for name in objectives.map(|one| one.name).filter(|name| !name.starts_with("test")) {
        let data = match name {
            "survival:cox" => table.dense("reg:gamma"),
            _ if name.starts_with("rank") => table.dense(name).with_group_sizes([10; 30]).unwrap(),
            _ => table.dense(name),
        };
        let outcome = fit(&format!("objective={name} {LEVELS}"), &data);
        let is_better = (outcome.score > outcome.constant_score) == name.starts_with("rank");
        assert!(is_better && outcome.score != outcome.constant_score, "{name}: {outcome}");
        let loaded = Model::from_bytes(&outcome.model.to_bytes().unwrap()).unwrap();
        assert_eq!(loaded.predict(&data).unwrap(), outcome.model.predict(&data).unwrap());
    }
}

#[test]
fn noise_gives_about_a_constant_even_if_its_rows_are_repeated() {
    let (data, fresh) = (noise(50, 1), noise(2000, 2));
    let constant = loss(&train("", &data, 0), &fresh);
    let thrice = data.select(&(0..150).map(|row| row % 50).collect::<Vec<_>>()).unwrap();
    for data in [data, thrice] {
        assert!(loss(&Auto::new(&params("")).run(&data).unwrap().model, &fresh) < 1.03 * constant);
    }
}

#[test]
fn rows_that_coincide_by_chance_are_all_evidence() {
    let features = uniform(400, 2, 1).mapv(f32::round);
    let labels: Vec<f32> =
        features.rows().into_iter().map(|row| f32::from(row[0] != row[1])).collect();
    let data = Dataset::new(features).unwrap().with_labels(labels).unwrap();
    assert!(loss(&fit("", &data).model, &data) < 0.01);
}

/// A category of 600 levels, of which the common ones also set the slope of a number.
fn many_levels(seed: u64) -> (Array2<f32>, Vec<f32>) {
    let (mut features, effects) = (uniform(6000, 3, seed), RandomKey::new(0));
    features
        .column_mut(0)
        .mapv_inplace(|x| if x < 0.05 { f32::NAN } else { (600.0 * x * x).floor() });
    let effect = |code: f32| if code.is_nan() { 0.9 } else { effects.uniform(code as u64) as f32 };
    let labels = features
        .rows()
        .into_iter()
        .map(|row| effect(row[0]) * (1.0 + row[1]) + 0.3 * row[2])
        .collect();
    (features, labels)
}

#[test]
fn statistics_and_the_linear_model_become_plain_splits_on_categories() {
    let table = |(features, labels): (Array2<f32>, Vec<f32>)| {
        Dataset::new(features)
            .unwrap()
            .with_labels(labels)
            .unwrap()
            .with_categories(0, Categories::Codes)
            .unwrap()
    };
    let (outcome, fresh) = (fit("", &table(many_levels(1))), table(many_levels(2)));
    let own = loss(&outcome.model, &fresh);
    assert!(own < outcome.score * 1.05 && own < 0.25 * outcome.constant_score, "{own}: {outcome}");

    let unseen =
        Array2::from_shape_fn((2, 3), |(row, idx)| [[9999.0, f32::NAN][row], 0.5, 0.5][idx]);
    let values = outcome.model.predict(&Dataset::new(unseen).unwrap()).unwrap();
    assert_eq!(values[[0, 0]], values[[1, 0]]);

    let few = fresh.select(&Vec::from_iter(0..50)).unwrap();
    let exported = Model::from_bytes(&outcome.model.to_bytes_as("ubj").unwrap()).unwrap();
    let margins = predict(&outcome.model, &few, Output::Margin);
    assert!((&predict(&exported, &few, Output::Margin) - &margins).iter().all(|x| x.abs() < 1e-5));
    let sums = predict(&outcome.model, &few, Output::Contributions).sum_axis(Axis(1));
    assert!((&sums - &margins.column(0)).iter().all(|x| x.abs() < 1e-3));
}

#[test]
fn constraints_hold_beside_encoded_columns() {
    let table = Table::mixed(500, 1);
    // The first 10 columns have a category of 30 levels, which becomes two.
    let pairs = "monotone_constraints=(1,0,-1) interaction_constraints=[[0,9],[1,2,3]]";
    let model = fit(pairs, &table.dense(REGRESSION)).model;
    assert_eq!(model.constraints().monotone, [1, 0, -1]);
    for (feature_idx, sign) in [(0, 1.0), (2, -1.0)] {
        let at = |step: i32| {
            let mut rows = table.select(0..40);
            rows.features.column_mut(feature_idx).fill(step as f32 / 4.0);
            sign * model.predict(&rows.dense(REGRESSION)).unwrap()
        };
        assert!((-8..8).all(|step| (at(step + 1) - at(step)).iter().all(|&rise| rise >= -1e-6)));
    }
    for tree in model.booster().trees() {
        let mut used: Vec<u32> = (0..tree.n_nodes())
            .filter_map(|node| Some(tree.branch(node)?.split.feature_idx))
            .collect();
        used.dedup();
        let is_within = |group: &[u32]| used.iter().all(|idx| group.contains(idx));
        assert!(used.len() < 2 || is_within(&[0, 9]) || is_within(&[1, 2, 3]), "{used:?}");
    }
}

#[test]
fn an_offset_is_left_out_of_the_rate_and_weights_count() {
    let (features, exposures) = (uniform(800, 2, 1), uniform(800, 1, 2) * 5.0 + 1.0);
    let rates = features.column(0).mapv(|x| if x < 0.5 { 2.0 } else { 6.0 });
    // Every fourth row is wrong, and all but weightless.
    let wrong = |row: usize| row.is_multiple_of(4);
    let counts =
        (0..800).map(|row| if wrong(row) { 99.0 } else { rates[row] * exposures[[row, 0]] });
    let data = Dataset::new(&features).unwrap().with_labels(counts).unwrap();
    let data = data.with_weights((0..800).map(|row| if wrong(row) { 1e-6 } else { 1.0 })).unwrap();
    let model =
        fit("objective=count:poisson", &data.with_base_margin(exposures.ln().view()).unwrap())
            .model;
    let errors = &model.predict(&Dataset::new(&features).unwrap()).unwrap().column(0) - &rates;
    assert!(model.has_offset() && errors.abs().mean().unwrap() < 0.1);
}

#[test]
fn a_class_of_one_row_has_its_output_and_sets_hold_their_share() {
    let labelled = |n_rows, seed| {
        let (features, luck) = (uniform(n_rows, 2, seed), uniform(n_rows, 1, !seed));
        let class = |row: usize| match row {
            0 => "yew",
            _ if luck[[row, 0]] < features[[row, 0]] => "oak",
            _ => "ash",
        };
        Dataset::new(features.clone()).unwrap().with_text_labels((0..n_rows).map(class)).unwrap()
    };
    let (model, fresh) =
        (job("").intervals(0.95).run(&labelled(1000, 1)).unwrap().model, labelled(4000, 2));
    let sets = predict(&model, &fresh, Output::ClassSet);
    let labels = fresh.targets().labels().plane(0).iter().enumerate();
    let coverage = labels.map(|(row, &class)| sets[[row, class as usize]]).sum::<f32>() / 4000.0;
    assert!((0.93..0.97).contains(&coverage), "{coverage}");
    assert!(sets.ncols() == 3 && sets.sum() / 4000.0 < 1.7);
    assert!(sets.rows().into_iter().all(|row| row.sum() >= 1.0));
}

#[test]
fn folds_by_group_see_through_features_that_only_identify_the_group() {
    let (of_group, groups) = (noise(40, 1), (0..400).map(|row| row % 40));
    let data = of_group.select(&groups.clone().collect::<Vec<_>>()).unwrap();
    let labels = &data.targets().labels().view() + &(uniform(400, 1, 3) / 100.0);
    let data = data.with_labels(labels).unwrap();
    let share_left = |outcome: Outcome| outcome.score / outcome.constant_score;
    assert!(share_left(fit("verbosity=0", &data)) < 0.2);
    let by_group = FoldsBy::Group(groups.map(|group| group as u64).collect());
    assert!(share_left(job("verbosity=0").folds_by(by_group).run(&data).unwrap()) > 0.85);
}

/// Rows for each of these days since 1970, with a column of noise. Sundays and Decembers stand out.
fn sales(days: std::ops::Range<i32>) -> Dataset<'static> {
    let mut features = uniform(days.len(), 2, days.start as u64);
    features.column_mut(0).iter_mut().zip(days.clone()).for_each(|(cell, day)| *cell = day as f32);
    // Between 1901 and 2099 the calendar repeats every four years, and 1972 was a leap year.
    let is_december = |day: i32| {
        [334, 699, 1065, 1430].iter().any(|first| (0..31).contains(&(day % 1461 - first)))
    };
    let labels = days.map(|day| 5.0 * f32::from(day % 7 == 3) + 3.0 * f32::from(is_december(day)));
    let mut reading = Reading::default();
    reading.unit = Some(Unit::Date);
    let data = Dataset::new(features).unwrap().with_feature_names(["day", "noise"]).unwrap();
    data.with_reading("day", reading).with_labels(labels).unwrap()
}

#[test]
fn parts_of_dates_carry_into_the_future_on_every_path() {
    let (past, future) = (sales(18_000..19_100), sales(19_100..19_500));
    let by_time = FoldsBy::Time((0..1100).map(f64::from).collect());
    let outcome = job("").folds_by(by_time).run(&past).unwrap();
    let model = outcome.model;
    // A constant errs by 1.95. A leap year moves December by a day, and each such day adds 0.15.
    assert!(loss(&model, &future) < 0.25 && outcome.n_scored_rows < 400);
    assert_eq!(model.importance(hedgerow::Importance::Gain).unwrap().keys().next(), Some(&0));
    assert!(model.export_warning().unwrap().contains("the weekday of column \"day\""));

    let expected = model.predict(&future).unwrap();
    let days = Array2::from_shape_fn((400, 2), |(row, idx)| {
        hedgerow::plugin::AlignedFeatures::as_is(&future).column(idx).unwrap()[row]
    });
    assert_eq!(model.predict(&Dataset::new(to_csr(&days)).unwrap()).unwrap(), expected);
    let predictor = model.row_predictor(&PredictOptions::new()).unwrap();
    assert_eq!(predictor.predict(&days.row(5).to_vec(), &mut [0.0]).unwrap(), [expected[[5, 0]]]);
    for format in ["hedgerow", "json", "bin"] {
        let loaded = Model::from_bytes(&model.to_bytes_as(format).unwrap()).unwrap();
        assert!(
            (&loaded.predict(&future).unwrap() - &expected).iter().all(|x| x.abs() < 1e-4),
            "{format}"
        );
    }
    for (output, n_values) in [(Output::Contributions, 3), (Output::Interactions, 9)] {
        let values = predict(&model, &future, output);
        let errors = &values.sum_axis(Axis(1)) - &expected.column(0);
        assert!(values.ncols() == n_values && errors.iter().all(|x| x.abs() < 1e-3));
    }
    let continued = hedgerow::Training::new(&params("eta=0.1"), 2)
        .continue_from(model.clone())
        .run(&past)
        .unwrap();
    assert!(loss(&continued.model, &future) < 0.25);
    assert_refused(model.predict(&future.to_binned(16, 1).unwrap()), &["column \"day\"", "binned"]);
}

#[test]
fn a_column_made_from_the_label_is_named() {
    let mut features = uniform(300, 3, 1);
    let labels = (&features.column(0) * 9.0 + &uniform(300, 1, 2).column(0) * 9.0).exp();
    features.column_mut(2).assign(&(&labels * 1.2));
    let data =
        Dataset::new(features).unwrap().with_feature_names(["age", "size", "with tax"]).unwrap();
    let (warnings, taken) = Warnings::collected();
    let outcome = job("").warnings(warnings).run(&data.with_labels(labels).unwrap()).unwrap();
    assert_eq!(outcome.suspicious_features, [2]);
    assert_warned_once(&taken(), &["\"with tax\"", "suspiciously well"]);
}

#[test]
fn a_job_that_is_stopped_gives_the_best_so_far() {
    let data = Table::mixed(500, 1).dense(REGRESSION);
    let stop = |progress: &hedgerow::auto::Progress| {
        Ok(if progress.n_rounds >= 20 { Flow::Stop } else { Flow::Continue })
    };
    for job in [job("").progress(stop), job("").time_limit(Duration::ZERO)] {
        let outcome = job.effort(Effort::Best).run(&data).unwrap();
        assert!(
            outcome.is_cut_short && outcome.choices.len() == 1 && outcome.choices[0].n_rounds < 30
        );
        assert!(loss(&outcome.model, &data) < outcome.constant_score, "{outcome}");
    }
}

#[test]
fn sparse_rows_and_the_users_own_parameters_are_taken_as_they_are() {
    let outcome =
        fit("max_depth=2 learning_rate=0.3", &Table::mostly_missing(600, 1).sparse(REGRESSION));
    assert!(outcome.score < 0.9 * outcome.constant_score, "{outcome}");
    assert_eq!(outcome.model.booster().trees().iter().map(|tree| tree.depth()).max(), Some(2));
    assert_eq!(outcome.choices[0].params.get("eta"), None);
}

#[test]
fn what_it_cannot_do_is_refused() {
    let data = noise(20, 1);
    assert_refused(job("booster=gblinear").run(&data), &["booster", "needs gbtree"]);
    assert_refused(job("max_dept=3").run(&data), &["the closest is max_depth"]);
    assert_refused(job("").run(&data.to_binned(8, 1).unwrap()), &["only bins"]);
    assert_refused(job("").run(&noise(1, 1)), &["only one row"]);
    assert_refused(job("").intervals(0.99).run(&data), &["at least 99"]);
    for (folds_by, problem) in [
        (FoldsBy::Group(vec![1; 20]), "only one group"),
        (FoldsBy::Group(vec![1; 3]), "3 groups for 20 rows"),
        (FoldsBy::Time(vec![1.0; 20]), "the same time"),
        (FoldsBy::Time(vec![f64::NAN; 20]), "row 0: its time is missing"),
    ] {
        assert_refused(job("").folds_by(folds_by).run(&data), &[problem]);
    }
}
