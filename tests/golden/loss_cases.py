"""Golden cases for the regression losses, the hinge, and the metrics of rows and of classes.

scikit-learn is the reference for the metrics that XGBoost lacks.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import xgboost as xgb
from cases import LOGISTIC, SOFTPROB, Case, Params, shallow
from numpy.typing import NDArray
from sklearn import metrics
from synthetic import Table, numeric

Predictions = NDArray[np.float32]
Score = Callable[..., float]


def amounts() -> Table:
    """A numeric table with labels that are counts, positive, or zero and otherwise positive."""
    table = numeric(seed=21, missing=0.15)
    rng = np.random.default_rng(22)
    mean = np.exp(0.5 * table.columns["other_real"])
    count = 1.0 * rng.poisson(mean)
    positive = mean * rng.gamma(6, 1 / 6, size=len(mean))
    more = {"count": count, "positive": positive, "claim": np.minimum(count, 1) * positive}
    return replace(table, columns=table.columns | more)


def of_values(score: Score, predictions: Predictions, data: xgb.DMatrix, _: Case) -> float:
    """A score of predicted numbers."""
    labels = data.get_label().reshape(predictions.shape).astype(np.float64)
    return score(labels, predictions.astype(np.float64), sample_weight=weights(data))


def of_classes(score: Score, predictions: Predictions, data: xgb.DMatrix, case: Case) -> float:
    """A score of the likeliest classes; for several labels, the mean of their scores."""
    labels = data.get_label().reshape(len(predictions), -1)
    if "num_class" in case.params:
        answers = predictions.argmax(axis=1, keepdims=True)
    else:
        answers = 1 * (predictions.reshape(labels.shape) > 0.5)
    pairs = zip(labels.T, answers.T, strict=True)
    return float(np.mean([score(*pair, sample_weight=weights(data)) for pair in pairs]))


def weights(data: xgb.DMatrix) -> NDArray[np.float64] | None:
    """The rows' weights, if they have any."""
    return data.get_weight().astype(np.float64) if data.get_weight().size else None


def averaged(score: Score, average: str) -> Score:
    """A score of each class, made into one."""
    return partial(score, average=average, zero_division=0)


ANY_CLASSES: dict[str, Score] = {
    "accuracy": metrics.accuracy_score,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "f1": averaged(metrics.f1_score, "macro"),
    "f1_macro": averaged(metrics.f1_score, "macro"),
    "precision_macro": averaged(metrics.precision_score, "macro"),
    "precision_micro": averaged(metrics.precision_score, "micro"),
    "recall_macro": averaged(metrics.recall_score, "macro"),
    "recall_micro": averaged(metrics.recall_score, "micro"),
}
TWO_CLASSES: dict[str, Score] = ANY_CLASSES | {
    "f1_binary": averaged(metrics.f1_score, "binary"),
    "precision": averaged(metrics.precision_score, "binary"),
    "recall": averaged(metrics.recall_score, "binary"),
}

TABLES = {"amounts": amounts()}
REFERENCES = {name: partial(of_classes, score) for name, score in TWO_CLASSES.items()} | {
    "mse": partial(of_values, metrics.mean_squared_error),
    "r2": partial(of_values, metrics.r2_score),
}

POISSON: Params = {"objective": "count:poisson"}
GAMMA: Params = {"objective": "reg:gamma"}
TWEEDIE: Params = {"objective": "reg:tweedie"}
HUBER: Params = {"objective": "reg:pseudohubererror"}
ABSOLUTE: Params = {"objective": "reg:absoluteerror"}
QUANTILES: Params = {"objective": "reg:quantileerror", "quantile_alpha": "[0.1,0.5,0.85]"}
EXPECTILES: Params = {"objective": "reg:expectileerror", "expectile_alpha": "[0.2,0.5,0.9]"}
TWO_LABELS = ("real", "other_real")
POSITIVE_METRICS = (
    *("rmsle", "mape", "mphe", "mse", "r2"),
    *("poisson-nloglik", "gamma-deviance", "gamma-nloglik", "tweedie-nloglik@1.7"),
)
SELECTIONS = ("ams@0.15", "ams@0.5", "ams@0")


def case(
    name: str,
    params: Params,
    *labels: str,
    base_margin: tuple[str, ...] = (),
    metrics: tuple[str, ...] = (),
) -> list[Case]:
    """A job with small trees on this file's table, without weights and with them."""
    plain = Case(name, "amounts", params, labels, base_margin=base_margin, metrics=metrics)
    return list(shallow(plain, replace(plain, name=f"{name}, weights", weight="weight")))


FAMILIES: dict[str, list[Case]] = {
    "losses": [
        *case("poisson", POISSON, "count"),
        *case("poisson, short steps", POISSON | {"max_delta_step": 0.2}, "count"),
        *case("poisson, exposure", POISSON, "count", base_margin=("margin",)),
        *case("gamma", GAMMA, "positive"),
        *case("tweedie", TWEEDIE, "claim"),
        *case("tweedie, low power", TWEEDIE | {"tweedie_variance_power": 1.2}, "claim"),
        *case("squared log error", {"objective": "reg:squaredlogerror"}, "positive"),
        *case("huber", HUBER, "real"),
        *case("huber, wide", HUBER | {"huber_slope": 2.5}, *TWO_LABELS),
        *case("hinge", {"objective": "binary:hinge"}, "binary"),
        *case("absolute error", ABSOLUTE, "real"),
        *case("absolute error, two labels", ABSOLUTE, *TWO_LABELS),
        *case("median", QUANTILES | {"quantile_alpha": 0.5}, "real"),
        *case("quantiles", QUANTILES, "real"),
        *case("one expectile", EXPECTILES | {"expectile_alpha": 0.7}, "real"),
        *case("expectiles", EXPECTILES, "real"),
    ],
    "scores": [
        *case("positive labels", GAMMA, "positive", metrics=POSITIVE_METRICS),
        *case("two targets", {}, *TWO_LABELS, metrics=("mse", "r2")),
        *case("two classes", LOGISTIC, "binary", metrics=(*TWO_CLASSES,)),
        *case("two labels", LOGISTIC, "binary", "other_binary", metrics=(*TWO_CLASSES,)),
        *case("three classes", SOFTPROB, "class", metrics=(*ANY_CLASSES,)),
        # The margins keep scores from tying, since XGBoost takes tied rows in no set order.
        *case("selections", LOGISTIC, "binary", base_margin=("margin",), metrics=SELECTIONS),
    ],
}
