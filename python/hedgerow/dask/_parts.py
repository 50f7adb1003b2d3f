"""A partition's arrays, as the worker that has them sees them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from .. import _pandas, _scipy
from .._stacking import stack

Part: TypeAlias = dict[str, Any]
"""For some rows, the value of each argument of `DMatrix` that has an entry for every row."""


@dataclass
class PartReader:
    """How the workers make a `DMatrix` of their parts of one table."""

    options: dict[str, Any]
    """The arguments that are the same for all of its parts."""
    read_labels: Callable[[Any], dict[str, Any]]
    """The arguments that stand for some labels."""
    no_rows: Any
    """Its columns, if they may hold more than numbers, so that the workers must agree on them."""

    def arguments(self, parts: Sequence[Part]) -> dict[str, Any] | None:
        """The `DMatrix` arguments for the rows of `parts`, in order, if there are any."""
        # An empty partition may have the wrong types, since there is nothing to tell them by.
        if not (parts := [part for part in parts if n_rows(part)]):
            return None
        whole = concatenate(parts)
        return whole | self.options | (self.read_labels(whole["label"]) if "label" in whole else {})


def n_rows(part: Part) -> int:
    return int(part["data"].shape[0])


def concatenate(parts: Sequence[Part]) -> Part:
    return {name: stack([part[name] for part in parts]) for name in parts[0]}


def cut(part: Part, start: int, stop: int | None) -> Part:
    def rows(values: Any) -> Any:
        if _scipy.is_sparse(values):
            return values.tocsr()[start:stop]
        return values.iloc[start:stop] if _pandas.is_pandas(values) else values[start:stop]

    return {name: rows(values) for name, values in part.items()}
