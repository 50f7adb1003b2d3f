"""Training a round at a time, on the objective's gradients or on the caller's."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeAlias

from .. import _native
from .._direction import is_maximized
from .._dmatrix import DMatrix, dataset_of, training_data
from .._native import XGBoostError
from .._user_functions import (
    Floats,
    Metric,
    Objective,
    as_derivatives,
    call_metric,
    call_objective,
)
from .session import Session
from .state import State

Scores: TypeAlias = list[tuple[str, str, float]]


class Stepping(State):
    def update(self, dtrain: DMatrix, iteration: int, fobj: Objective | None = None) -> None:
        """Trains one more round.

        Args:
            dtrain: The training data. Its margins are kept for as long as the matrix is.
            iteration: Only for an `objective.Objective`, since the model counts its rounds.
            fobj: Given the margins and `dtrain`, it returns the gradients and the hessians.
        """
        if fobj is not None:
            return self.boost(dtrain, iteration, fobj=fobj)
        self._stepper_on(dtrain, fits_intercept=True).step()
        self._loaded = None

    def boost(
        self,
        dtrain: DMatrix,
        iteration: int,
        grad: Any = None,
        hess: Any = None,
        *,
        fobj: Objective | None = None,
    ) -> None:
        """Trains one more round on these derivatives, or on those that `fobj` gives.

        Each is rows by outputs, or flat in that order. No weight multiplies them.
        """
        if (fobj is None) == (grad is None) or (fobj is None) == (hess is None):
            raise XGBoostError("Provide either the objective as fobj, or both grad and hess")
        stepper = self._stepper_on(dtrain, fits_intercept=False)
        margins = stepper.begin_round()
        if fobj is None:
            stepper.step_with(*as_derivatives(margins, grad, hess))
        else:
            stepper.step_with(*call_objective(fobj, iteration, margins, dtrain))
        self._loaded = None

    def eval_set(
        self,
        evals: Iterable[tuple[DMatrix, str]],
        iteration: int = 0,
        feval: Metric | None = None,
        output_margin: bool = True,
    ) -> str:
        """The metrics on each of some named sets, as a line of XGBoost's log.

        Args:
            evals: Pairs of labelled data and a name.
            iteration: The number that starts the line.
            feval: Given the predictions and the data, it returns a name and a score, or a list.
            output_margin: Whether `feval` is given margins.
        """
        own, custom = self._scores(evals, feval, output_margin)
        cells = [f"{name}-{metric}:{value:.17f}" for name, metric, value in own]
        cells += [f"{name}-{metric}:{value:f}" for name, metric, value in custom]
        return "\t".join([f"[{iteration}]", *cells])

    def eval(self, data: DMatrix, name: str = "eval", iteration: int = 0) -> str:
        """As `eval_set`, for one set."""
        return self.eval_set([(data, name)], iteration)

    def _scores(
        self, evals: Iterable[tuple[DMatrix, str]], feval: Metric | None, output_margin: bool
    ) -> tuple[Scores, Scores]:
        """The scores of the parameters' metrics, and those of `feval`."""
        own: Scores = []
        custom: Scores = []
        for matrix, name in evals:
            if self._session is None:
                scores, predict = self._score_uncached(matrix, name)
            else:
                scores = self._session.scores(matrix, name)
                predict = partial(self._session.predict, matrix)
            own += [(name, metric, value) for metric, value in scores]
            if feval is not None:
                pairs = call_metric(feval, predict(output_margin), matrix)
                custom += [(name, metric, value) for metric, value in pairs]
        return own, custom

    def _score_uncached(
        self, matrix: DMatrix, name: str
    ) -> tuple[list[tuple[str, float]], Callable[[bool], Floats]]:
        """The metrics on some rows, and what gives their values or, if told True, their margins."""
        model, params = self._model, self._params
        data = dataset_of(matrix, name, model.schema)
        listed = ",".join(value for key, value in params if key == "eval_metric")
        metrics = [metric.strip("[] ") for metric in listed.split(",") if metric.strip("[] ")]
        is_off = dict(params).get("disable_default_eval_metric", "").lower() in ("1", "true")
        metrics = metrics or ([] if is_off else [model.default_metric])

        def predict(is_margin: bool) -> Floats:
            output = "margin" if is_margin else "value"
            return model.predict(data, output, (0, model.n_rounds), [], self._n_threads)

        return model.evaluate(data, metrics, [], True, self._n_threads) if metrics else [], predict

    def _is_maximized(self, metric: str) -> bool:
        """What a built-in metric declares, or else what the name says."""
        declared = self._session.directions if self._session else {}
        return declared.get(metric, is_maximized(metric))

    def _stepper_on(self, dtrain: DMatrix, fits_intercept: bool) -> _native.Stepper:
        self._refuse_while_running()
        if self._session is None:
            params, start = self._starting_point(dtrain, fits_intercept)
            stepper = _native.Stepper(training_data(dtrain, start), params, start)
            self._open(session := Session(stepper, dtrain, start and start.schema))
            if self.feature_names == dtrain.feature_names:
                self._feature_types = self._feature_types or dtrain.feature_types
            return session.stepper
        if self._session.train_on(dtrain):
            self._loaded = None
        return self._session.stepper

    def _bookmark(self) -> None:
        """Marks the latest round for `_model_at`, without copying the model each time."""
        if self._session is None:
            self._bookmarked = self._model.n_rounds, self._model
        else:
            self._session.stepper.bookmark()
            self._session.bookmark, self._bookmarked = self.num_boosted_rounds(), None

    def _model_at(self, n_rounds: int) -> _native.Model:
        """The model as it was at its bookmark, which may have come with a checkpoint."""
        if self._bookmarked is not None and self._bookmarked[0] == n_rounds:
            return self._bookmarked[1]
        if self._session is None:
            return self._model.slice(0, n_rounds, 1)
        return self._session.stepper.model_at(n_rounds)
