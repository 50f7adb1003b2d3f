//! The numbers of an analysis, on cases that can be checked by hand.

use hedgerow::ndarray::{Array2, Axis, array};
use hedgerow::{Categories, Dataset, Model, Output, PredictOptions, Warnings};

use super::{labelled, rows, train};
use crate::Report;
use crate::analysis::shap::Values;
use crate::analysis::tree::{Condition, NodeKind};
use crate::analysis::{Analysis, Evaluation};

/// Parameters with which one round fits the training rows exactly.
const EXACT: &str = "eta=1 lambda=0 min_child_weight=0 max_depth=8";

fn analyse(model: &Model, data: &Dataset<'_>) -> Analysis {
    Report::new(model).data(data).warnings(Warnings::silent()).analyse().unwrap()
}

fn column(values: &[f32]) -> Dataset<'static> {
    Dataset::new(Array2::from_shape_fn((values.len(), 1), |(row, _)| values[row])).unwrap()
}

#[test]
fn confusion_goes_by_class_name_and_by_weight() {
    let data = column(&[0.0, 1.0, 2.0]).with_text_labels(["ash", "oak", "yew"]).unwrap();
    let model = train(EXACT, &data, 2);
    // With no ash, this data numbers its classes differently.
    let test =
        column(&[0.0, 1.0, 2.0, 1.0]).with_text_labels(["oak", "oak", "yew", "yew"]).unwrap();
    let analysis = analyse(&model, &test.with_weights([2, 3, 5, 7]).unwrap());
    let Some(Evaluation::Classes(classes)) = analysis.evaluation else {
        panic!("it is a classifier")
    };
    assert_eq!(classes.confusion.weights, [[0.0; 3], [2.0, 3.0, 0.0], [0.0, 7.0, 5.0]]);
    assert!(classes.curves[0].roc.is_none());
}

#[test]
fn the_area_under_the_drawn_curve_is_the_auc_metric() {
    let data = rows(200).with_labels((0..200).map(|row| row % 10 + row % 7 > 7)).unwrap();
    let data = data.with_weights((0..200).map(|row| row % 4)).unwrap();
    let analysis = analyse(&train("objective=binary:logitraw max_depth=2", &data, 3), &data);
    let Some(Evaluation::Classes(classes)) = analysis.evaluation else {
        panic!("it is a classifier")
    };
    let (_, auc) = analysis.summary.scores.iter().find(|(name, _)| name == "auc").unwrap();
    let points = &classes.curves[0].roc.as_ref().unwrap().points;
    let area: f64 =
        points.windows(2).map(|p| (p[1][0] - p[0][0]) * p[0][1].midpoint(p[1][1])).sum();
    assert!((0.6..0.99).contains(auc) && (area - auc).abs() < 1e-12, "{area} {auc}");
}

#[test]
fn carried_margins_score_as_the_first_rounds_do() {
    let data =
        labelled(|x| x * x).with_base_margin(Array2::from_elem((40, 1), 3.0).view()).unwrap();
    let model = train("eta=0.02 max_depth=1", &data, 230);
    let learning = analyse(&model, &data).learning;
    let points = &learning.metrics[0].curves[0].points;
    assert_eq!((points.len(), points[77][0]), (78, 229.0));
    for &[round, value] in points {
        let options = PredictOptions::new().rounds(0..round as usize + 1);
        assert_eq!(model.evaluate(&data, &[], &options).unwrap()[0].1, value);
    }
}

#[test]
fn a_curve_keeps_a_rounds_last_value_and_its_best_point() {
    let model = train("", &labelled(|x| x), 1);
    let long = (0..5000).map(|round| if round == 1234 { 0.9 } else { 0.6 });
    let report = Report::new(&model).curve("a", "rmse", 3, [4.0, 1.0, f64::NAN]).curve(
        "a",
        "rmse",
        4,
        [5.0],
    );
    let metrics = report.curve("b", "auc", 0, long).analyse().unwrap().learning.metrics;
    assert_eq!(metrics[0].curves[0].points[..2], [[3.0, 4.0], [4.0, 5.0]]);
    assert_eq!(metrics[0].curves[0].best, Some([3.0, 4.0]));
    let thinned = &metrics[1].curves[0].points;
    assert!(thinned.len() < 500 && thinned.contains(&[1234.0, 0.9]));
}

#[test]
fn shap_values_are_those_of_the_data_itself() {
    let table = |columns: [usize; 2], kinds: [&str; 2], codes: [f32; 2]| {
        let features =
            array![[codes[0], 1.0], [codes[1], 1.0], [f32::NAN, 0.0], [codes[1], f32::NAN]];
        let data = Dataset::new(features.select(Axis(1), &columns)).unwrap();
        let data = data.with_feature_names(columns.map(|idx| ["soil", "age"][idx])).unwrap();
        let data =
            data.with_categories(columns[0], Categories::Named(kinds.map(String::from).to_vec()));
        data.unwrap().with_labels([0, 8, 1, 30]).unwrap().with_weights([1, 1, 1, 5]).unwrap()
    };
    let model = train(EXACT, &table([0, 1], ["clay", "loam"], [0.0, 1.0]), 1);
    let shuffled = table([1, 0], ["loam", "clay"], [1.0, 0.0]);
    let expected =
        model.predict_with(&shuffled, &PredictOptions::new().output(Output::Contributions));
    let expected = expected.unwrap().mapv(f64::from);

    let shap = analyse(&model, &shuffled).shap.unwrap().unwrap();
    for (feature_idx, name) in ["soil", "age"].into_iter().enumerate() {
        let effect = shap.features.iter().find(|effect| effect.name == name).unwrap();
        assert_eq!(effect.shap[0], expected.column(feature_idx).to_vec());
        let (_, size) = shap.sizes.bars.iter().find(|bar| bar.0 == name).unwrap();
        let weighted = expected.column(feature_idx).abs() * array![1.0, 1.0, 1.0, 5.0];
        assert_eq!(size, &[weighted.sum() / 8.0]);
        if let Values::Categories { names, rows } = &effect.values {
            assert_eq!(
                (names.join(" "), &rows[..]),
                ("clay loam".into(), &[Some(0), Some(1), None, Some(1)][..])
            );
        }
    }
}

#[test]
fn the_drawn_tree_sends_rows_where_the_model_does() {
    let data = || column(&[0.0, 1.0, f32::NAN]).with_labels([0, 6, 6]).unwrap();
    for data in [data(), data().with_categories(0, Categories::Codes).unwrap()] {
        let model = train(&format!("{EXACT} base_score=0"), &data, 1);
        let root = analyse(&model, &data).tree.unwrap().root;
        let NodeKind::Split { condition, children, missing_is_yes, .. } = root.kind else {
            panic!("it split")
        };
        let leaf = |is_yes: bool| match &children[usize::from(!is_yes)].kind {
            NodeKind::Leaf(values) => values[0],
            _ => panic!("one split is enough"),
        };
        let passes = |value: f32| match &condition {
            Condition::Below(threshold) => value < threshold.parse().unwrap(),
            Condition::OneOf { names, .. } => *names == value.to_string(),
        };
        assert_eq!([passes(0.0), passes(1.0), missing_is_yes].map(leaf), [0.0, 6.0, 6.0]);
    }
}

#[test]
fn relevance_is_a_weighted_mean_over_queries() {
    let model = train(
        &format!("{EXACT} objective=rank:pairwise"),
        &column(&[0.0, 1.0]).with_labels([0, 1]).unwrap(),
        1,
    );
    let test = column(&[0.0, 1.0, 0.0, 1.0]).with_labels([0, 2, 1, 0]).unwrap();
    let test = test.with_group_sizes([2, 2]).unwrap().with_group_weights([3, 1]).unwrap();
    let Some(Evaluation::Ranking(ranking)) = analyse(&model, &test).evaluation else {
        panic!("it ranks")
    };
    assert_eq!((ranking.relevance, ranking.ideal_relevance), (vec![1.5, 0.25], vec![1.75, 0.0]));
    assert_eq!(ranking.ndcg[0], 0.75);
}

#[test]
fn high_risk_means_sooner_whichever_way_the_model_counts() {
    let times = || (0..40).map(|row| if row % 10 < 5 { 2.0 } else { 20.0 });
    let data = rows(40).with_time_bounds(times(), times()).unwrap();
    for objective in ["survival:cox", "survival:aft"] {
        let model = train(
            &format!("objective={objective} max_depth=1 interaction_constraints=[[0]]"),
            &data,
            1,
        );
        let Some(Evaluation::Survival(survival)) = analyse(&model, &data).evaluation else {
            panic!("it has times")
        };
        let [low, high] = &survival.groups[..] else { panic!("a stump has two risks") };
        assert_eq!(low.observed[..3], [[0.0, 1.0], [20.0, 1.0], [20.0, 0.0]]);
        assert_eq!(high.observed[..3], [[0.0, 1.0], [2.0, 1.0], [2.0, 0.0]]);
        assert!(low.predicted[30][1] > high.predicted[30][1], "{objective}");
    }
}

#[test]
fn intervals_and_quantiles_report_what_they_cover() {
    let (data, test) = (labelled(|x| x), labelled(|x| x + x / 7 * 50));
    let mut model = train("", &data, 2);
    model.calibrate_intervals(&data, 0.95, &PredictOptions::new()).unwrap();
    let analysis = analyse(&model, &test);
    let Some(Evaluation::Regression(regression)) = analysis.evaluation else {
        panic!("it regresses")
    };
    assert_eq!(regression.intervals.unwrap().coverage, 0.7);
    assert!(analysis.summary.scores.contains(&("coverage".to_owned(), 0.7)));

    let model = train("objective=reg:quantileerror quantile_alpha=[0.2,0.5,0.9]", &data, 0);
    let analysis = analyse(&model, &data);
    let Some(Evaluation::Regression(regression)) = analysis.evaluation else {
        panic!("it regresses")
    };
    assert_eq!(analysis.outputs.names, ["level 0.2", "level 0.5", "level 0.9"]);
    assert_eq!(regression.levels.unwrap().shares_below, [0.2, 0.5, 0.9]);
}
