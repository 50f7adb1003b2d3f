"""pandas frames and series. pandas is never imported: a user who has one already did."""

import sys
from collections.abc import Iterable
from typing import Any

import numpy as np

from ._arrays import as_floats, category_names
from ._native import XGBoostError
from ._rows import Column, Floats, Rows

# What pandas calls the contents of an object column that holds numbers, or only gaps.
_NUMBERS = {"boolean", "decimal", "empty", "floating", "integer", "mixed-integer-float"}


def is_pandas(data: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(
        data, (pandas.DataFrame, pandas.Series, pandas.Index, pandas.api.extensions.ExtensionArray)
    )


def as_frame(data: Any) -> Any:
    return data if data.ndim == 2 else sys.modules["pandas"].DataFrame(data)


def read_frame(frame: Any, missing: float | None) -> Rows:
    """The rows of `frame`, with its names. Text and categorical columns become codes."""
    names = [_column_name(key) for key in frame.columns.tolist()]
    arrays = list(_column_arrays(frame))
    if _have_one_number_type(arrays):
        return Rows(as_floats(frame.to_numpy(), "data", missing), frame.shape, feature_names=names)

    def read(feature_idx: int, array: Any) -> Column:
        what = f'column "{names[feature_idx]}"'
        plain = _read_array(array, what, missing)
        return plain or read_column(frame.iloc[:, feature_idx], what, missing)

    return Rows.of_columns([read(*pair) for pair in enumerate(arrays)], names, len(frame))


def feature_types(frame: Any) -> list[str]:
    """XGBoost's word for the type of each column, if it is not categorical."""
    return [{"b": "i", "i": "int", "u": "int"}.get(dtype.kind, "float") for dtype in frame.dtypes]


def read_column(column: Any, what: str, missing: float | None = None) -> Column:
    """A series as numbers, or as codes and the names that they stand for."""
    dtype, pandas = column.dtype, sys.modules["pandas"]
    if isinstance(dtype, pandas.CategoricalDtype):
        return _read_categorical(column.array)
    if dtype.kind in "biuf":
        return _numbers(column, what, missing), None
    contents = pandas.api.types.infer_dtype(column, skipna=True)
    if contents == "string":
        # Python orders text by code point, which is the order of its UTF-8 bytes.
        codes, names = pandas.factorize(column, sort=True)
        return _codes(codes), names.tolist()
    if contents in _NUMBERS or column.isna().all():
        return _numbers(column, what, missing), None
    raise XGBoostError(
        f"{what} holds {contents} values ({dtype}); expected numbers, text or a category"
    )


def read_target(column: Any, what: str) -> Column:
    """As `read_column`, except that categories which are numbers stand for themselves."""
    if column.dtype.name == "category" and column.dtype.categories.dtype.kind in "biuf":
        column = column.astype(np.float64)
    return read_column(column, what)


def _column_arrays(frame: Any) -> Iterable[Any]:
    """Each column's array. For a few rows, making a series of each takes longer than predicting."""
    without_series = getattr(frame, "_iter_column_arrays", None)
    return without_series() if without_series else (column.values for _, column in frame.items())


def _holds_plain_numbers(array: Any) -> bool:
    return isinstance(array, np.ndarray) and array.dtype.kind in "biuf"


def _have_one_number_type(arrays: list[Any]) -> bool:
    """Whether all have one NumPy number type, so that pandas may give a view of them together."""
    return all(_holds_plain_numbers(array) and array.dtype == arrays[0].dtype for array in arrays)


def _read_array(array: Any, what: str, missing: float | None) -> Column | None:
    """As `read_column`, for the arrays that need no series around them."""
    if _holds_plain_numbers(array):
        return as_floats(array, what, missing), None
    if isinstance(array, sys.modules["pandas"].Categorical):
        return _read_categorical(array)
    return None


def _read_categorical(array: Any) -> tuple[Floats, list[str]]:
    return _codes(array.codes), category_names(np.asarray(array.categories, object).tolist())


def _numbers(column: Any, what: str, missing: float | None) -> Floats:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind != "O":
        return as_floats(column.to_numpy(), what, missing)
    # Nullable and object columns mark their gaps in ways that NumPy cannot convert.
    is_present = column.notna().to_numpy()
    present = as_floats(column.array[is_present], what, missing)
    values = np.full(len(column), np.nan, present.dtype)
    values[is_present] = present
    return values


def _codes(codes: Any) -> Floats:
    values: Floats = codes.astype(np.float32)
    values[codes < 0] = np.nan
    return values


def _column_name(key: Any) -> str:
    return " ".join(map(str, key)) if isinstance(key, tuple) else str(key)
