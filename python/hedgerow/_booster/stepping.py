"""Training a round at a time, on the objective's gradients or on the caller's."""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._arrays import as_floats
from .._dmatrix import DMatrix, dataset_of
from .._native import XGBoostError
from .._params import inherit
from .job import OpenJob, Scored
from .state import UNFITTED_START, State

Objective: TypeAlias = Callable[[NDArray[np.float32], DMatrix], tuple[Any, Any]]
Metric: TypeAlias = Callable[[NDArray[np.float32], DMatrix], Any]
Scores: TypeAlias = list[tuple[str, str, float]]

# By which XGBoost tells that a higher score is better, if nobody says.
_MAXIMIZED = ("auc", "pre", "map", "ndcg")


class Stepping(State):
    def update(self, dtrain: DMatrix, iteration: int, fobj: Objective | None = None) -> None:
        """Trains one more round. `iteration` is unused, since the model counts its rounds.

        Args:
            dtrain: The training data. Giving the same one each time keeps its margins at hand.
            iteration: Unused.
            fobj: Given the margins and `dtrain`, it returns the gradients and the hessians.
        """
        if fobj is not None:
            return self.boost(dtrain, iteration, fobj=fobj)
        self._job_on(dtrain, fits_intercept=True).stepper.step()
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
            raise XGBoostError("give either grad and hess, or fobj")
        stepper = self._job_on(dtrain, fits_intercept=False).stepper
        margins = stepper.begin_round()
        if fobj is not None:
            grad, hess = fobj(_squeezed(margins), dtrain)
        stepper.step_with(_like(margins, grad, "grad"), _like(margins, hess, "hess"))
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
        """Those of the parameters' metrics, and those of `feval`."""
        own: Scores = []
        custom: Scores = []
        for matrix, name in evals:
            if self._job is None:
                scores, predict = self._score_afresh(matrix, name)
            else:
                scores, predict = self._job.score(matrix, name)
            own += [(name, metric, value) for metric, value in scores]
            if feval is not None:
                result = feval(_squeezed(predict(output_margin)), matrix)
                pairs = result if isinstance(result, list) else [result]
                custom += [(name, metric, float(value)) for metric, value in pairs]
        return own, custom

    def _score_afresh(self, matrix: DMatrix, name: str) -> Scored:
        model, params = self._model, self._params
        data = dataset_of(matrix, name, model.schema)
        listed = ",".join(value for key, value in params if key == "eval_metric")
        metrics = [metric.strip("[] ") for metric in listed.split(",") if metric.strip("[] ")]
        is_off = dict(params).get("disable_default_eval_metric", "").lower() in ("1", "true")
        metrics = metrics or ([] if is_off else [model.default_metric])

        def predict(is_margin: bool) -> NDArray[np.float32]:
            output = "margin" if is_margin else "value"
            return model.predict(data, output, (0, model.n_rounds), [], self._n_threads)

        return model.evaluate(data, metrics, [], True, self._n_threads) if metrics else [], predict

    def _is_maximized(self, metric: str) -> bool:
        """What one of the job's own metrics declares, or else what XGBoost assumes of the name."""
        declared = self._job.directions if self._job else {}
        return declared.get(metric, metric.startswith(_MAXIMIZED) and metric != "mape")

    def _job_on(self, dtrain: DMatrix, fits_intercept: bool) -> OpenJob:
        if self._job is None or self._job.data is not dataset_of(
            dtrain, "dtrain", self._job.schema
        ):
            self._end_job()
            keeps_start = fits_intercept or self._loaded is not None
            params = self._params if keeps_start else inherit(UNFITTED_START, self._params)
            self._job, self._cache = OpenJob(dtrain, params, self._loaded), []
            if self.feature_names == dtrain.feature_names:
                self._feature_types = self._feature_types or dtrain.feature_types
        return self._job


def _squeezed(values: NDArray[np.float32]) -> NDArray[np.float32]:
    return values.reshape(-1) if values.shape[1] == 1 else values


def _like(margins: NDArray[np.float32], values: Any, what: str) -> NDArray[np.float32]:
    array = as_floats(values, what)
    if array.size != margins.size or (
        array.ndim == 2 and array.shape[1] not in (1, margins.shape[1])
    ):
        raise XGBoostError(f"{what} has the shape {array.shape}; expected {margins.shape}")
    with np.errstate(over="ignore"):
        return array.astype(np.float32, copy=False).reshape(margins.shape)
