"""The rows that `validation_fraction` keeps out of training."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._dmatrix import DMatrix
from .._native import XGBoostError


def hold_out(data: DMatrix, fraction: Any, seed: int, by_class: bool) -> tuple[DMatrix, DMatrix]:
    """The rows to train on, and the rest. Queries stay whole, and every class is trained on."""
    if not isinstance(fraction, Real) or not 0 < float(fraction) < 1:
        raise XGBoostError(f"validation_fraction is {fraction!r}; expected above 0 and below 1")
    sizes, labels = data.get_group().astype(np.intp), data.get_label()
    n_units = len(sizes) or data.num_row()
    strata = labels if by_class and labels.ndim == 1 else np.zeros(n_units)
    order = np.lexsort((np.random.default_rng(seed % 2**64).random(n_units), strata))
    # Evenly spaced places in that order give each class its share. A class's first is never one.
    is_spaced = np.diff(np.floor(np.arange(n_units + 1) * float(fraction) + 0.5)) > 0
    is_held = np.empty(n_units, np.bool_)
    is_held[order] = is_spaced & (np.diff(strata[order], prepend=np.nan) == 0)
    if not is_held.any():
        units = "queries" if len(sizes) else "rows"
        raise XGBoostError(f"validation_fraction={fraction} of {n_units} {units} holds none out")

    def part(is_in: NDArray[np.bool_]) -> DMatrix:
        if not len(sizes):
            return data.slice(np.flatnonzero(is_in))
        rows = data.slice(np.flatnonzero(np.repeat(is_in, sizes)), allow_groups=True)
        rows.set_group(sizes[is_in])
        return rows

    return part(~is_held), part(is_held)
