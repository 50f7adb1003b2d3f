"""Calling an objective or a metric that is written in Python, as XGBoost calls one."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import objective
from ._arrays import as_floats
from ._dmatrix import DMatrix
from ._native import XGBoostError

Floats: TypeAlias = NDArray[np.float32]
Objective: TypeAlias = Callable[[Floats, DMatrix], tuple[Any, Any]] | objective.Objective
Metric: TypeAlias = Callable[[Floats, DMatrix], Any]


def call_objective(
    loss: Objective, epoch: int, margins: Floats, data: DMatrix
) -> tuple[Floats, Floats]:
    """The gradients and the hessians, in the shape of the rows by outputs `margins`."""
    if not isinstance(loss, objective.Objective):
        return as_derivatives(margins, *loss(_squeezed(margins), data))
    grad, hess = loss(epoch, _squeezed(margins), data)
    if isinstance(loss, objective.TreeObjective) and loss.split_grad(epoch, grad, hess) is not None:
        raise XGBoostError(
            "split_grad must give None, since splits and leaves come from the same gradients"
        )
    return as_derivatives(margins, grad, hess)


def call_metric(metric: Metric, predictions: Floats, data: DMatrix) -> list[tuple[str, float]]:
    """Each name and score that it gives."""
    result = metric(_squeezed(predictions), data)
    pairs = result if isinstance(result, list) else [result]
    return [(str(name), float(value)) for name, value in pairs]


def as_derivatives(margins: Floats, grad: Any, hess: Any) -> tuple[Floats, Floats]:
    return _shaped_like(margins, grad, "grad"), _shaped_like(margins, hess, "hess")


def _squeezed(values: Floats) -> Floats:
    return values.reshape(-1) if values.shape[1] == 1 else values


def _shaped_like(margins: Floats, values: Any, what: str) -> Floats:
    array = as_floats(values, what)
    if array.size != margins.size or (
        array.ndim == 2 and array.shape[1] not in (1, margins.shape[1])
    ):
        raise XGBoostError(f"{what} has the shape {array.shape}; expected {margins.shape}")
    with np.errstate(over="ignore"):
        return array.astype(np.float32, copy=False).reshape(margins.shape)
