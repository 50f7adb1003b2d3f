//! Pages for every task, and for odd models and data.

use std::ops::Range;

use hedgerow::ndarray::{Array2, ArrayViewMut2};
use hedgerow::{
    Categories, Dataset, Error, Model, Params, Result, Schema, SparseMatrix, Training, Warnings,
};
use hedgerow_core::data::AlignedFeatures;
use hedgerow_core::foreign::{Start, assemble};
use hedgerow_core::params::{ParamReader, ParamSet};
use hedgerow_core::plugin::{Booster, BoosterTrainer, Shape};
use serde::{Deserialize, Serialize};

use super::{labelled, rows, train};
use crate::Report;

/// Renders the page, and checks that it is small, has only known tags and no NaN, and contains each
/// of `expected`.
#[track_caller]
fn check(report: Report<'_>, expected: &[&str]) -> String {
    const TAGS: &str = "!doctype html head meta title style body header main nav section a h1 h2 h3 p \
        div dl dt dd ul li i span figure figcaption svg g path rect circle text";
    let page = report.warnings(Warnings::silent()).to_html().unwrap();
    for tag in page.split('<').skip(1).filter_map(|rest| rest.split_once('>')).map(|pair| pair.0) {
        let name = tag.trim_start_matches('/').split(' ').next().unwrap();
        assert!(TAGS.split(' ').any(|known| known == name), "{tag}");
        assert!(!tag.contains("NaN") && !tag.contains("inf"), "{tag}");
    }
    assert!(page.len() < 1_500_000, "{} bytes", page.len());
    expected.iter().for_each(|part| assert!(page.contains(part), "expected {part:?}"));
    page
}

#[test]
fn each_task_gets_its_own_plots() {
    let two_labels = |scale: f32| {
        let labels =
            Array2::from_shape_fn((40, 2), |(row, idx)| scale * f32::from(row % 10 > 3 + idx));
        rows(40).with_label_columns(labels.view()).unwrap()
    };
    let times = |scale: usize| (0..40).map(move |row| scale * (1 + row % 10));
    let cases: [(&str, Dataset<'_>, &[&str]); 12] = [
        (
            "objective=binary:logistic",
            labelled(|x| x / 5),
            &["ROC curve", "area 1.0000", "Calibration", "Confusion"],
        ),
        ("objective=binary:hinge", labelled(|x| x / 5), &["Confusion"]),
        ("objective=binary:logistic", two_labels(1.0), &["label 1: area", "false yes"]),
        (
            "objective=multi:softmax num_class=3",
            labelled(|x| x / 4),
            &["class 2: area", "tree, for class 0"],
        ),
        (
            "booster=dart rate_drop=0.5",
            labelled(|x| x),
            &["Residuals", "rmse by round", "Dependence"],
        ),
        ("booster=gblinear", labelled(|x| x), &["Coefficients", "less that term's mean"]),
        ("booster=gblinear objective=multi:softprob num_class=10", labelled(|x| x), &["4 more"]),
        (
            "multi_strategy=multi_output_tree",
            two_labels(9.0),
            &["Residuals: output 1", "one an output"],
        ),
        (
            "objective=reg:quantileerror quantile_alpha=[0.1,0.9]",
            labelled(|x| x),
            &["Labels under each level"],
        ),
        (
            "objective=rank:ndcg",
            labelled(|x| x / 3).with_group_sizes([20, 20]).unwrap(),
            &["NDCG by cut-off"],
        ),
        (
            "objective=survival:cox",
            labelled(|x| x),
            &["high risk", "c-index", "Calibration at time"],
        ),
        (
            "objective=survival:aft",
            rows(40).with_time_bounds(times(1), times(2)).unwrap(),
            &["no Kaplan-Meier"],
        ),
    ];
    for (params, data, expected) in cases {
        let model = train(params, &data, 3);
        let page = check(Report::new(&model).data(&data).threads(1), expected);
        assert!(page == check(Report::new(&model).data(&data).threads(3), &[]), "{params}");
        check(Report::new(&model).data(&rows(7)), &["no labels", "SHAP value"]);
        check(Report::new(&model), &["from the model alone", "default-src 'none'"]);
        check(Report::new(&train(params, &data, 0)).data(&data), &["uses none"]);
    }
}

#[test]
fn a_training_history_is_drawn_with_its_best_round() {
    let (data, valid) = (labelled(|x| x), labelled(|x| 9 - x));
    let outcome =
        Training::new(&Params::new(), 9).validate_on("noisy", &valid).early_stopping(2).run(&data);
    let trained = outcome.unwrap();
    check(Report::new(&trained.model).history(&trained.history), &["noisy: ", "best round: 0"]);
}

#[test]
fn extreme_values_and_single_classes_are_drawn() {
    let odd =
        [f32::INFINITY, f32::NEG_INFINITY, f32::NAN, f32::MAX, f32::MIN, 1e-45, 0.0, 1.0, 2.0, 3.0];
    let features =
        Array2::from_shape_fn((40, 3), |(row, column)| [odd[row % 10], 7.0, f32::NAN][column]);
    let data = Dataset::new(features).unwrap().with_labels((0..40).map(|row| row % 2)).unwrap();
    let model = train("objective=binary:logistic min_child_weight=0", &data, 3);
    check(Report::new(&model).data(&data), &["−∞", "missing"]);
    check(Report::new(&model).data(&data.to_binned(256, 1).unwrap()), &["Dependence"]);
    let lone = Dataset::new(Array2::from_elem((1, 3), f32::NAN)).unwrap().with_labels([1]).unwrap();
    check(Report::new(&model).data(&lone), &["no curve", "undefined"]);

    let flat = labelled(|_| 5);
    check(Report::new(&train("", &flat, 2)).data(&flat), &["tree of 1 leaf"]);
    let curve = [f64::NAN, f64::MAX, f64::MIN, f64::INFINITY];
    check(
        Report::new(&model).curve("", "own", usize::MAX - 2, curve).curve("", "auc", 0, [f64::NAN]),
        &["own by"],
    );
    let error = Report::new(&model).data(&lone.with_weights([0]).unwrap()).to_html().unwrap_err();
    assert!(error.to_string().contains("no rows with weight"));
}

#[test]
fn names_stay_text_wherever_they_come_from() {
    let long = "long".repeat(2000);
    for odd in ["<script>alert(1)</script>", "\"><img src=x>", "x<1 & größe", "\u{202e}\0\n", &long]
    {
        let name = |role: &str| format!("{role}{odd}");
        let kinds = Categories::Named((0..10).map(|idx| name(&format!("k{idx}"))).collect());
        let data = rows(40)
            .with_feature_names([name("f"), name("g")])
            .unwrap()
            .with_categories(0, kinds)
            .unwrap();
        let classes = (0..40).map(|row| name(["a", "b", "c"][row % 10 / 4]));
        let data = data.with_text_labels(classes).unwrap().with_label_name(name("y"));
        let model = train("", &data, 1);
        let report = Report::new(&model).data(&data).curve(&name("set"), &name("metric"), 0, [1.0]);
        let page = check(if odd == long { report } else { report.title(odd) }, &["Dependence"]);
        assert!(!page.contains(odd) && page.len() < 100_000);
    }
}

#[test]
fn a_million_columns_make_a_small_page() {
    let indices: Vec<u32> = (0..40).map(|row| 999_999 - row % 4).collect();
    let matrix =
        SparseMatrix::new(1_000_000, Vec::from_iter(0..=40), indices, vec![1.0; 40]).unwrap();
    let wide = Dataset::new(matrix).unwrap().with_labels((0..40).map(|row| row % 4)).unwrap();
    check(Report::new(&train("", &wide, 2)).data(&wide), &["feature 99999", "0 for 999,99"]);
}

#[test]
fn hundreds_of_classes_make_a_small_page() {
    let many = rows(50).with_labels((0..500).step_by(10)).unwrap();
    let model =
        train("objective=multi:softprob num_class=500 max_depth=1 min_child_weight=0", &many, 1);
    check(Report::new(&model).data(&many), &["(490 more)", "494 more"]);
}

#[test]
fn the_page_says_when_it_draws_a_sample() {
    let data = rows(2500).with_labels((0..2500).map(|row| row % 10)).unwrap();
    let expected = ["a random 1,000 of the 2,500 rows", "a random 2,000 of the 2,500 rows"];
    check(Report::new(&train("max_depth=2", &data, 1)).data(&data), &expected);
}

/// A third party's booster that exposes no structure.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Sealed {}

/// The sealed booster has no parameters.
#[derive(ParamSet)]
struct SealedParams {}

hedgerow_core::register_booster!("sealed", Sealed, SealedParams);

impl Booster for Sealed {
    fn n_rounds(&self) -> usize {
        2
    }

    fn add_margins(
        &self,
        _: &AlignedFeatures<'_>,
        rounds: Range<usize>,
        mut margins: ArrayViewMut2<'_, f32>,
    ) -> Result<()> {
        margins += rounds.len() as f32;
        Ok(())
    }

    fn keep_rounds(&mut self, _: &[usize]) -> Result<()> {
        Err(Error::model("it is sealed"))
    }

    fn check(&self, _: Shape) -> Result<()> {
        Ok(())
    }

    fn trainer(&self, _: &ParamReader, _: Shape) -> Result<Box<dyn BoosterTrainer>> {
        Err(Error::model("it is sealed"))
    }
}

#[test]
fn an_opaque_booster_still_gets_its_scores() {
    let data = labelled(|x| x);
    let objective = train("", &data, 0).objective().clone_box();
    let model: Model =
        assemble(Schema::numeric(2), objective, Start::Intercept(vec![0.0]), Box::new(Sealed {}))
            .unwrap();
    check(Report::new(&model).data(&data), &["rmse by round", "Residuals", "no SHAP values"]);
    check(Report::new(&model), &["does not show"]);
}
