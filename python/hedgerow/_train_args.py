"""The arguments that training hands to the native module."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeAlias

from . import _native
from ._params import Pairs, Path, as_count
from ._warnings import warn

RoundScores: TypeAlias = list[tuple[str, str, float, float, bool]]
"""Each score's set, metric, mean and deviation over the folds, and whether higher is better."""

StoppingRule: TypeAlias = tuple[int, bool | None]
"""The patience of early stopping, and whether it maximizes if that was said."""


@dataclass
class TrainArgs:
    params: Pairs
    n_rounds: int
    early_stopping: StoppingRule | None = None
    checkpoint: Path | None = None
    log: Path | None = None
    coverage: float | None = None
    validation: list[tuple[str, _native.Dataset]] = field(default_factory=list)
    start: _native.Model | None = None
    record_scores: Callable[[RoundScores], None] = print
    warn: Callable[[str], None] = warn
    # A `Hooks`, if the job has callbacks or functions in Python.
    hooks: object = None
    # For a worker of a cluster, which must share no threads with another in its process.
    n_own_threads: int | None = None


@dataclass
class AutoArgs:
    params: Pairs
    effort: str
    time_limit: float | None
    coverage: float | None
    groups: list[int] | None
    times: list[float] | None
    # Is given the candidate's position, their number, its rounds, the metric and the best score.
    show_progress: Callable[[int, int, int, str, float], None]


def stopping_rule(n_rounds: int | None, maximize: bool | None) -> StoppingRule | None:
    if n_rounds:
        patience = as_count("early_stopping_rounds", n_rounds)
        return patience, None if maximize is None else bool(maximize)
    if maximize:
        warn("maximize is unused without early_stopping_rounds")
    return None
