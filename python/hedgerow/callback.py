"""What `train`, `cv` and the estimators call around each round, as in `xgboost.callback`."""

import os
import pickle
import sys
from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from ._booster import Booster, Metric
from ._direction import warn_if_xgboost_differs
from ._dmatrix import DMatrix
from ._native import XGBoostError, write_bytes
from ._params import Path, as_count

__all__ = [
    "CallbackContainer",
    "EarlyStopping",
    "EvaluationMonitor",
    "LearningRateScheduler",
    "TrainingCallback",
    "TrainingCheckPoint",
]

EvalsLog: TypeAlias = dict[str, dict[str, list[Any]]]
_HOOKS = ("before_training", "after_training", "before_iteration", "after_iteration")


class TrainingCallback:
    """The base of a callback. One written for XGBoost's class works too.

    `model` is the `Booster`, or in `cv` the folds together. `evals_log` is
    `{set: {metric: [a score for each round]}}`, in which `cv` has pairs of a mean and a deviation.
    """

    EvalsLog: TypeAlias = EvalsLog

    def before_training(self, model: Any) -> Any:
        """Returns the model to train."""
        return model

    def after_training(self, model: Any) -> Any:
        """Returns the model to keep."""
        return model

    def before_iteration(self, model: Any, epoch: int, evals_log: EvalsLog) -> bool:
        """Returns whether to stop. `epoch` counts this job's rounds from 0."""
        return False

    def after_iteration(self, model: Any, epoch: int, evals_log: EvalsLog) -> bool:
        """Returns whether to stop."""
        return False


class CallbackContainer:
    """Calls some callbacks in turn, and scores each round for them into `history`.

    Args:
        callbacks: Those to call. The first that asks to stop is the last to be called.
        metric: A metric in Python, as `Booster.eval_set` takes one.
        output_margin: Whether that is given margins.
        is_cv: Whether the model is the folds of `cv`.
    """

    def __init__(
        self,
        callbacks: Iterable[TrainingCallback],
        metric: Metric | None = None,
        output_margin: bool = True,
        is_cv: bool = False,
    ) -> None:
        self.callbacks = list(dict.fromkeys(callbacks))
        if not all(hasattr(one, hook) for one in self.callbacks for hook in _HOOKS):
            raise TypeError("each callback must be an instance of `TrainingCallback`")
        if metric is not None and not callable(metric):
            raise TypeError("custom_metric must be a function; give a metric's name as eval_metric")
        self.metric, self.is_cv, self._output_margin = metric, is_cv, output_margin
        self.history: EvalsLog = OrderedDict()

    def before_training(self, model: Any) -> Any:
        """Passes the model through each callback."""
        return self._pass("before_training", model)

    def after_training(self, model: Any) -> Any:
        """Passes the model through each callback."""
        return self._pass("after_training", model)

    def before_iteration(
        self, model: Any, epoch: int, dtrain: DMatrix, evals: Sequence[tuple[DMatrix, str]] | None
    ) -> bool:
        """Returns whether any callback asks to stop."""
        return any(one.before_iteration(model, epoch, self.history) for one in self.callbacks)

    def after_iteration(
        self, model: Any, epoch: int, dtrain: DMatrix, evals: Sequence[tuple[DMatrix, str]] | None
    ) -> bool:
        """Scores the round, and returns whether any callback asks to stop."""
        own, custom = model._scores(evals or (), self.metric, self._output_margin)
        for name, metric, score in own + custom:
            self._record(name, metric, score)
        return self._after_scoring(model, epoch)

    def _record(self, name: str, metric: str, score: Any) -> None:
        self.history.setdefault(name, OrderedDict()).setdefault(metric, []).append(score)

    def _after_scoring(self, model: Any, epoch: int) -> bool:
        return any(one.after_iteration(model, epoch, self.history) for one in self.callbacks)

    def _resume(self, model: Any, n_rounds: int) -> bool:
        stoppers = [one for one in self.callbacks if isinstance(one, EarlyStopping)]
        answers = [one._resume(model, n_rounds, self.history) for one in stoppers]
        return any(answers)

    def _pass(self, hook: str, model: Any) -> Any:
        for callback in self.callbacks:
            shown = _XGBoostProxy(model) if _expects_xgboost(callback, model) else model
            if (returned := getattr(callback, hook)(shown)) is None:
                raise TypeError(f"{type(callback).__name__}.{hook} must return the model")
            model = model if returned is shown else returned
        return model


class _XGBoostProxy:
    """A `Booster` that passes for XGBoost's. Optuna's callback tells `train` from `cv` by that."""

    def __init__(self, booster: Booster) -> None:
        self._booster = booster

    def __getattribute__(self, name: str) -> Any:
        if name == "__class__":
            return sys.modules["xgboost"].Booster
        return getattr(object.__getattribute__(self, "_booster"), name)

    def __getitem__(self, rounds: int | slice) -> Booster:
        booster: Booster = object.__getattribute__(self, "_booster")
        return booster[rounds]


def _expects_xgboost(callback: object, model: object) -> bool:
    packages = [kind.__module__.partition(".")[0] for kind in type(callback).__mro__]
    return "xgboost" in packages and isinstance(model, Booster)


class LearningRateScheduler(TrainingCallback):
    """After each round, sets the learning rate to what a function or a list gives for it."""

    def __init__(self, learning_rates: Callable[[int], float] | Sequence[float]) -> None:
        if not callable(learning_rates) and not isinstance(learning_rates, Sequence | np.ndarray):
            raise TypeError("Invalid learning rates; expected a function or a list")
        self.learning_rates = learning_rates

    def after_iteration(self, model: Any, epoch: int, evals_log: EvalsLog) -> bool:
        rates = self.learning_rates
        model.set_param("learning_rate", rates(epoch) if callable(rates) else rates[epoch])
        return False


class EarlyStopping(TrainingCallback):
    """Stops when a score has not improved for some rounds, and notes the best in the model.

    Args:
        rounds: How many rounds to wait.
        metric_name: The metric to watch, by default the last.
        data_name: The set to watch it on, by default the last.
        maximize: Whether higher is better. By default a built-in metric says. One in Python is
            maximized if it has the name of a built-in that is, or a name that ends in `_score`.
        save_best: Whether training returns the model as it was at its best. Not for `cv`.
        min_delta: By how much a score must be better.

    Attributes:
        stopping_history: The scores that it has watched, as `{set: {metric: [...]}}`.
        best_scores: The same, with only those that were the best so far.
    """

    _best: float | None
    _best_epoch: int | None

    def __init__(
        self,
        rounds: int,
        metric_name: str | None = None,
        data_name: str | None = None,
        maximize: bool | None = None,
        save_best: bool | None = False,
        min_delta: float = 0.0,
    ) -> None:
        if not min_delta >= 0:
            raise XGBoostError(f"min_delta must be greater or equal to 0; got {min_delta}")
        self.rounds, self.metric_name, self.data = (
            as_count("rounds", rounds),
            metric_name,
            data_name,
        )
        self.maximize, self.save_best, self.min_delta = maximize, save_best, min_delta
        self._start(0)

    def before_training(self, model: Any) -> Any:
        if self.save_best and hasattr(model, "cvfolds"):
            raise XGBoostError(
                "`save_best` is not applicable to the `cv` function, which returns no model"
            )
        self._start(model.num_boosted_rounds())
        return model

    def after_iteration(self, model: Any, epoch: int, evals_log: EvalsLog) -> bool:
        if not evals_log:
            raise XGBoostError(
                "Must have at least 1 validation dataset for early stopping, and a metric"
            )
        self._observe(model, epoch, evals_log, -1)
        if self.save_best and self._best_epoch == epoch:
            # Later rounds change what dart and gblinear learned earlier, so a slice would not do.
            model._bookmark()
        return self._is_out_of_patience()

    def after_training(self, model: Any) -> Any:
        if not self.save_best or self._best_epoch is None:
            return model
        best = model.copy()
        best._loaded = model._model_at(self.starting_round + self._best_epoch + 1)
        return best

    def _resume(self, model: Any, n_rounds: int, evals_log: EvalsLog) -> bool:
        """Takes in the scores of a checkpoint's rounds, and returns whether to stop."""
        for epoch in range(n_rounds if evals_log else 0):
            self._observe(model, epoch, evals_log, epoch - n_rounds)
        return self._is_out_of_patience()

    def _observe(self, model: Any, epoch: int, evals_log: EvalsLog, position: int) -> None:
        """Compares the score at `position` in the log, which is that of `epoch`, with the best."""
        name, of_set = _chosen(evals_log, self.data, "dataset")
        metric, scores = _chosen(of_set, self.metric_name, "metric")
        self.stopping_history.setdefault(name, {}).setdefault(metric, []).append(scores[position])
        score = scores[position][0] if isinstance(scores[position], tuple) else scores[position]
        if self.maximize is None and self._best is None:
            warn_if_xgboost_differs(metric)
        maximize = model._is_maximized(metric) if self.maximize is None else self.maximize
        gain = np.inf if self._best is None else (score - self._best) * (1 if maximize else -1)
        if gain > self.min_delta and not np.isnan(score):
            self._best, self._best_epoch, self.current_rounds = score, epoch, 0
            self.best_scores.setdefault(name, {}).setdefault(metric, []).append(scores[position])
            model.set_attr(best_iteration=self.starting_round + epoch, best_score=score)
        else:
            self.current_rounds += self._best is not None

    def _is_out_of_patience(self) -> bool:
        return self.current_rounds >= max(self.rounds, 1)

    def _start(self, n_rounds_before: int) -> None:
        self.starting_round, self.current_rounds = n_rounds_before, 0
        self._best = self._best_epoch = None
        self.stopping_history: EvalsLog = {}
        self.best_scores: EvalsLog = {}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # XGBoost pickles this setting under a private name.
        vars(self).update({"min_delta": state.get("_min_delta", 0.0)} | state)


class EvaluationMonitor(TrainingCallback):
    """Prints the scores of every `period`th round and of the last.

    Args:
        rank: The worker that prints, on Dask.
        period: How many rounds apart the lines are.
        show_stdv: Whether to show the deviations in `cv`.
        logger: What to give each line to, in place of printing it.
    """

    def __init__(
        self,
        rank: int = 0,
        period: int = 1,
        show_stdv: bool = False,
        logger: Callable[[str], None] | None = None,
    ) -> None:
        self.printer_rank, self.period = rank, max(as_count("period", period), 1)
        self.show_stdv, self._logger = show_stdv, logger
        self._unprinted: str | None = None

    def after_iteration(self, model: Any, epoch: int, evals_log: EvalsLog) -> bool:
        cells = [
            f"\t{name}-{metric}:{self._shown(scores[-1])}"
            for name, of_set in evals_log.items()
            for metric, scores in of_set.items()
        ]
        prints = _rank_of(model) == self.printer_rank
        self._unprinted = f"[{epoch}]{''.join(cells)}\n" if cells and prints else None
        if epoch % self.period == 0:
            self._print_latest()
        return False

    def after_training(self, model: Any) -> Any:
        self._print_latest()
        return model

    def _shown(self, score: Any) -> str:
        parts = score[: 1 + self.show_stdv] if isinstance(score, tuple) else [score]
        return "+".join(f"{part:.5f}" for part in parts)

    def _print_latest(self) -> None:
        line, self._unprinted = self._unprinted, None
        if line:
            self._logger(line) if self._logger else print(line, end="", flush=True)


class TrainingCheckPoint(TrainingCallback):
    """Saves the model as `NAME_ROUND.ubj` or `.pkl` every so many rounds.

    For a job that resumes by itself, use `train(checkpoint=...)`.
    """

    default_format = "ubj"

    def __init__(
        self, directory: Path, name: str = "model", as_pickle: bool = False, interval: int = 100
    ) -> None:
        self._stem, self._as_pickle = os.path.join(directory, name), as_pickle
        self._interval, self._first_round = max(as_count("interval", interval), 1), 0

    def before_training(self, model: Any) -> Any:
        self._first_round = model.num_boosted_rounds()
        return model

    def after_iteration(self, model: Any, epoch: int, evals_log: EvalsLog) -> bool:
        if epoch > 0 and epoch % self._interval == 0 and _rank_of(model) == 0:
            path = f"{self._stem}_{self._first_round + epoch}"
            if self._as_pickle:
                write_bytes(f"{path}.pkl", pickle.dumps(model))
            else:
                model.save_model(f"{path}.{self.default_format}")
        return False


def _rank_of(model: Any) -> int:
    return model._rank if isinstance(model, Booster) else 0


def _chosen(entries: dict[str, Any], name: str | None, kind: str) -> tuple[str, Any]:
    """The entry of this name, or the last."""
    name = name or list(entries)[-1]
    if name not in entries:
        raise XGBoostError(f"No {kind} named: {name}; expected one of {', '.join(entries)}")
    return name, entries[name]
