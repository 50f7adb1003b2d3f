"""Query groups, survival bounds and feature weights."""

from typing import Any

import numpy as np
import pandas as pd
import pytest

import hedgerow as xgb

RNG = np.random.default_rng(0)
FEATURES = RNG.normal(size=(120, 3)).astype(np.float32)
GRADES = np.clip(np.round(FEATURES[:, 0] + 1), 0, 3)
SIZES = [50, 10, 35, 25]


def ranker(matrix: type[xgb.DMatrix] = xgb.DMatrix, **groups: Any) -> bytes:
    booster = xgb.train({"objective": "rank:ndcg"}, matrix(FEATURES, GRADES, **groups), 3)
    return bytes(booster.save_raw("hedgerow"))


def test_every_spelling_of_the_groups_gives_one_model() -> None:
    expected = ranker(group=SIZES)
    with pytest.warns(UserWarning, match="ranked as one query"):
        assert expected != ranker()
    assert ranker(xgb.QuantileDMatrix, group=np.array(SIZES, np.float32)) == expected
    # The second are all one number as floats.
    for ids in [[3, 1, 2, 0], 2**60 + np.arange(4), ["oak", "ash", "yew", "elm"]]:
        assert ranker(qid=np.repeat(ids, SIZES)) == expected
        assert ranker(xgb.QuantileDMatrix, qid=pd.Series(np.repeat(ids, SIZES))) == expected


def test_a_weight_belongs_to_a_query() -> None:
    weights = [1, 5, 0.5, 2]
    expected = ranker(group=SIZES, weight=weights)
    assert expected != ranker(group=SIZES)
    assert ranker(group=SIZES, weight=np.repeat(weights, SIZES)) == expected


@pytest.mark.parametrize("matrix", [xgb.DMatrix, xgb.QuantileDMatrix])
def test_bounds_alone_train_a_survival_model(matrix: type[xgb.DMatrix]) -> None:
    times = 1000 * np.exp(FEATURES[:, 0])
    upper = np.where(np.arange(len(times)) % 4 == 0, np.inf, times)
    data = matrix(FEATURES, label_lower_bound=times, label_upper_bound=upper)
    scores: dict[str, Any] = {}
    params = {"eval_metric": "c-index"}
    booster = xgb.train(params, data, 20, [(data, "all")], evals_result=scores, verbose_eval=False)
    assert scores["all"]["c-index"][-1] > 0.9
    assert np.median(booster.predict(data) / times) == pytest.approx(1, abs=0.2)


def test_feature_weights_steer_column_sampling() -> None:
    data = xgb.QuantileDMatrix(FEATURES, GRADES, feature_weights=[0, 1, 1])
    booster = xgb.train({"colsample_bytree": 0.4}, data, 20)
    without_first = FEATURES * np.array([0, 1, 1], np.float32)
    assert np.ptp(booster.inplace_predict(FEATURES)) > 0
    assert (booster.inplace_predict(FEATURES) == booster.inplace_predict(without_first)).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"group": [2, 1]}, "add up to 3, but there are 4 rows"),
        ({"group": [5, -1]}, "group 1 is -1"),
        ({"group": [1.5, 2.5]}, "group 0 is 1.5"),
        ({"group": [[1, 1], [1, 1]]}, "shape"),
        ({"group": [4], "qid": [0] * 4}, "`group` or `qid` should be None"),
        ({"group": [2, 2], "weight": [1, 2, 3]}, "3 weights for 2 groups"),
        ({"group": [2, 2], "weight": [1, 1, 2, 3]}, "row 3: .* one weight a query"),
        ({"qid": [1, 2, 1, 1]}, "row 2: .* sort the rows by query"),
        ({"qid": [1, 1, np.nan, 2]}, "row 2: the qid is missing"),
        ({"qid": ["a", "a", None, "b"]}, "none missing"),
        ({"qid": [1, 2]}, "2 query ids for 4 rows"),
        ({"label_lower_bound": [1] * 4}, "both"),
        ({"label_lower_bound": [1, 5, 1, 1], "label_upper_bound": [2] * 4}, "row 1: the lower"),
        ({"feature_weights": [1, 1]}, "2 feature weights for 3 features"),
        ({"feature_weights": [1, -1, 1]}, "the weight -1"),
        ({"feature_weights": [0, 0, 0]}, "every feature weight is 0"),
    ],
)
def test_bad_targets_are_refused(arguments: dict[str, Any], message: str) -> None:
    with pytest.raises(xgb.XGBoostError, match=message):
        xgb.DMatrix(FEATURES[:4], **arguments)
