"""Converts arrays, frames, sparse matrices and dicts of features to `Rows`."""

import numbers
import os
import sys
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _native, _pandas, _scipy
from ._arrays import as_floats
from ._buffers import as_buffer
from ._categories import Categories
from ._native import XGBoostError
from ._rows import Frame, Rows

CATEGORICAL = "c"
_FEATURE_TYPES = (CATEGORICAL, "q", "float", "int", "i")


class ReadFor(NamedTuple):
    """Features whose model is known: it has this schema, or with None, it is trained on them."""

    data: Any
    schema: _native.Schema | None


def read_features(data: Any, missing: float | None, by_columns: bool = False) -> Rows:
    """The rows of an array, nested lists, a frame, a table, a sparse matrix or a dict.

    With `by_columns`, a frame of plain numbers goes to the table reader too.
    """
    if missing is not np.nan and not isinstance(missing, numbers.Real | None):
        raise XGBoostError(f"missing is {missing!r}; expected a number")
    if type(data) is np.ndarray:
        rows = _read_array(data)
    elif _pandas.is_pandas(data):
        rows = _pandas.read_frame(_pandas.as_frame(data), by_columns)
    elif _scipy.is_sparse(data):
        rows = _scipy.read_sparse(data)
    elif isinstance(data, Mapping):
        rows = _read_mapping(data)
    else:
        rows = _read_if_arrow(data) or _read_array(data)
    if missing is not None and missing == missing:
        rows.missing = float(missing)
    return rows


def _read_if_arrow(data: Any) -> Rows | None:
    """Neither Polars nor PyArrow is ever imported: a user who has one's table already did."""
    polars, arrow = sys.modules.get("polars"), sys.modules.get("pyarrow")
    if polars and isinstance(data, polars.Series | polars.LazyFrame):
        data = data.to_frame() if isinstance(data, polars.Series) else data.collect()
    if polars and isinstance(data, polars.DataFrame):
        types = {name: _arrow_type(polars, own) for name, own in data.schema.items()}
        data = data if types == data.schema else data.cast(types)
        return Rows(Frame(len(data), data), data.shape, feature_names=data.columns)
    if arrow and isinstance(data, arrow.Table | arrow.RecordBatch):
        return Rows(Frame(len(data), data), data.shape, feature_names=data.column_names)
    return None


def _arrow_type(polars: Any, dtype: Any) -> Any:
    """Polars exports nulls and 128-bit integers in layouts that are not Arrow's."""
    if isinstance(dtype, polars.Struct):
        return polars.Struct({own.name: _arrow_type(polars, own.dtype) for own in dtype.fields})
    if isinstance(dtype, polars.List):
        return polars.List(_arrow_type(polars, dtype.inner))
    return polars.Float64 if type(dtype).__name__ in ("Null", "Int128", "UInt128") else dtype


def _read_array(data: Any) -> Rows:
    if isinstance(data, str | os.PathLike) or not hasattr(data, "__len__"):
        raise TypeError(
            f"Not supported type for data: {type(data).__name__}; "
            "expected a NumPy array, a pandas, Polars or PyArrow table, a sparse matrix or a dict"
        )
    try:
        array = np.asanyarray(data)
    except ValueError:
        raise XGBoostError("data has rows of different lengths; expected rows by columns") from None
    if array.ndim != 2:
        raise XGBoostError(
            f"data has the shape {array.shape}. Please reshape the input data to rows by columns"
        )
    if array.dtype.kind not in "OUTmM":
        return Rows(as_floats(array, "data"), array.shape)
    # NumPy spells out the numbers in lists that also have strings.
    cells = data if isinstance(data, np.ndarray) else np.array(data, object)
    return Rows(Frame(len(cells), [as_buffer(column) for column in cells.T]), array.shape)


def _read_mapping(data: Mapping[Any, Any]) -> Rows:
    """One row of values by name, or a column under each name."""
    arrays = [
        own if isinstance(own, np.ndarray) else np.array(own, object) for own in data.values()
    ]
    shapes = {array.shape for array in arrays}
    if len(shapes) != 1 or arrays[0].ndim > 1:
        raise XGBoostError("a dict needs one value for each name, or columns of one length")
    frame = Frame(arrays[0].size, [as_buffer(array.reshape(-1)) for array in arrays])
    return Rows(frame, (frame.n_rows, len(arrays)), feature_names=list(map(str, data)))


def split_columns(rows: Rows) -> None:
    """Makes a named array a frame, so that the table reader can give its columns origins."""
    if isinstance(rows.values, np.ndarray) and rows.feature_names:
        rows.values = Frame(len(rows.values), list(rows.values.T))


def as_names(feature_names: Sequence[str]) -> list[str]:
    names = list(feature_names)
    if isinstance(feature_names, str) or not all(isinstance(name, str) for name in names):
        raise XGBoostError("feature_names must be strings, in a list")
    return names


def as_types(
    feature_types: Sequence[str] | Categories, n_features: int, categorical: Collection[int] = ()
) -> list[str]:
    """A type for each feature, which is "c" for at least the `categorical` ones."""
    if isinstance(feature_types, Categories):
        feature_types = feature_types._types()
    types = [feature_types] * n_features if isinstance(feature_types, str) else list(feature_types)
    if len(types) != n_features:
        raise XGBoostError(f"got {len(types)} feature types for {n_features} columns")
    for feature_idx, kind in enumerate(types):
        if kind not in _FEATURE_TYPES:
            expected = ", ".join(_FEATURE_TYPES)
            raise XGBoostError(f"feature_types holds {kind!r}; expected one of {expected}")
        if kind != CATEGORICAL and feature_idx in categorical:
            raise XGBoostError(
                f"column {feature_idx} holds categories, but its feature type is {kind!r}; "
                f"expected {CATEGORICAL!r}"
            )
    return types


def shown_types(known: list[str] | None, schema: _native.Schema) -> list[str] | None:
    """The types that are `known` or else "float", and "c" for the categorical features."""
    categorical = set(schema.categorical)
    if known is None and not categorical:
        return None
    types = known or ["float"] * schema.n_columns
    return [CATEGORICAL if idx in categorical else kind for idx, kind in enumerate(types)]


def refuse_categories(schema: _native.Schema) -> None:
    if levels := schema.levels:
        name = f'"{schema.names[min(levels)]}"' if schema.names else min(levels)
        raise XGBoostError(f"column {name} holds categories, but enable_categorical is False")
