"""The frame that a `DMatrix` was made from. What its cells mean may depend on the model."""

import copy
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _features, _native, _pandas
from ._native import XGBoostError
from ._rows import Csr, Frame, Rows
from ._warnings import warn

# Past this, float32 merges whole numbers, which a model may know as different categories.
_EXACT_UP_TO = 2**24


@dataclass
class Source:
    data: Any
    missing: float | None
    n_threads: int
    positions: NDArray[np.uintp] | None = None
    """The rows that a slice has."""
    # The reader's findings, which matter only if a new model is trained on the frame.
    notices: list[str] = field(default_factory=list)
    refusal: str | None = None

    def read_without_model(self, rows: Rows, max_bin: int | None) -> _native.Dataset:
        """Ambiguous strings, such as 01/02/2024, are kept as categories until a model is known."""
        options = (None, max_bin, self.n_threads, self.notices.append)
        try:
            return _native.Dataset(rows, *options)
        except XGBoostError as error:
            self.refusal = str(error)
        return _native.Dataset(replace(rows, keeps_strings=True), *options)

    def report_for_new_model(self) -> None:
        """Gives the warnings and errors of `read_without_model`, now that they matter."""
        if self.refusal:
            raise XGBoostError(self.refusal)
        while self.notices:
            warn(self.notices.pop(0))

    def select(self, rows: NDArray[np.uintp]) -> "Source":
        return replace(self, positions=rows if self.positions is None else self.positions[rows])

    def read_for(self, schema: _native.Schema, names: list[str] | None) -> _native.Dataset:
        rows = _features.read_features(self.data, self.missing, by_columns=True)
        # A frame whose names were dropped goes by position.
        rows.feature_names = names or (rows.feature_names and schema.names)
        dataset = _native.Dataset(rows, schema, None, self.n_threads, warn)
        return dataset if self.positions is None else dataset.select(self.positions)


def is_plain(rows: Rows) -> bool:
    """Whether the rows are just numbers, which every model and every batch reads alike."""
    if not isinstance(values := rows.values, Frame):
        return isinstance(values, Csr) or rows.feature_names is None or _is_small(values)
    if isinstance(values.columns, list):
        return all(isinstance(one, np.ndarray) and _is_small(one) for one in values.columns)
    schema = values.columns.schema
    types = schema.values() if isinstance(schema, Mapping) else schema.types
    return all(str(kind).lower() in ("float", "float32") for kind in types)


def _is_small(array: NDArray[Any]) -> bool:
    if array.itemsize < 8:
        return True
    low, high = (end.reduce(array, axis=None, initial=0) for end in (np.fmin, np.fmax))
    return bool(low >= -_EXACT_UP_TO and high <= _EXACT_UP_TO)


def snapshot(data: Any, rows: Rows) -> Any:
    """The `data` of these `rows`, safe from later changes. A frame's memory is shared."""
    if _pandas.is_pandas(data):
        return _pandas.snapshot(_pandas.as_frame(data))
    if isinstance(data, Mapping):
        return {name: copy.copy(column) for name, column in data.items()}
    if isinstance(rows.values, Frame) and not isinstance(table := rows.values.columns, list):
        polars = sys.modules.get("polars")
        return table.clone() if polars and isinstance(table, polars.DataFrame) else table
    return data.copy() if isinstance(data, np.ndarray) else np.array(data, object)
