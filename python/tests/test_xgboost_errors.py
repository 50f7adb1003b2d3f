"""The same mistakes in both packages: each raises, with the phrase that programs match."""

import re

import numpy as np
import pandas as pd
import pytest
import xgboost

import hedgerow

X = np.random.default_rng(0).random((40, 2))
Y = (X[:, 0] > 0.5).astype(int)
FRAME = pd.DataFrame(X, columns=["a", "b"])


def train(xgb, data=X, **params):
    return xgb.train(params, xgb.DMatrix(data, Y), 2)


def stop_early(xgb, **settings):
    data, rule = xgb.DMatrix(X, Y), xgb.callback.EarlyStopping(rounds=1, **settings)
    xgb.train({}, data, evals=[(data, "train")], callbacks=[rule], verbose_eval=False)


def linear(xgb, **params):
    return xgb.XGBRegressor(booster="gblinear", n_estimators=2, **params).fit(X, Y)


MISTAKES = {
    "feature_names mismatch": lambda xgb: train(xgb, FRAME).predict(
        xgb.DMatrix(X, feature_names=["a", "c"])
    ),
    "data did not contain feature names": lambda xgb: train(xgb, FRAME).predict(xgb.DMatrix(X)),
    "the following fields are expected: a, b": lambda xgb: train(xgb, FRAME).eval(
        xgb.DMatrix(X, Y)
    ),
    "Feature shape mismatch": lambda xgb: train(xgb).inplace_predict(np.c_[X, X]),
    "Number of columns does not match": lambda xgb: train(xgb).predict(xgb.DMatrix(np.c_[X, X])),
    "feature_names must be unique": lambda xgb: xgb.DMatrix(X, feature_names=["a", "a"]),
    "Unknown objective function": lambda xgb: train(xgb, objective="reg:nothing"),
    "Unknown metric function": lambda xgb: train(xgb, eval_metric="nothing"),
    "Unknown gbm type": lambda xgb: train(xgb, booster="nothing"),
    "Unknown feature importance type": lambda xgb: train(xgb).get_score(importance_type="nothing"),
    "gblinear only has `weight`": lambda xgb: (
        linear(xgb, importance_type="gain").feature_importances_
    ),
    "`weight` defined for feature importance": lambda xgb: (
        linear(xgb).get_booster().get_score(importance_type="gain")
    ),
    "not defined for Booster type gblinear": lambda xgb: (
        linear(xgb).get_booster().trees_to_dataframe()
    ),
    "Coefficients are not defined": lambda xgb: xgb.XGBRegressor(n_estimators=1).fit(X, Y).coef_,
    "Inconsistent `max_bin`": lambda xgb: xgb.train({"max_bin": 8}, xgb.QuantileDMatrix(X, Y)),
    "Label contains NaN": lambda xgb: xgb.DMatrix(X, np.full(40, np.nan)),
    "infinity or a value too large": lambda xgb: xgb.DMatrix(X, np.full(40, np.inf)),
    "Must have at least 1 validation dataset": lambda xgb: xgb.train(
        {}, xgb.DMatrix(X, Y), early_stopping_rounds=1
    ),
    "No dataset named: test": lambda xgb: stop_early(xgb, data_name="test"),
    "No metric named: auc": lambda xgb: stop_early(xgb, metric_name="auc"),
    "min_delta must be greater or equal to 0": lambda xgb: stop_early(xgb, min_delta=-1),
    "Layer index out of range": lambda xgb: train(xgb)[5],
    "Only supports slicing through 1 dimension": lambda xgb: train(xgb)[0, ...],
    "One type of prediction at a time": lambda xgb: train(xgb).predict(
        xgb.DMatrix(X), pred_leaf=True, pred_contribs=True
    ),
    "Expecting data to be a DMatrix object": lambda xgb: train(xgb).predict(X),
    "Constrained features are not a subset": lambda xgb: train(
        xgb, FRAME, monotone_constraints={"c": 1}
    ),
    "is only defined when early stopping is used": lambda xgb: train(xgb).best_iteration,
    "need to call fit or load_model beforehand": lambda xgb: xgb.XGBRegressor().get_booster(),
    "No evaluation result": lambda xgb: linear(xgb).evals_result(),
    "Either one of `group` or `qid`": lambda xgb: xgb.DMatrix(X, group=[40], qid=Y * 0),
    "Please reshape the input data": lambda xgb: xgb.DMatrix(X[None]),
    "Not supported type for data": lambda xgb: xgb.DMatrix(object()),
    "Invalid type for the `evals`": lambda xgb: xgb.train({}, xgb.DMatrix(X, Y), evals=[(X, "x")]),
    "callback must be an instance of": lambda xgb: xgb.train(
        {}, xgb.DMatrix(X, Y), callbacks=[print]
    ),
    "Provide either the objective": lambda xgb: train(xgb).boost(
        xgb.DMatrix(X, Y), 0, grad=Y, hess=Y, fobj=print
    ),
}


@pytest.mark.filterwarnings("ignore:.*(deprecated|Unknown data type)")
@pytest.mark.parametrize("phrase", MISTAKES)
def test_both_raise_one_kind_of_error_with_the_phrase(phrase):
    kinds = []
    for xgb in (xgboost, hedgerow):
        with pytest.raises(Exception, match=re.escape(phrase)) as caught:
            MISTAKES[phrase](xgb)
        kinds.append([kind for kind in caught.type.__mro__ if kind.__module__ == "builtins"])
    assert kinds[0] == kinds[1]
