"""The one form in which data reaches the native module. `src/rows.rs` reads these fields."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float32 | np.float64]


@dataclass(slots=True)
class Csr:
    """A matrix in compressed sparse row form. Its arrays are contiguous."""

    n_features: int
    row_starts: NDArray[np.uintp]
    indices: NDArray[np.uint32]
    values: Floats


Matrix: TypeAlias = Floats | Csr
"""Numbers, with NaN for a missing one: a 2-D array or a sparse matrix."""


class Frame(NamedTuple):
    """Columns whose meaning the table reader decides."""

    n_rows: int
    columns: Any
    """A list of `Buffer`s, or a table that has Arrow's C stream."""


@dataclass(slots=True, kw_only=True)
class MetaInfo:
    """Labels, weights, names and the like: all about some rows except their feature values."""

    feature_names: list[str] | None = None
    # The columns that were declared categorical, in ascending order.
    categorical: Sequence[int] = ()
    labels: NDArray[np.float32] | None = None
    classes: list[Any] | None = None
    positive_class: str | None = None
    weights: NDArray[np.float32] | None = None
    base_margin: NDArray[np.float32] | None = None
    # With groups, there is a weight for each group or for each row.
    group_sizes: NDArray[np.uintp] | None = None
    query_ids: NDArray[np.uintp] | None = None
    time_bounds: tuple[NDArray[np.float32], NDArray[np.float32]] | None = None
    feature_weights: NDArray[np.float32] | None = None


@dataclass(slots=True)
class Rows(MetaInfo):
    """Features and their `MetaInfo`. The arrays may be the user's: never write to them."""

    values: Matrix | Frame
    shape: tuple[int, int]
    missing: float | None = None
    # Whether every column of strings is taken for categories, whatever they spell.
    keeps_strings: bool = False
