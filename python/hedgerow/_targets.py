"""Reads labels, weights, margins and queries. The native module checks the values."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native, _pandas
from ._arrays import as_floats, has_text
from ._native import XGBoostError
from ._rows import Floats
from ._warnings import warn

_TRUTHS = [False, True]


class Classified(NamedTuple):
    """Labels that are already the positions of their classes."""

    codes: Any
    classes: list[Any]


def read_labels(label: Any) -> tuple[NDArray[np.float32], list[Any] | None]:
    """A rows by labels array; and for text or booleans, the class of each number in it."""
    if isinstance(label, Classified):
        return _read_numbers(label.codes, "label"), label.classes
    return _read(label, "label")


def read_column(data: Any, what: str) -> NDArray[np.float32]:
    values = _read_numbers(data, what)
    if values.shape[1] != 1:
        raise XGBoostError(
            f"Invalid shape: {what} has the shape {values.shape}; expected one number a row"
        )
    return values[:, 0]


def read_group_sizes(group: Any) -> NDArray[np.uintp]:
    sizes = _flat(as_floats(group, "group"), "group")
    is_size = (sizes >= 0) & (sizes < 2**32) & (sizes == np.floor(sizes))
    if not is_size.all():
        group_idx = is_size.argmin()
        raise XGBoostError(f"group {group_idx} is {sizes[group_idx]}; expected a number of rows")
    return sizes.astype(np.uintp)


def read_ids(values: Any, what: str) -> NDArray[np.uintp]:
    """Each row's rank among the distinct ids. They never become floats, which would merge some."""
    ids = _flat(np.asarray(values), what)
    try:
        is_missing = ids != ids
        codes = np.unique(ids, return_inverse=True)[1]
    except TypeError:
        raise XGBoostError(f"{what} must be all numbers or all text, with none missing") from None
    if is_missing.any():
        raise XGBoostError(f"row {is_missing.argmax()}: the {what} is missing")
    return codes.astype(np.uintp)


def _flat(values: NDArray[Any], what: str) -> NDArray[Any]:
    if values.ndim == 0 or values.size != len(values):
        raise XGBoostError(f"{what} has the shape {values.shape}; expected a single column")
    return values.ravel()


def read_base_margin(base_margin: Any, n_rows: int) -> NDArray[np.float32]:
    """A rows by outputs array. Margins for several outputs may also come flat, row after row."""
    margins = _read_numbers(base_margin, "base_margin")
    if margins.shape[1] == 1 and len(margins) > n_rows > 0 and len(margins) % n_rows == 0:
        return margins.reshape(n_rows, -1)
    return margins


def _read_numbers(data: Any, what: str) -> NDArray[np.float32]:
    values, names = _read(data, what)
    if names not in (None, _TRUTHS):
        raise XGBoostError(f"{what} holds text; expected numbers")
    return values


def _read(data: Any, what: str) -> tuple[NDArray[np.float32], list[Any] | None]:
    if _pandas.is_pandas(data):
        values, names = _read_frame(_pandas.as_frame(data), what)
    else:
        values, names = _read_array(data, what)
    if values.ndim == 1:
        values = values[:, np.newaxis]
    if values.ndim != 2:
        raise XGBoostError(
            f"Invalid shape: {what} has the shape {values.shape}; expected one entry a row"
        )
    if values.shape[1] != 1:
        if names not in (None, _TRUTHS):
            raise XGBoostError(f"{what} holds text, so it must be a single column")
        names = None
    # What overflows becomes infinite, and is then refused by its row.
    with np.errstate(over="ignore"):
        narrow = values.astype(np.float32, copy=False)
    if what.startswith("label") and narrow is not values and not np.isinf(narrow).any():
        _warn_of_precision_loss(data, values, what)
    return narrow, names


def _warn_of_precision_loss(data: Any, values: Floats, what: str) -> None:
    names = list(getattr(data, "columns", [getattr(data, "name", None)] * values.shape[1]))
    for name, column in zip(names, values.T, strict=False):
        if loss := _native.precision_loss(column):
            warn(
                f'column "{name}" {loss}'
                if isinstance(name, str) and name
                else f"the {what} {loss}"
            )


def _read_frame(frame: Any, what: str) -> tuple[Floats, list[Any] | None]:
    values, names = np.empty(frame.shape, np.float64, order="F"), None
    for column_idx, (_, column) in enumerate(frame.items()):
        values[:, column_idx], column_names = _read_series(column, what)
        names = column_names if column_names and names in (None, _TRUTHS) else names
    return values, names


def _read_series(column: Any, what: str) -> tuple[Floats, list[Any] | None]:
    """Categories keep their order, unless they are numbers, which stand for themselves."""
    is_categorical = column.dtype.name == "category"
    kind = column.dtype.categories.dtype.kind if is_categorical else column.dtype.kind
    if kind in "biuf":
        values = column.astype(np.float64) if is_categorical else column
        return values.to_numpy(np.float64, na_value=np.nan), _TRUTHS if kind == "b" else None
    if not is_categorical and column.hasnans:
        raise XGBoostError(f"row {column.isna().argmax()}: the {what} is NaN; expected a value")
    if not is_categorical:
        return _read_array(column.to_numpy(object), what)
    codes = column.cat.codes.to_numpy()
    return np.where(codes < 0, np.nan, codes), list(map(str, column.cat.categories))


def _read_array(data: Any, what: str) -> tuple[Floats, list[Any] | None]:
    # As objects, or NumPy would spell a NaN among a list's strings "nan".
    cells = np.asarray(data, object) if isinstance(data, list | tuple) else np.asarray(data)
    if not has_text(cells):
        holds_truths = cells.dtype == bool or (
            cells.size and all(isinstance(cell, bool | np.bool_) for cell in cells.flat)
        )
        return as_floats(data, what), _TRUTHS if holds_truths else None
    texts = cells.ravel().tolist()
    for row, text in enumerate(texts):
        if not isinstance(text, str):
            raise XGBoostError(f"row {row}: the {what} is {text!r}; expected text, as in the rest")
    code_of = {name: code for code, name in enumerate(sorted(set(texts)))}
    codes = np.array([code_of[text] for text in texts], np.float32)
    return codes.reshape(cells.shape), list(code_of)
