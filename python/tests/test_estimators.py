"""The estimators among scikit-learn's tools, and what they do beyond XGBoost's."""

import json
import pickle
from functools import partial

import numpy as np
import optuna
import pandas as pd
import pytest
import scipy.sparse
from optuna_integration import XGBoostPruningCallback
from sklearn.calibration import CalibratedClassifierCV
from sklearn.impute import SimpleImputer
from sklearn.metrics import average_precision_score, mean_absolute_error, roc_auc_score
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import hedgerow

WEIGHTS_AS_ROWS = [
    f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")
]
SAMPLED = dict.fromkeys(WEIGHTS_AS_ROWS, "A row is drawn whole, as in scikit-learn's own forests.")
BY_QUERY = dict.fromkeys(
    [*WEIGHTS_AS_ROWS, "check_sample_weights_not_overwritten"], "A weight is a whole query's."
)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("name", "excused"),
    [
        ("Regressor", {}),
        ("Classifier", {}),
        ("SurvivalRegressor", {}),
        ("XGBRFRegressor", SAMPLED),
        ("XGBRFClassifier", SAMPLED),
        ("Ranker", BY_QUERY),
    ],
)
def test_scikit_learns_checks_pass(name, excused):
    estimator = getattr(hedgerow, name)(n_estimators=10)
    results = check_estimator(estimator, expected_failed_checks=excused, on_fail=None)
    assert len(results) > 40
    assert {
        one["check_name"]: one["exception"] for one in results if one["status"] == "failed"
    } == {}


@pytest.fixture
def labelled(trees):
    frame, height = trees
    return frame, np.where(height + 9 * frame["age"] > 15, "tall", "short")


def test_text_labels_and_columns_work_in_scikit_learns_tools(labelled):
    frame, y = labelled
    search = GridSearchCV(hedgerow.Classifier(n_estimators=9), {"max_depth": [1, 3]}, n_jobs=2)
    calibrated = CalibratedClassifierCV(hedgerow.Classifier(n_estimators=9), cv=3)
    piped = make_pipeline(SimpleImputer(strategy="most_frequent"), hedgerow.Classifier())
    for model in (search, calibrated, piped):
        assert model.fit(frame, y).score(frame, y) > 0.95
        assert model.classes_.tolist() == ["short", "tall"]
    assert search.best_estimator_.predict({"age": 0.9, "kind": "ash"}).tolist() == ["tall"]


@pytest.mark.parametrize("classes", [["oak", "ash", "yew"], [7, -2, 30], [True, False, True]])
def test_any_classes_survive_a_file(x, y, tmp_path, classes):
    labels = np.array(classes)[np.digitize(y, [15, 30])]
    model = hedgerow.Classifier(n_estimators=20).fit(
        x, labels, eval_set=[(x[:2], labels[:2])], verbose=False
    )
    model.save_model(tmp_path / "m.json")
    (loaded := hedgerow.Classifier()).load_model(tmp_path / "m.json")
    np.testing.assert_array_equal(loaded.predict(x), labels, strict=True)
    with pytest.raises(TypeError, match="classifier's"):
        hedgerow.Regressor().load_model(tmp_path / "m.json")
    with pytest.raises(ValueError, match="not in the training labels"):
        model.fit(x, np.arange(300) % 2, eval_set=[(x[:1], [5])])


def test_optuna_prunes_through_its_callback_for_xgboost(x, y):
    def objective(trial):
        pruning = XGBoostPruningCallback(trial, "validation_0-rmse")
        rate = trial.suggest_categorical("rate", [0.5, 0.001])
        model = hedgerow.Regressor(n_estimators=20, learning_rate=rate, callbacks=[pruning])
        model.fit(x[:200], y[:200], eval_set=[(x[200:], y[200:])], verbose=False)
        return model.evals_result()["validation_0"]["rmse"][-1]

    study = optuna.create_study(pruner=optuna.pruners.MedianPruner(n_startup_trials=1))
    for rate in (0.5, 0.001):
        study.enqueue_trial({"rate": rate})
    study.optimize(objective, n_trials=2)
    assert [trial.state.name for trial in study.trials] == ["COMPLETE", "PRUNED"]
    assert [len(trial.intermediate_values) for trial in study.trials] == [20, 1]


def test_queries_pass_through_a_splitter_as_a_column(x, y):
    frame = pd.DataFrame(x, columns=list("abcd")).assign(qid=np.arange(300) // 10)
    scores = cross_val_score(
        hedgerow.Ranker(n_estimators=20), frame, y // 20, groups=frame["qid"], cv=GroupKFold(3)
    )
    assert scores.min() > 0.9


@pytest.mark.parametrize("objective", ["survival:aft", "survival:cox"])
def test_survival_curves_come_from_any_form_of_times(x, objective):
    random = np.random.default_rng(0)
    time, event = np.exp(x[:, 0] / 2 + random.normal(0, 0.3, 300)), random.random(300) < 0.8
    forms = [
        np.rec.fromarrays([event, time]),
        pd.DataFrame({"days": time, "died": event}),
        np.c_[time, np.where(event, time, np.inf)],
        np.where(event, time, -time),
    ]

    def fit(y):
        model = hedgerow.SurvivalRegressor(
            objective=objective, max_depth=2, early_stopping_rounds=3
        )
        return model.fit(x[:200], y[:200], eval_set=[(x[200:], y[200:])], verbose=False)

    model, *others = map(fit, forms)
    curves = pickle.loads(pickle.dumps(model)).predict_survival_function(x)
    assert curves.shape == (300, 200)
    assert (np.diff(curves) <= 0).all()
    for other in others:
        np.testing.assert_array_equal(other.predict_survival_function(x), curves)
    assert model.score(x[200:], forms[0][200:]) > 0.85
    early, late = model.predict_survival_function([[0, 4, 4, 4], [7, 4, 4, 4]], [6])
    assert early < 0.2 < 0.8 < late


PAIR = pd.DataFrame(np.random.default_rng(0).random((300, 2)), columns=["a", "b"])


def named(name, function):
    def metric(labels, predictions):
        return function(labels, predictions)

    metric.__name__ = name
    return metric


def stopped_early(metric, **more):
    """The best score that early stopping chose, and the scores of all the rounds."""
    y = (PAIR.a + PAIR.b > 1) * 1
    model = hedgerow.XGBClassifier(max_depth=1, early_stopping_rounds=5, eval_metric=metric, **more)
    model.fit(PAIR[:200], y[:200], eval_set=[(PAIR[200:], y[200:])], verbose=False)
    *_, scores = model.evals_result_["validation_0"].values()
    assert min(scores) < max(scores)
    return model.best_score, scores


@pytest.mark.parametrize(
    ("metric", "more", "best_of"),
    [
        (roc_auc_score, {}, max),
        (partial(average_precision_score, pos_label=1), {}, max),
        (named("Accuracy", roc_auc_score), {}, max),
        (named("ndcg@5", roc_auc_score), {}, max),
        (named("lift", roc_auc_score), {"maximize": True}, max),
        (mean_absolute_error, {}, min),
        (named("prediction_error", mean_absolute_error), {}, min),
        (named("brier_score", mean_absolute_error), {}, min),
        (named("risk_score", mean_absolute_error), {"maximize": False}, min),
    ],
)
def test_early_stopping_goes_by_a_functions_whole_name_or_by_maximize(metric, more, best_of):
    best, scores = stopped_early(metric, **more)
    assert best == best_of(scores)


def test_a_name_that_only_xgboost_would_maximize_is_pointed_out():
    with pytest.warns(UserWarning, match='lower "premium_gap" to be better.*maximize=True'):
        best, scores = stopped_early(named("premium_gap", mean_absolute_error))
    assert best == min(scores)


@pytest.mark.parametrize("has_offset", [False, True])
def test_coefficients_and_intercepts_rebuild_the_margins(has_offset):
    x = PAIR.to_numpy()
    y = x @ [[1, 2], [-3, 4]] + [30, -8]
    offset = np.ones_like(y) if has_offset else None
    model = hedgerow.XGBRegressor(booster="gblinear", n_estimators=5).fit(x, y, base_margin=offset)
    margins = x @ model.coef_.T + model.intercept_ + has_offset
    np.testing.assert_allclose(model.predict(x, base_margin=offset), margins, atol=1e-4)
    model = hedgerow.XGBClassifier(booster="gblinear", n_estimators=5).fit(x, PAIR.a > 0.9)
    margins = x @ model.coef_ + model.intercept_
    np.testing.assert_allclose(model.predict(x, output_margin=True), margins, atol=1e-4)


@pytest.mark.parametrize(
    "features", [PAIR.rename(columns={"b": 0}), scipy.sparse.csr_matrix(PAIR).todense()]
)
@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_mixed_column_names_and_numpy_matrices_are_ordinary_tables(features):
    expected = hedgerow.XGBRegressor(n_estimators=2).fit(PAIR, PAIR.a).predict(PAIR)
    model = hedgerow.XGBRegressor(n_estimators=2).fit(features, PAIR.a)
    np.testing.assert_array_equal(model.predict(features), expected)


@pytest.mark.parametrize("classes", [[3, 7], [False, True]])
def test_numbers_in_a_series_of_objects_are_classes(classes):
    y = pd.Series([classes[int(one > 0.5)] for one in PAIR.a], dtype=object)
    model = hedgerow.XGBClassifier(n_estimators=2).fit(PAIR, y)
    assert model.predict(PAIR).tolist() == y.tolist()
    assert model.classes_.dtype == np.array(classes).dtype


def test_no_rows_give_no_predictions():
    x = PAIR.to_numpy()
    assert hedgerow.XGBRegressor(n_estimators=2).fit(x, PAIR.a).predict(x[:0]).shape == (0,)
    model = hedgerow.XGBClassifier(n_estimators=2).fit(x, PAIR.a > 0.5)
    assert (model.predict(x[:0]).shape, model.predict_proba(x[:0]).shape) == ((0,), (0, 2))


def test_n_jobs_reaches_a_fitted_model():
    model = hedgerow.XGBRegressor(n_estimators=2, n_jobs=2).fit(PAIR, PAIR.a).set_params(n_jobs=1)
    config = json.loads(model.get_booster().save_config())
    assert config["learner"]["generic_param"]["nthread"] == "1"


def test_cv_gives_a_splitter_the_queries_as_groups():
    data = hedgerow.DMatrix(PAIR, (PAIR.a * 3).astype(int), qid=np.arange(300) // 10)
    sizes = []

    def record(train, test, params):
        sizes.extend(np.diff(test.get_uint_info("group_ptr")))
        return train, test, params

    hedgerow.cv({"objective": "rank:ndcg"}, data, 2, folds=GroupKFold(4), fpreproc=record)
    assert sizes == [10] * 30


@pytest.mark.parametrize("more", [{"booster": "gblinear"}, {"booster": "dart", "rate_drop": 0.3}])
def test_predictions_have_the_best_score_though_later_rounds_change_earlier_ones(more):
    x, y = np.random.default_rng(0).normal(size=(2, 60, 25)).astype(np.float32)
    y = y[:, 0] + x[:, 0]
    model = hedgerow.XGBRegressor(early_stopping_rounds=8, learning_rate=0.3, **more)
    model.fit(x[:30], y[:30], eval_set=[(x[30:], y[30:])], verbose=False)
    assert len(model.evals_result_["validation_0"]["rmse"]) == model.best_iteration + 9
    rmse = np.sqrt(np.mean((model.predict(x[30:]) - y[30:]) ** 2))
    assert rmse == pytest.approx(model.best_score, rel=1e-5)


def test_coef_has_a_place_for_every_column_of_wide_sparse_rows():
    x = scipy.sparse.csr_matrix((np.ones(3), [7, 4999, 7], [0, 1, 2, 3, 3]), (4, 5000))
    model = hedgerow.XGBRegressor(booster="gblinear", n_estimators=5).fit(x, [1, 5, 1, 0])
    assert np.flatnonzero(model.coef_).tolist() == [7, 4999]
    assert np.allclose(x @ model.coef_ + model.intercept_, model.predict(x), atol=1e-5)
