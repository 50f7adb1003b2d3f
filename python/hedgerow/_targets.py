"""What is known of rows besides their features. The native module checks the values."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _pandas
from ._arrays import as_floats, has_text, read_cells
from ._native import XGBoostError
from ._rows import Floats


class Classified(NamedTuple):
    """Labels that are already the positions of their classes."""

    codes: Any
    classes: list[str]


def read_labels(label: Any) -> tuple[NDArray[np.float32], list[str] | None]:
    """A rows by labels array; and if the labels were text, the class of each number in it."""
    if isinstance(label, Classified):
        return _read_numbers(label.codes, "label"), label.classes
    return _read(label, "label")


def read_column(data: Any, what: str) -> NDArray[np.float32]:
    values = _read_numbers(data, what)
    if values.shape[1] != 1:
        raise XGBoostError(f"{what} has the shape {values.shape}; expected one number a row")
    return values[:, 0]


def read_group_sizes(group: Any) -> NDArray[np.uintp]:
    sizes = _flat(as_floats(group, "group"), "group")
    is_size = (sizes >= 0) & (sizes < 2**32) & (sizes == np.floor(sizes))
    if not is_size.all():
        group_idx = is_size.argmin()
        raise XGBoostError(f"group {group_idx} is {sizes[group_idx]}; expected a number of rows")
    return sizes.astype(np.uintp)


def read_query_ids(qid: Any) -> NDArray[np.uintp]:
    """A code for each row's query. Ids never become floats, which would merge large ones."""
    ids = _flat(np.asarray(qid), "qid")
    try:
        is_missing = ids != ids
        codes = np.unique(ids, return_inverse=True)[1]
    except TypeError:
        raise XGBoostError("qid must be all numbers or all text, with none missing") from None
    if is_missing.any():
        raise XGBoostError(f"row {is_missing.argmax()}: the qid is missing")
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
    if names is not None:
        raise XGBoostError(f"{what} holds text; expected numbers")
    return values


def _read(data: Any, what: str) -> tuple[NDArray[np.float32], list[str] | None]:
    if _pandas.is_pandas(data):
        values, names = _read_frame(_pandas.as_frame(data), what)
    else:
        values, names = _read_array(data, what)
    if values.ndim == 1:
        values = values[:, np.newaxis]
    if values.ndim != 2:
        raise XGBoostError(f"{what} has the shape {values.shape}; expected one entry a row")
    if names is not None and values.shape[1] != 1:
        raise XGBoostError(f"{what} holds text, so it must be a single column")
    # What overflows becomes infinite, and is then refused by its row.
    with np.errstate(over="ignore"):
        return values.astype(np.float32, copy=False), names


def _read_frame(frame: Any, what: str) -> tuple[Floats, list[str] | None]:
    values, names = np.empty(frame.shape, np.float64, order="F"), None
    for column_idx, (_, column) in enumerate(frame.items()):
        values[:, column_idx], column_names = _pandas.read_target(column, what)
        names = names or column_names
    return values, names


def _read_array(data: Any, what: str) -> tuple[Floats, list[str] | None]:
    # As objects, or NumPy would spell a NaN among a list's strings "nan".
    cells = np.asarray(data, object) if isinstance(data, list | tuple) else np.asarray(data)
    if not has_text(cells):
        return as_floats(data, what), None
    codes, names = read_cells(cells.ravel(), f"the {what}", None)
    if (is_missing := np.isnan(codes)).any():
        row = is_missing.argmax()
        raise XGBoostError(f"row {row}: the {what} is {cells.flat[row]!r}; expected text")
    return codes.reshape(cells.shape), names
