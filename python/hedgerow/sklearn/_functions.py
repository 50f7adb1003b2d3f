"""Objectives and metrics that are written as scikit-learn's are, in the form that `train` takes."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from .. import objective
from .._booster import Metric, Objective
from .._dmatrix import DMatrix

# scikit-learn's metrics that take a row for each query.
_TAKE_QUERIES_AS_ROWS = (
    "coverage_error",
    "dcg_score",
    "label_ranking_average_precision_score",
    "label_ranking_loss",
    "ndcg_score",
)


def as_objective(function: Callable[..., Any]) -> Objective:
    """`function` takes the labels and the margins, and `sample_weight` if there are weights."""
    if isinstance(function, objective.Objective):
        return function
    return lambda margins, data: _call(function, margins, data)


def split_metrics(eval_metric: Any) -> tuple[list[str] | None, Metric | None]:
    """The names among some metrics, and one metric for all the functions."""
    every = list(eval_metric) if isinstance(eval_metric, list | tuple) else [eval_metric]
    functions = [one for one in every if callable(one)]

    def metric(predictions: Any, data: DMatrix) -> list[tuple[str, float]]:
        return [(_name_of(one), _score(one, predictions, data)) for one in functions]

    names = [one for one in every if one is not None and not callable(one)]
    return names or None, metric if functions else None


def _name_of(function: Callable[..., Any]) -> str:
    """Early stopping tells the direction by this name, so a `partial` takes its function's."""
    inner = function.func if isinstance(function, partial) else function
    return getattr(inner, "__name__", "custom")


def _call(function: Callable[..., Any], predictions: Any, data: DMatrix) -> Any:
    weights = data._dataset.weights()
    return function(
        data.get_label(), predictions, **{"sample_weight": weights} if len(weights) else {}
    )


def _score(function: Callable[..., float], predictions: Any, data: DMatrix) -> float:
    """With queries, the mean of their scores."""
    if not len(starts := data.get_uint_info("group_ptr")):
        return float(_call(function, predictions, data))
    labels, weights = data.get_label(), data.get_weight()
    if _name_of(function) in _TAKE_QUERIES_AS_ROWS:
        labels, predictions = labels[np.newaxis], predictions[np.newaxis]
    scores = [
        function(labels[..., start:end], predictions[..., start:end]) if end - start > 1 else 1.0
        for start, end in pairwise(starts)
    ]
    return float(np.average(scores, weights=weights if len(weights) else None))
