"""Training parameters as the pairs of text that the native module parses, and plain counts."""

import functools
import operator
import sys
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, TypeAlias

import numpy as np

from . import _native
from ._config import get_config
from ._native import XGBoostError

Params: TypeAlias = Mapping[str, Any] | Iterable[tuple[str, Any]]
Pairs: TypeAlias = list[tuple[str, str]]
Path: TypeAlias = str | PathLike[str]


def as_pairs(params: Params | None) -> Pairs:
    """Each parameter that has a value, in order, as text."""
    return [(name, _as_text(value)) for name, value in as_items(params)]


def as_items(params: Params | None) -> list[tuple[str, Any]]:
    """Each parameter that has a value, in order."""
    given = params.items() if isinstance(params, Mapping) else params or ()
    try:
        return [(str(name), value) for name, value in given if value is not None]
    except (TypeError, ValueError):
        raise TypeError("params must be a dict or a list of (name, value) pairs") from None


def inherit(earlier: Iterable[tuple[str, str]], later: Pairs) -> Pairs:
    """`later`, after the known parameters of `earlier` that it does not set under any name."""
    given, spellings = {name for name, _ in later}, _spellings()
    known = ((name, value) for name, value in earlier if name in spellings)
    return [(name, value) for name, value in known if given.isdisjoint(spellings[name])] + later


def with_defaults(pairs: Pairs) -> Pairs:
    """With the number of threads that `set_config` has chosen, if they name none."""
    n_threads = get_config()["nthread"]
    return inherit([("nthread", str(n_threads))], pairs) if n_threads else pairs


def with_positions(params: Params | None, feature_names: list[str] | None) -> Pairs:
    """As `as_pairs`, with any features that constraints name turned into their positions."""
    names = feature_names or []

    def position(feature: int | str) -> int:
        if isinstance(feature, str) and feature not in names:
            raise XGBoostError(
                "Constrained features are not a subset of training data feature names: "
                f'"{feature}" is not one'
            )
        return names.index(feature) if isinstance(feature, str) else feature

    def placed(name: str, value: Any) -> Any:
        if name == "monotone_constraints" and isinstance(value, Mapping):
            signs = {position(feature): sign for feature, sign in value.items()}
            return [signs.get(idx, 0) for idx in range(max(signs, default=0) + 1)]
        if name == "interaction_constraints" and isinstance(value, list | tuple):
            return [list(map(position, group)) for group in value]
        return value

    return as_pairs([(name, placed(name, value)) for name, value in as_items(params)])


def threads_of(pairs: Pairs) -> int:
    """The number of threads that the parameters ask for."""
    values = dict(pairs)
    text = values.get("n_jobs", values.get("nthread", "0"))
    try:
        return as_threads(int(text))
    except ValueError:
        raise XGBoostError(f'parameter nthread: got "{text}"; expected a whole number') from None


def as_threads(nthread: int | None) -> int:
    """A number of threads, in which 0 stands for every core."""
    return as_count("nthread", max(nthread or get_config()["nthread"], 0))


def as_count(name: str, value: Any) -> int:
    try:
        if 0 <= (count := operator.index(value)) <= sys.maxsize:
            return count
    except TypeError:
        pass
    raise XGBoostError(f"{name} is {value!r}; expected a whole number, not negative")


@functools.cache
def _spellings() -> dict[str, list[str]]:
    """For each name of a known parameter, all the names of that parameter."""
    return {name: names for names in _native.param_spellings() for name in names}


def _as_text(value: Any) -> str:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, set | frozenset):
        value = sorted(value)
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_as_text, value))}]"
    return str(value)
