"""pandas frames and series. pandas is never imported: a user who has one already did."""

import sys
from typing import Any

import numpy as np

from ._arrays import as_floats
from ._native import XGBoostError
from ._rows import Floats, Rows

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
    if _is_one_array(frame):
        return Rows(as_floats(frame.to_numpy(), "data", missing), frame.shape, names)
    columns: list[Floats] = []
    categories: dict[int, list[str] | None] = {}
    for feature_idx, (name, (_, column)) in enumerate(zip(names, frame.items(), strict=True)):
        values, category_names = read_column(column, f'column "{name}"', missing)
        columns.append(values)
        if category_names:
            categories[feature_idx] = category_names
    return Rows(columns, frame.shape, names, categories)


def read_column(
    column: Any, what: str, missing: float | None = None
) -> tuple[Floats, list[str] | None]:
    """A series as numbers, or as codes and the names that they stand for."""
    dtype, pandas = column.dtype, sys.modules["pandas"]
    if isinstance(dtype, pandas.CategoricalDtype):
        names = [_category_name(category) for category in dtype.categories.tolist()]
        return _codes(column.array.codes), names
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


def read_target(column: Any, what: str) -> tuple[Floats, list[str] | None]:
    """As `read_column`, except that categories which are numbers stand for themselves."""
    if column.dtype.name == "category" and column.dtype.categories.dtype.kind in "biuf":
        column = column.astype(np.float64)
    return read_column(column, what)


def _is_one_array(frame: Any) -> bool:
    """Whether all columns have one NumPy number type, so that pandas may give a view of them."""
    dtypes = set(frame.dtypes.tolist())
    return len(dtypes) <= 1 and all(isinstance(t, np.dtype) and t.kind in "biuf" for t in dtypes)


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


def _category_name(category: Any) -> str:
    # One gap turns a column of 1s and 2s into 1.0s and 2.0s, which are the same categories.
    if isinstance(category, float) and category.is_integer():
        return str(int(category))
    return str(category)
