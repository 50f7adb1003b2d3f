"""Whatever a user passes as features, as `Rows`."""

import numbers
import os
from collections.abc import Sequence
from typing import Any

from . import _pandas, _scipy
from ._arrays import as_floats
from ._native import XGBoostError
from ._rows import Rows

_CATEGORICAL = "c"
_FEATURE_TYPES = (_CATEGORICAL, "q", "float", "int", "i")


def read_features(data: Any, missing: float | None) -> Rows:
    """The rows of a NumPy array, nested lists, a pandas frame or a SciPy sparse matrix."""
    if not isinstance(missing, float | numbers.Real | None):
        raise XGBoostError(f"missing is {missing!r}; expected a number")
    if _pandas.is_pandas(data):
        return _pandas.read_frame(_pandas.as_frame(data), missing)
    if _scipy.is_sparse(data):
        return _scipy.read_sparse(data, missing)
    if isinstance(data, str | os.PathLike) or not hasattr(data, "__len__"):
        raise TypeError(
            f"data is a {type(data).__name__}; "
            "expected a NumPy array, a pandas frame or a SciPy sparse matrix"
        )
    values = as_floats(data, "data", missing)
    if values.ndim != 2:
        raise XGBoostError(f"data has the shape {values.shape}; expected rows by columns")
    return Rows(values, values.shape)


def declare_names(rows: Rows, feature_names: Sequence[str]) -> None:
    names = list(feature_names)
    if isinstance(feature_names, str) or not all(isinstance(name, str) for name in names):
        raise XGBoostError("feature_names must be a list of strings")
    rows.feature_names = names


def declare_types(rows: Rows, feature_types: Sequence[str]) -> None:
    """Makes the features of type "c" categorical."""
    n_features = rows.shape[1]
    if len(feature_types) != n_features:
        raise XGBoostError(f"got {len(feature_types)} feature types for {n_features} columns")
    for feature_idx, kind in enumerate(feature_types):
        if kind not in _FEATURE_TYPES:
            expected = ", ".join(_FEATURE_TYPES)
            raise XGBoostError(f"feature_types holds {kind!r}; expected one of {expected}")
        if kind == _CATEGORICAL:
            rows.categories.setdefault(feature_idx, None)
        elif feature_idx in rows.categories:
            raise XGBoostError(
                f"column {feature_idx} holds categories, but its feature type is {kind!r}; "
                f"expected {_CATEGORICAL!r}"
            )


def refuse_categories(rows: Rows) -> None:
    if rows.categories and rows.feature_names:
        name = rows.feature_names[min(rows.categories)]
        raise XGBoostError(f'column "{name}" holds categories, but enable_categorical is False')
