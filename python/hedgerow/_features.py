"""Whatever a user passes as features, as `Rows`."""

import numbers
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import _columnar, _pandas, _scipy
from ._arrays import as_floats, has_text, read_cells
from ._native import XGBoostError
from ._rows import Categories, Rows

CATEGORICAL = "c"
_FEATURE_TYPES = (CATEGORICAL, "q", "float", "int", "i")


def read_features(data: Any, missing: float | None) -> Rows:
    """The rows of an array, nested lists, a frame, a table, a sparse matrix or a dict."""
    if not isinstance(missing, float | numbers.Real | None):
        raise XGBoostError(f"missing is {missing!r}; expected a number")
    if _pandas.is_pandas(data):
        return _pandas.read_frame(_pandas.as_frame(data), missing)
    if _scipy.is_sparse(data):
        return _scipy.read_sparse(data, missing)
    if isinstance(data, Mapping):
        return _read_mapping(data, missing)
    if rows := _columnar.read_if_columnar(data, missing):
        return rows
    if isinstance(data, str | os.PathLike) or not hasattr(data, "__len__"):
        raise TypeError(
            f"data is a {type(data).__name__}; "
            "expected a NumPy array, a pandas, Polars or PyArrow table, a sparse matrix or a dict"
        )
    if isinstance(data, np.ndarray) and data.dtype == object and data.ndim == 2 and has_text(data):
        columns = [read_cells(own, f"column {idx}", missing) for idx, own in enumerate(data.T)]
        return Rows.of_columns(columns, None, len(data))
    values = as_floats(data, "data", missing)
    if values.ndim != 2:
        raise XGBoostError(f"data has the shape {values.shape}; expected rows by columns")
    return Rows(values, values.shape)


def _read_mapping(data: Mapping[Any, Any], missing: float | None) -> Rows:
    """One row of values by name, or a column under each name."""
    names = [str(name) for name in data]
    arrays = [
        own if isinstance(own, np.ndarray) else np.array(own, object) for own in data.values()
    ]
    shapes = {array.shape for array in arrays}
    if len(shapes) != 1 or arrays[0].ndim > 1:
        raise XGBoostError("a dict needs one value for each name, or columns of one length")
    pairs = zip(names, arrays, strict=True)
    columns = [read_cells(own.reshape(-1), f'column "{name}"', missing) for name, own in pairs]
    return Rows.of_columns(columns, names, arrays[0].size)


def as_names(feature_names: Sequence[str]) -> list[str]:
    names = list(feature_names)
    if isinstance(feature_names, str) or not all(isinstance(name, str) for name in names):
        raise XGBoostError("feature_names must be a list of strings")
    return names


def as_types(feature_types: Sequence[str], n_features: int, categories: Categories) -> list[str]:
    """A type for each feature, which is "c" for at least those in `categories`."""
    types = [feature_types] * n_features if isinstance(feature_types, str) else list(feature_types)
    if len(types) != n_features:
        raise XGBoostError(f"got {len(types)} feature types for {n_features} columns")
    for feature_idx, kind in enumerate(types):
        if kind not in _FEATURE_TYPES:
            expected = ", ".join(_FEATURE_TYPES)
            raise XGBoostError(f"feature_types holds {kind!r}; expected one of {expected}")
        if kind != CATEGORICAL and feature_idx in categories:
            raise XGBoostError(
                f"column {feature_idx} holds categories, but its feature type is {kind!r}; "
                f"expected {CATEGORICAL!r}"
            )
    return types


def shown_types(
    known: list[str] | None, n_features: int, categories: Categories
) -> list[str] | None:
    """The types that are `known` or else "float", and "c" for the categorical features."""
    if known is None and not categories:
        return None
    types = known or ["float"] * n_features
    return [CATEGORICAL if idx in categories else kind for idx, kind in enumerate(types)]


def refuse_categories(rows: Rows) -> None:
    if rows.categories:
        first = min(rows.categories)
        name = f'"{rows.feature_names[first]}"' if rows.feature_names else first
        raise XGBoostError(f"column {name} holds categories, but enable_categorical is False")
