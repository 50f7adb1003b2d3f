"""The one form in which data reaches the native module. `src/rows.rs` reads these fields."""

from dataclasses import dataclass, field
from typing import TypeAlias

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


Values: TypeAlias = Floats | Csr | list[Floats]
"""Features, with NaN for a missing one: a 2-D array, a sparse matrix or a list of columns."""


Categories: TypeAlias = dict[int, list[str] | None]
"""For each categorical feature, the names that its codes stand for, or None for bare codes."""

Column: TypeAlias = tuple[Floats, list[str] | None]
"""A feature's numbers, or its codes and the names that they stand for."""


@dataclass(slots=True, kw_only=True)
class Notes:
    """What is known of some rows but their features' values."""

    feature_names: list[str] | None = None
    categories: Categories = field(default_factory=dict)
    labels: NDArray[np.float32] | None = None
    classes: list[str] | None = None
    weights: NDArray[np.float32] | None = None
    base_margin: NDArray[np.float32] | None = None
    # With groups, there is a weight for each group or for each row.
    group_sizes: NDArray[np.uintp] | None = None
    query_ids: NDArray[np.uintp] | None = None
    time_bounds: tuple[NDArray[np.float32], NDArray[np.float32]] | None = None
    feature_weights: NDArray[np.float32] | None = None


@dataclass(slots=True)
class Rows(Notes):
    """Features and their notes. The arrays may be the user's: never write to them."""

    values: Values
    shape: tuple[int, int]

    @staticmethod
    def of_columns(columns: list[Column], names: list[str] | None, n_rows: int) -> "Rows":
        categories: Categories = {idx: own for idx, (_, own) in enumerate(columns) if own}
        shape = (n_rows, len(columns))
        return Rows([one for one, _ in columns], shape, feature_names=names, categories=categories)
