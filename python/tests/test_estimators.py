"""The estimators among scikit-learn's tools, and what they do beyond XGBoost's."""

import pickle

import numpy as np
import optuna
import pandas as pd
import pytest
from optuna_integration import XGBoostPruningCallback
from sklearn.calibration import CalibratedClassifierCV
from sklearn.impute import SimpleImputer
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
