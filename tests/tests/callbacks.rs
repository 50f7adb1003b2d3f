//! The caller's code in the training loop: callbacks that reach the running model, and objectives
//! and metrics that are closures.

use hedgerow::ndarray::Array2;
use hedgerow::plugin::math::MinMax;
use hedgerow::{
    Callback, Direction, Event, Flow, Folds, Output, Predictions, Result, Score, Training,
    TrainingState,
};

use crate::support::{Table, assert_refused, params, train};

const REGRESSION: &str = "reg:squarederror";

fn squared_error(margins: Predictions<'_>) -> Result<[Array2<f32>; 2]> {
    let residuals = margins.values - margins.data.targets().labels().view();
    let ones = residuals.mapv(|_| 1.0);
    Ok([residuals, ones])
}

fn largest_error(predictions: Predictions<'_>) -> Result<Vec<Score>> {
    let errors = predictions.values - predictions.data.targets().labels().view();
    let value = errors.fold(0.0, |largest, error| error.abs().larger(largest)).into();
    Ok(vec![Score { metric: "largest".to_owned(), direction: Direction::Minimize, value }])
}

#[test]
fn closures_train_stop_early_and_resume_as_plugins_do() {
    let [data, valid] = [1, 2].map(|seed| Table::mixed(200, seed).dense(REGRESSION));
    let job = |n_rounds| {
        Training::new(&params("eta=0.8"), n_rounds)
            .objective_fn(squared_error)
            .metric_fn(Output::Value, largest_error)
            .validate_on("valid", &valid)
            .early_stopping(3)
    };
    let unbroken = job(100).run(&data).unwrap();
    let (scores, best) =
        (unbroken.history.values("valid", "largest").unwrap(), unbroken.best.unwrap());
    assert_eq!((scores.len(), scores[best.round]), (best.round + 4, best.score));
    let expected = train("eta=0.8", &data, best.round + 1);
    assert_eq!(unbroken.model.predict(&valid).unwrap(), expected.predict(&valid).unwrap());

    let folder = tempfile::tempdir().unwrap();
    job(best.round + 2).checkpoints(folder.path()).run(&data).unwrap();
    let resumed = job(100).checkpoints(folder.path()).run(&data).unwrap();
    assert_eq!(resumed.history, unbroken.history);
    assert!(resumed.model.to_bytes().unwrap() == unbroken.model.to_bytes().unwrap());

    let plain =
        Training::new(&params("eta=0.8"), 100).validate_on("valid", &valid).early_stopping(3);
    assert_refused(plain.checkpoints(folder.path()).run(&data), &["custom_metric=a function"]);
}

#[test]
fn a_callback_sees_each_event_and_the_model_of_each_fold() {
    struct Record<'a>(&'a mut Vec<(Event, Vec<usize>)>);

    impl Callback for Record<'_> {
        fn on_event(&mut self, event: Event, state: &TrainingState<'_>) -> Result<Flow> {
            let rounds = state.models().iter().map(|model| Ok(model.model()?.n_rounds()));
            self.0.push((event, rounds.collect::<Result<_>>()?));
            let stops = event == Event::BeforeRound && state.n_rounds() == 1;
            Ok(if stops { Flow::Stop } else { Flow::Continue })
        }
    }

    let (data, mut seen) = (Table::mixed(100, 1).dense(REGRESSION), Vec::new());
    let training = Training::new(&params(""), 5).callback(Record(&mut seen));
    assert_eq!(training.cross_validate(&data, Folds::new(2)).unwrap().history.rounds(), 0..1);
    let expected = [
        (Event::Start, 0),
        (Event::BeforeRound, 0),
        (Event::AfterRound, 1),
        (Event::BeforeRound, 1),
    ];
    assert_eq!(seen, expected.map(|(event, n_rounds)| (event, vec![n_rounds; 2])));
}

#[test]
fn a_callback_that_trains_a_round_is_refused() {
    struct Step;

    impl Callback for Step {
        fn on_event(&mut self, _: Event, state: &TrainingState<'_>) -> Result<Flow> {
            state.models()[0].step().map(|()| Flow::Continue)
        }
    }

    let data = Table::mixed(100, 1).dense(REGRESSION);
    let training = Training::new(&params(""), 5).callback(Step);
    assert_refused(training.run(&data), &["only the job"]);
}

#[test]
fn separate_folds_are_those_of_cross_validation() {
    let (data, folds) = (Table::mixed(120, 1).dense("binary:logistic"), Folds::new(3).repeats(2));
    let job = || Training::new(&params("objective=binary:logistic seed=5 subsample=0.8"), 4);
    let (together, training) = (job().cross_validate(&data, folds).unwrap(), job());
    let separate: Vec<_> = training.separate_folds(&data, folds).unwrap().collect();
    assert_eq!(separate.len(), 6);
    for (own, expected) in separate.into_iter().zip(together.folds) {
        let (training, rows) = own.unwrap();
        assert_eq!(rows.rows, expected.rows);
        let model = training.run(&rows.kept).unwrap().model;
        assert!(model.to_bytes().unwrap() == expected.trained.model.to_bytes().unwrap());
    }
}

#[test]
fn a_refused_change_leaves_a_stepper_as_it_was() {
    let data = Table::mixed(100, 1).dense(REGRESSION);
    let stepper = Training::new(&params(""), 0).step_by_step(&data).unwrap();
    stepper.step().unwrap();
    for pairs in ["eta=0.9 tree_method=exact", "eta=0.9 max_depth=-1", "eta=0.9 eval_metric=mae"] {
        assert!(stepper.change_params(&params(pairs)).is_err(), "{pairs}");
    }
    stepper.step().unwrap();
    assert!(
        stepper.model().unwrap().to_bytes().unwrap() == train("", &data, 2).to_bytes().unwrap()
    );
}
