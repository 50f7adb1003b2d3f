"""Anything that NumPy can read, as an array of floats."""

from typing import Any

import numpy as np

from ._native import XGBoostError
from ._rows import Floats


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
