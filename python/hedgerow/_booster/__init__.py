"""A model. Each file here gives `Booster` one group of its methods."""

from collections.abc import Iterator
from types import EllipsisType
from typing import Any, SupportsIndex

from .. import _native
from .._native import XGBoostError
from .._params import Pairs, as_count
from .._user_functions import Metric, Objective
from .describing import Describing
from .state import ModelSource
from .stepping import Stepping

__all__ = ["Booster", "Metric", "ModelSource", "Objective"]


class Booster(Describing, Stepping):
    """A model, from `train`, a file or `update`. Many threads may predict with it at once.

    Args:
        params: The parameters for further rounds. `nthread` also sets the threads that predict.
        cache: The training data first, if it is to predict or to be described before any round.
        model_file: What to pass to `load_model`, or another `Booster` to copy.
    """

    def copy(self) -> "Booster":
        """A model that later changes to this one leave alone."""
        return Booster(model_file=self)

    def reset(self) -> "Booster":
        """Lets go of the data and the margins that training has kept, and returns itself."""
        if self._session is None or not self._session.is_running:
            self._end_session()
            self._staged.clear()
        return self

    __copy__ = copy

    def __deepcopy__(self, _: Any) -> "Booster":
        return self.copy()

    def __getitem__(self, rounds: int | slice | EllipsisType) -> "Booster":
        """A model of one round, or of `booster[start:stop:step]`, with the same intercept.

        Rounds count from 0, and a `stop` of 0 is the end. The slice has no `best_iteration`.
        """
        n_rounds = self._model.n_rounds
        if isinstance(rounds, tuple):
            raise XGBoostError("Only supports slicing through 1 dimension, that of the rounds")
        if not isinstance(rounds, slice | EllipsisType | SupportsIndex):
            raise TypeError(f"Expecting an int or a slice of rounds; got a {type(rounds).__name__}")
        if isinstance(rounds, EllipsisType):
            start, stop, step = 0, n_rounds, 1
        elif isinstance(rounds, slice):
            start = as_count("the start of a slice", rounds.start or 0)
            stop = as_count("the end of a slice", rounds.stop or n_rounds)
            step = as_count("the step of a slice", 1 if rounds.step is None else rounds.step)
        else:
            start = as_count("the round", rounds)
            stop, step = start + 1, 1
        if stop > n_rounds:
            raise IndexError(f"Layer index out of range: asked for round {stop - 1} of {n_rounds}")
        part = Booster._of(self._model_with_attributes().slice(start, stop, step), self._params)
        part._feature_types = self._feature_types
        return part

    def __iter__(self) -> Iterator["Booster"]:
        """A model of each round."""
        return (self[round_idx] for round_idx in range(self._model.n_rounds))

    @staticmethod
    def _of(model: _native.Model, params: Pairs) -> "Booster":
        booster = Booster(params)
        booster._take(model)
        return booster
