"""Anything that NumPy can read, as an array of floats or of category codes."""

from typing import Any

import numpy as np

from ._native import XGBoostError
from ._rows import Column, Floats


def as_floats(data: Any, what: str, missing: float | None = None) -> Floats:
    """`data` as float32 if its type surely fits, and otherwise as float64.

    A float array is returned as it is, unless `missing` has to become NaN in it. Narrowing float64
    is left to the native module, which notices what that loses.
    """
    try:
        values = np.asarray(data)
        if values.dtype.kind not in "biufO":
            raise TypeError(f"its type is {values.dtype}")
        dtype = np.float32 if np.can_cast(values.dtype, np.float32) else np.float64
        floats: Floats = values.astype(dtype, copy=not values.flags.aligned)
    except (TypeError, ValueError, OverflowError) as error:
        raise XGBoostError(f"{what} must hold only numbers: {error}") from None
    if isinstance(data, np.ma.MaskedArray):
        floats = np.where(np.ma.getmaskarray(data), dtype(np.nan), floats)
    if missing is not None and missing == missing:
        floats = _without(missing, floats)
    return floats


def _without(missing: float, values: Floats) -> Floats:
    with np.errstate(over="ignore"):
        is_missing = values == values.dtype.type(missing)
    return np.where(is_missing, values.dtype.type(np.nan), values) if is_missing.any() else values


def category_names(categories: list[Any]) -> list[str]:
    return [name if type(name) is str else _category_name(name) for name in categories]


def _category_name(category: Any) -> str:
    # One gap turns a column of 1s and 2s into 1.0s and 2.0s, which are the same categories.
    if isinstance(category, float) and category.is_integer():
        return str(int(category))
    return str(category)


def has_text(cells: Any) -> bool:
    return cells.dtype.kind in "OUT" and any(isinstance(cell, str) for cell in cells.flat)


def read_cells(cells: Any, what: str, missing: float | None) -> Column:
    """A 1-D array of numbers, or of text, in which None and NaN are missing."""
    if not has_text(cells):
        return as_floats(cells, what, missing), None
    texts = cells.tolist()
    names = sorted({text for text in texts if isinstance(text, str)})
    code_of = {name: code for code, name in enumerate(names)}
    codes = np.full(len(texts), np.nan, np.float32)
    for row, text in enumerate(texts):
        if isinstance(text, str):
            codes[row] = code_of[text]
        elif text is not None and not (isinstance(text, float) and text != text):
            raise XGBoostError(f"row {row}: {what} is {text!r}; expected text, as in the rest")
    return codes, names
