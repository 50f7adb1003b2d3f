"""A column's values, in the layouts that `src/buffers.rs` reads."""

import numbers
import sys
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Buffer: TypeAlias = NDArray[Any] | list[Any] | tuple[Any, ...] | None
"""One of:

- an array of float32, float64, int64 or bool;
- a list of objects;
- `("dictionary", int32 codes, Levels)`, `("masked", Buffer, nulls)` or `("arrow", one chunk)`;
- `("ordered", Buffer)`, for a dictionary whose levels go from lowest to highest;
- `("date" | "timestamp" | "time", int64 ticks, ticks in a day or a second)`;
- None, for values that no model can use.
"""

_NATIVE_TYPES = frozenset(map(np.dtype, (np.float32, np.float64, np.int64, np.bool_)))
_TICKS_PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}
_EPOCH = date(1970, 1, 1)


def as_buffer(array: NDArray[Any]) -> Buffer:
    """A 1-D array. Floats and 64-bit integers are not copied."""
    if type(array) is np.ndarray and array.dtype in _NATIVE_TYPES:
        return array
    if isinstance(array, np.ma.MaskedArray):
        return "masked", as_buffer(array.data), np.ma.getmaskarray(array)
    kind = array.dtype.kind
    if kind in "mM":
        return _times(array)
    if kind in "OUT" or (kind == "u" and array.max(initial=0) >= 2**63):
        cells: list[Any] = array.tolist()
        return cells
    if kind not in "biuf":
        return None
    wide = np.float64 if kind == "f" else np.int64
    return np.asarray(array, np.float32 if np.can_cast(array.dtype, np.float32) else wide)


def _times(array: NDArray[Any]) -> Buffer:
    kind, (unit, step) = array.dtype.kind, np.datetime_data(array.dtype)
    if kind == "M" and unit in ("Y", "M", "W", "D"):
        return "date", array.astype("M8[D]").view(np.int64), 1.0
    unit = unit if unit in _TICKS_PER_SECOND and step == 1 else "us"
    ticks = array.astype(f"{kind}8[{unit}]", copy=False).view(np.int64)
    return "timestamp" if kind == "M" else "time", ticks, _TICKS_PER_SECOND[unit]


def as_cell(cell: Any) -> Any:
    """An object as None, a built-in number or string, or a kind of time and its days or seconds.

    An object that is none of those is returned as it is.
    """
    pandas = sys.modules.get("pandas")
    if cell is np.ma.masked or (pandas and (cell is pandas.NA or cell is pandas.NaT)):
        return None
    match cell:
        case datetime():
            return "timestamp", cell.replace(tzinfo=cell.tzinfo or timezone.utc).timestamp()
        case date():
            return "date", (cell - _EPOCH).days
        case time():
            return (
                "time",
                cell.hour * 3600 + cell.minute * 60 + cell.second + cell.microsecond / 1e6,
            )
        case timedelta():
            return "time", cell.total_seconds()
        case np.datetime64() | np.timedelta64():
            kind, ticks, per_unit = _times(np.array([cell]))  # type: ignore[misc]
            return None if np.isnat(cell) else (kind, ticks[0] / per_unit)
        case np.bool_() | np.integer():
            return cell.item()
        case np.floating():
            # The digits that a float32 shows, so that it matches a level of those digits.
            return float(str(cell))
        case numbers.Real() | Decimal():
            return float(cell)
    # A tuple would pass for a time.
    return list(cell) if isinstance(cell, tuple) else cell
