"""The usual examples of packages that are built on XGBoost. It knows nothing of hedgerow.

`programs.py NAME FILE` runs one, and pickles its numbers. Features have few distinct values and
nothing is sampled, so that both libraries grow the same trees.
"""

import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import xgboost as xgb

RANDOM = np.random.default_rng(0)
X = RANDOM.integers(0, 12, (600, 4)).astype(np.float32)
Y = (X[:, 0] * X[:, 1] / 9 + X[:, 2] + RANDOM.normal(size=600)).astype(np.float32)
BINARY, CLASSES = (np.median(Y) < Y).astype(int), np.digitize(Y, [6, 11])
FRAME = pd.DataFrame(X, columns=list("abcd"))
PARAMS = {"max_depth": 3, "min_child_weight": 8}
SETTINGS = PARAMS | {"n_estimators": 6}


def estimators(x):
    yield xgb.XGBRegressor(**SETTINGS).fit(x, Y)
    yield xgb.XGBClassifier(**SETTINGS).fit(x, BINARY)
    yield xgb.XGBClassifier(**SETTINGS).fit(x, CLASSES)


def booster(x):
    return xgb.train(PARAMS, xgb.DMatrix(x, Y), 6)


def run_shap():
    import shap

    for model in (*estimators(FRAME), booster(FRAME)):
        for explanation in (
            shap.TreeExplainer(model)(FRAME[:20]),
            shap.Explainer(model, FRAME[:50])(FRAME[:20]),
        ):
            yield from (explanation.values, explanation.base_values)
        yield shap.TreeExplainer(model).shap_interaction_values(FRAME[:5])


def run_mlflow():
    import mlflow

    mlflow.set_tracking_uri("sqlite:///mlflow.db")
    client = mlflow.MlflowClient()

    def logged(metric):
        run = mlflow.last_active_run()
        history = client.get_metric_history(run.info.run_id, metric)
        model = mlflow.pyfunc.load_model(f"models:/{mlflow.last_logged_model().model_id}")
        assert len(history) >= 6
        return (
            float(run.data.params["num_boost_round"]),
            sorted(one.value for one in history),
            model.predict(FRAME[:20]),
        )

    mlflow.xgboost.autolog()
    data = xgb.DMatrix(FRAME, Y)
    xgb.train(PARAMS, data, 6, evals=[(data, "train")], verbose_eval=False)
    yield from logged("train-rmse")
    model = xgb.XGBClassifier(**SETTINGS).fit(
        FRAME, BINARY, eval_set=[(FRAME, BINARY)], verbose=False
    )
    yield from logged("validation_0-logloss")
    mlflow.xgboost.autolog(disable=True)
    with mlflow.start_run():
        uri = mlflow.xgboost.log_model(model, name="by_hand", pip_requirements=[]).model_uri
    yield mlflow.xgboost.load_model(uri).predict_proba(FRAME[:20])


def run_flaml():
    from flaml import AutoML

    whole = {
        name: {"domain": 1.0} for name in ("subsample", "colsample_bylevel", "colsample_bytree")
    }
    search = {
        "estimator_list": ["xgboost"],
        "custom_hp": {"xgboost": whole},
        "max_iter": 5,
        "time_budget": -1,
        "seed": 1,
        "verbose": 0,
    }
    for task, labels in (("regression", Y), ("classification", BINARY)):
        automl = AutoML()
        automl.fit(FRAME, labels, task=task, eval_method="holdout", **search)
        yield from (automl.best_loss, automl.best_config["max_leaves"], automl.predict(FRAME[:20]))


def run_optuna():
    import optuna
    from optuna_integration import XGBoostPruningCallback

    train, test = xgb.DMatrix(X[:400], Y[:400]), xgb.DMatrix(X[400:], Y[400:])

    def objective(trial):
        params, pruning = (
            PARAMS | {"eta": trial.suggest_float("eta", 0.01, 0.6)},
            XGBoostPruningCallback(trial, "test-rmse"),
        )
        if trial.number % 2:
            return xgb.cv(params, train, 6, callbacks=[pruning])["test-rmse-mean"].iloc[-1]
        model = xgb.train(
            params, train, 6, evals=[(test, "test")], callbacks=[pruning], verbose_eval=False
        )
        return float(model.eval(test).split(":")[1])

    study = optuna.create_study(
        sampler=optuna.samplers.RandomSampler(0), pruner=optuna.pruners.MedianPruner(2)
    )
    study.optimize(objective, 10)
    is_pruned = [trial.state == optuna.trial.TrialState.PRUNED for trial in study.trials]
    assert 0 < sum(is_pruned) < 10
    yield from (is_pruned, [trial.value for trial in study.trials])


def run_treelite():
    import treelite

    for model in (*(one.get_booster() for one in estimators(X)), booster(X)):
        predictions = treelite.gtil.predict(treelite.frontend.from_xgboost(model), X[:20]).squeeze()
        np.testing.assert_allclose(predictions, model.inplace_predict(X[:20]), 1e-5)
        yield predictions


def run_onnxmltools():
    import onnxmltools
    import onnxruntime
    from onnxmltools.convert.common.data_types import FloatTensorType

    for model in (*estimators(X), booster(X)):
        graph = onnxmltools.convert_xgboost(
            model, initial_types=[("x", FloatTensorType([None, 4]))]
        )
        yield from onnxruntime.InferenceSession(graph.SerializeToString()).run(None, {"x": X[:20]})


def run_skforecast():
    from skforecast.recursive import ForecasterRecursive

    days = pd.date_range("2020-01-01", periods=610)
    kinds = pd.Series(RANDOM.choice(["rain", "sun", "wind"], 610), days, "category")
    series = pd.Series(
        (X[:, 0] + kinds[:600].map({"rain": 0, "sun": 9, "wind": 3}).astype(int)),
        days[:600],
        name="y",
    )
    model = ForecasterRecursive(xgb.XGBRegressor(**SETTINGS), lags=3, categorical_features="auto")
    model.fit(series, exog=kinds[:600].to_frame("weather"))
    assert model.estimator.get_booster().feature_types[-1] == "c"
    yield model.predict(10, exog=kinds[600:].to_frame("weather")).to_numpy()


def run_dtreeviz():
    import dtreeviz

    for model, labels in (
        (booster(FRAME), Y),
        (xgb.XGBClassifier(**SETTINGS).fit(FRAME, BINARY), BINARY),
    ):
        tree = dtreeviz.model(
            model,
            FRAME,
            pd.Series(labels),
            tree_index=1,
            feature_names=list("abcd"),
            target_name="y",
        )
        shadow = tree.shadow_tree
        yield from (
            sorted(shadow.get_thresholds().items()),
            sorted(shadow.get_features().items()),
            *shadow.get_leaf_sample_counts(),
        )
        yield tree.view(fancy=False).dot.count("->")


if __name__ == "__main__":
    name, path = sys.argv[1:]
    results = [np.asarray(one, float) for one in globals()[f"run_{name}"]()]
    Path(path).write_bytes(pickle.dumps(("hedgerow" in xgb.build_info(), results)))
