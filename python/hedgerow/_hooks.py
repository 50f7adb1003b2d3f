"""Connects the native training loop to the callbacks, objective and metric that a user wrote."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import _native
from ._booster import Booster
from ._booster.session import Session
from ._direction import is_maximized
from ._dmatrix import DMatrix
from ._membership import as_member
from ._train_args import RoundScores, StoppingRule, TrainArgs
from ._user_functions import Floats, Metric, Objective, call_metric, call_objective
from .callback import CallbackContainer, EarlyStopping, EvaluationMonitor, TrainingCallback


@dataclass
class UserCode:
    """The parts of a job that are written in Python."""

    callbacks: list[TrainingCallback]
    objective: Objective | None
    metric: Metric | None

    def __bool__(self) -> bool:
        return bool(self.callbacks) or self.objective is not None or self.metric is not None

    def container(
        self,
        print_period: int,
        rule: StoppingRule | None,
        logger: Callable[[str], None] | None = None,
        show_stdv: bool = False,
        is_cv: bool = False,
    ) -> CallbackContainer:
        """The callbacks, then those that `verbose_eval` and `early_stopping_rounds` stand for.

        As in XGBoost, those two come last, and see any scores that the others add to the log.
        """
        every = list(self.callbacks)
        if print_period:
            every.append(EvaluationMonitor(0, print_period, show_stdv, logger))
        if rule:
            every.append(EarlyStopping(rule[0], maximize=rule[1]))
        return CallbackContainer(every, self.metric, self.objective is not None, is_cv)


@dataclass
class ModelInputs:
    """One model of a job, with its data."""

    booster: Booster
    dtrain: DMatrix
    evals: Sequence[tuple[DMatrix, str]]


class Hooks:
    """What the native loop calls. `model` is what callbacks see: a booster, or `cv`'s folds."""

    def __init__(
        self,
        code: UserCode,
        callbacks: CallbackContainer,
        model: Any,
        models: Sequence[ModelInputs],
        link: _native.Link | None = None,
    ) -> None:
        self.objective, self.metric, self.model = code.objective, code.metric, model
        # Whether a callback has ended the job after a round.
        self.has_stopped = False
        # For each metric, whether higher is better; and the names that the user's metric gives.
        self.directions: dict[str, bool] = {}
        self.metric_names: set[str] = set()
        self._callbacks, self._models, self._link = callbacks, models, link
        self._epoch = 0
        self._sessions: list[Session] = []
        self._has_intervals = False

    @contextmanager
    def added_to(self, args: TrainArgs) -> Iterator[TrainArgs]:
        """The arguments for a job that calls these hooks. Its callbacks do any early stopping."""
        self._has_intervals = args.coverage is not None
        try:
            yield replace(args, hooks=self, record_scores=self._record, early_stopping=None)
        finally:
            self._release()

    def start(self, steppers: list[_native.Stepper], n_resumed: int) -> bool:
        """Gives each booster its running model. Like the next two, returns whether to stop."""
        for stepper, one in zip(steppers, self._models, strict=True):
            schema = one.booster._loaded and one.booster._loaded.schema
            session = Session(stepper, one.dtrain, schema, self._link.rank if self._link else None)
            session.start_running(one.evals)
            session.directions = self.directions
            one.booster._open(session)
            self._sessions.append(session)
        return self._callbacks._resume(self.model, n_resumed)

    def before_round(self, epoch: int) -> bool:
        self._epoch = epoch
        with as_member(self._link):
            if self._callbacks.before_iteration(self.model, epoch, self._models[0].dtrain, None):
                return True
        # A callback or a function may have given a matrix new weights or labels.
        for session, one in zip(self._sessions, self._models, strict=True):
            if session.train_on(one.dtrain) and self._has_intervals:
                raise _native.XGBoostError(
                    "dtrain changed during training, which with intervals has only some of its rows"
                )
            session.follow_evals()
        return False

    def after_round(self, epoch: int) -> bool:
        for one in self._models:
            one.booster._loaded = None
        with as_member(self._link):
            self.has_stopped = self._callbacks._after_scoring(self.model, epoch)
        return self.has_stopped

    def finish(self, model: _native.Model) -> _native.Model:
        """The model that the callbacks keep, given the one that was trained."""
        self._release()
        self.model._loaded = model
        with as_member(self._link):
            self.model = self._callbacks.after_training(self.model)
        kept: _native.Model = self.model._model_with_attributes()
        return kept

    def gradients(
        self, margins: Floats, data: _native.Dataset, model_idx: int, _: None
    ) -> tuple[Floats, Floats]:
        assert self.objective is not None
        matrix = _as_matrix(data, self._models[model_idx].dtrain)
        with as_member(self._link):
            return call_objective(self.objective, self._epoch, margins, matrix)

    def scores(
        self, predictions: Floats, data: _native.Dataset, model_idx: int, set_idx: int
    ) -> list[tuple[str, float, bool]]:
        assert self.metric is not None
        inputs = self._models[model_idx]
        # The metric may use the booster, whose copy of the model is now a round behind.
        inputs.booster._loaded = None
        pairs = call_metric(self.metric, predictions, _as_matrix(data, inputs.evals[set_idx][0]))
        self.metric_names.update(name for name, _ in pairs)
        return [(name, value, is_maximized(name)) for name, value in pairs]

    def _record(self, scores: RoundScores) -> None:
        for name, metric, mean, deviation, maximize in scores:
            self.directions[metric] = maximize
            spread = np.float64(mean), np.float64(deviation)
            self._callbacks._record(name, metric, spread if self._callbacks.is_cv else mean)

    def _release(self) -> None:
        for session in self._sessions:
            session.is_running = False


def _as_matrix(data: _native.Dataset, given: DMatrix) -> DMatrix:
    """The user's own matrix, unless the job has held some rows out or gathered other workers'."""
    return given if data.n_rows == given.num_row() else DMatrix._of(data)
