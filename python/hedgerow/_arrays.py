"""Anything that NumPy can read, as an array of floats."""

from typing import Any

import numpy as np

from ._native import XGBoostError
from ._rows import Floats


def as_floats(data: Any, what: str) -> Floats:
    """`data` as float32 if its type surely fits, and otherwise as float64.

    A float array is returned as it is. Narrowing float64 is left to the native module, which
    notices what that loses.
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
    return floats


def has_text(cells: Any) -> bool:
    return cells.dtype.kind in "OUT" and any(isinstance(cell, str) for cell in cells.flat)
