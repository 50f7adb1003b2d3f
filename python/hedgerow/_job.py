"""What `train` and `cross_validate` both hand to the native module."""

from collections.abc import Callable
from dataclasses import dataclass, field

from . import _native
from ._params import Pairs, Path, as_count
from ._warnings import warn


@dataclass
class Job:
    params: Pairs
    n_rounds: int
    record_scores: Callable[[list[tuple[str, str, float]]], None]
    early_stopping: tuple[int, bool | None] | None
    checkpoint: Path | None
    log: Path | None
    coverage: float | None
    validation: list[tuple[str, _native.Dataset]] = field(default_factory=list)
    start: _native.Model | None = None
    warn: Callable[[str], None] = warn
    # For a worker of a cluster, which must share no threads with another in its process.
    n_own_threads: int | None = None


def stopping_rule(n_rounds: int | None, maximize: bool | None) -> tuple[int, bool | None] | None:
    """The patience of early stopping, and whether it maximizes if that was said."""
    if n_rounds:
        patience = as_count("early_stopping_rounds", n_rounds)
        return patience, None if maximize is None else bool(maximize)
    if maximize:
        warn("maximize is unused without early_stopping_rounds")
    return None
