"""SHAP values, as in `xgboost.interpret`. `Booster.explain` gives them with names."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._booster import Booster
from ._dmatrix import DMatrix

__all__ = ["shap_values"]


def shap_values(
    model: Any,
    X: Any,
    *,
    X_background: Any = None,
    output_margin: bool = False,
    iteration_range: tuple[int, int] | None = None,
    missing: float | None = None,
    validate_features: bool = True,
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Each feature's contribution to each row's margin, and the margin that they are added to.

    Args:
        model: A `Booster` or a fitted estimator.
        X: A `DMatrix`, or what one can be made from.
        X_background: Must be None. For interventional values, see `Booster.to_shap`.
        output_margin: Unused, since the values are always of the margin.
        iteration_range, validate_features: As for `Booster.predict`.
        missing: As for `DMatrix`. By default an estimator's own.
    """
    if X_background is not None:
        raise NotImplementedError("`X_background` is not yet supported; see Booster.to_shap")
    booster = model.get_booster() if hasattr(model, "get_booster") else model
    if not isinstance(booster, Booster):
        raise TypeError(f"`model` is a {type(model).__name__}; expected a Booster or an estimator")
    rounds = (iteration_range or (0, 0)) if booster is model else model._rounds(iteration_range)
    if not isinstance(X, DMatrix):
        marker = getattr(model, "missing", None) if missing is None else missing
        rows = booster._rows(X, marker, validate_features)
        values = booster._predict(rows, "contributions", rounds, strict_shape=False)
    elif missing is None:
        values = booster.predict(
            X, pred_contribs=True, iteration_range=rounds, validate_features=validate_features
        )
    else:
        raise ValueError("`missing` must not be specified when `X` is a DMatrix, which has its own")
    return values[..., :-1], values[..., -1]
