"""The validation scores of a training job: kept, and printed as they come."""

from collections import OrderedDict
from collections.abc import Callable
from typing import TypeAlias

from ._train_args import RoundScores

EvalsResult: TypeAlias = dict[str, dict[str, list[float]]]


class ScoreLog:
    """Prints every `period`th round and the last, or nothing if `period` is 0."""

    def __init__(self, period: int, show: Callable[..., None] = print) -> None:
        self.history: EvalsResult = {}
        self._period = period
        self._show = show
        self._n_rounds = 0
        self._unprinted: RoundScores = []

    def record(self, scores: RoundScores) -> None:
        """Takes in one round."""
        for name, metric, value, *_ in scores:
            self.history.setdefault(name, OrderedDict()).setdefault(metric, []).append(value)
        self._n_rounds += 1
        if self._period:
            self._unprinted = scores
            if (self._n_rounds - 1) % self._period == 0:
                self.print_latest()

    def print_latest(self) -> None:
        """Prints the latest round, unless that is done."""
        if self._unprinted:
            cells = (f"{name}-{metric}:{value:.5f}" for name, metric, value, *_ in self._unprinted)
            self._show(f"[{self._n_rounds - 1}]", *cells, sep="\t", flush=True)
            self._unprinted = []
