"""The estimators that need no tuning."""

import sys
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from sklearn.utils.validation import check_consistent_length

from .. import _native
from .._booster import Booster
from .._config import get_config
from .._dmatrix import DMatrix, training_data
from .._features import ReadFor
from .._native import XGBoostError
from .._params import with_defaults, with_positions
from .._targets import read_ids
from .._train_args import AutoArgs
from .._warnings import warn
from ._classifier import XGBClassifier
from ._model import XGBModel, XGBRegressor
from ._progress import ProgressLine, is_interactive

if TYPE_CHECKING:
    from typing import Self

Effort = Literal["fast", "good", "best"]
_NOT_FOR_TRAINING = ("effort", "time_limit", "verbose")


class AutoModel(XGBModel):
    """Chooses its own settings by cross-validation, and gives one ordinary model.

    Any further keyword is a parameter of training, such as `quantile_alpha`, and holds for every
    candidate. With no `time_limit`, the model is the same for any `n_jobs`.

    Args:
        effort: "fast", "good" or "best", which take about 1, 5 and 30 parts of time.
        time_limit: Seconds after which to stop, and keep the best model so far. Ctrl-C does so too.
        objective: The name of the loss. By default, log loss or squared error.
        eval_metric: The name of the metric that decides between models. By default the objective's.
        intervals: The share of labels for `predict_interval` or `predict_set` to hold, by default
            0.9. They are calibrated on the out-of-fold predictions, so no row is set aside.
        verbose: Whether to show progress and `summary_`. By default, in a terminal or a notebook.
        n_jobs, random_state, monotone_constraints, interaction_constraints, missing, feature_types:
            As for `XGBModel`.

    Attributes:
        metric_: The name of the metric.
        oof_score_: Its value on rows that were held out of the folds which predicted them.
        constant_score_: The same for a constant.
        summary_: Those scores and what was chosen, for people to read.
        suspicious_features_: The names or positions of the columns that each all but give the
            label. Each also draws a warning.
    """

    importance_type = "total_gain"

    def __init__(
        self,
        *,
        effort: Effort = "good",
        time_limit: float | None = None,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | np.random.Generator | None = None,
        objective: str | None = None,
        eval_metric: str | None = None,
        monotone_constraints: str | Sequence[int] | Mapping[str, int] | None = None,
        interaction_constraints: str | Sequence[Sequence[int | str]] | None = None,
        intervals: float | None = None,
        missing: float = np.nan,
        feature_types: Sequence[str] | None = None,
        verbose: bool | None = None,
        **kwargs: Any,
    ) -> None:
        self.effort = effort
        self.time_limit = time_limit
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.objective = objective
        self.eval_metric = eval_metric
        self.monotone_constraints = monotone_constraints
        self.interaction_constraints = interaction_constraints
        self.intervals = intervals
        self.missing = missing
        self.feature_types = feature_types
        self.verbose = verbose
        if kwargs:
            self.kwargs = kwargs

    def fit(  # type: ignore[override]
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        base_margin: Any = None,
        groups: Any = None,
        time: Any = None,
    ) -> "Self":
        """Trains a model.

        Args:
            X: The features: an array, a sparse matrix or a frame, which may hold text and dates.
            y: The labels.
            sample_weight: How much each row counts.
            base_margin: The margins from which the rows start, such as the log of an exposure.
            groups: Each row's group, such as its patient. A group's rows stay in one fold.
            time: Each row's date or number in time, or the name of that column of `X`. The model
                is then chosen by how well earlier rows predict the latest.
        """
        if groups is not None and time is not None:
            raise XGBoostError("folds can follow groups or time, and not both")
        if callable(self.objective) or callable(self.eval_metric):
            raise XGBoostError(
                "give the objective and the metric by name; a plugin can add your own"
            )
        limit = self.time_limit
        if limit is not None and not (isinstance(limit, Real) and float(limit) > 0):
            raise XGBoostError(f"time_limit is {limit!r}; expected a number of seconds above 0")
        features, more = self._checked_for_fit(
            X, y, {"weight": sample_weight, "base_margin": base_margin}
        )
        time = X[time] if isinstance(time, str) else time
        check_consistent_length(features, groups, time)
        if np.shape(features)[0] == 1:
            raise XGBoostError("got 1 sample, and choosing a model needs another to hold out")
        params = self.get_xgb_params() | self._learn_labels(y, None)
        data = DMatrix(
            ReadFor(features, None),
            missing=self.missing,
            nthread=self.n_jobs,
            feature_types=self.feature_types,
            **self._targets(y),
            **more,
        )
        is_shown = (
            is_interactive() and get_config()["verbosity"] > 0
            if self.verbose is None
            else self.verbose
        )
        line, pairs = (
            ProgressLine(is_shown),
            with_defaults(with_positions(params, data.feature_names)),
        )
        group_ids = None if groups is None else read_ids(groups, "group").tolist()
        times = None if time is None else _ranks(time)
        args = AutoArgs(pairs, self.effort, limit, self.intervals, group_ids, times, line.show)
        try:
            model, metric, scores, summary, suspects, is_interrupted = _native.train_auto(
                training_data(data, None), args
            )
        finally:
            line.clear()
        self._keep(Booster._of(model, pairs))
        self.metric_, self.summary_ = metric, summary
        self.oof_score_, self.constant_score_ = scores
        columns, names = model.schema.feature_columns, data.feature_names
        positions = [idx if columns is None else columns[idx] for idx in suspects]
        self.suspicious_features_ = [names[idx] if names else idx for idx in positions]
        if is_interrupted:
            warn("training was interrupted, and the model is the best so far")
        if is_shown:
            print(summary, file=sys.stderr)
        return self

    def get_xgb_params(self) -> dict[str, Any]:
        """The parameters that hold for every candidate."""
        return {k: v for k, v in super().get_xgb_params().items() if k not in _NOT_FOR_TRAINING}

    def _keep(self, booster: Booster) -> None:
        self._Booster = booster

    @classmethod
    def _get_param_names(cls) -> list[str]:
        return cls._param_names_up_to(AutoModel)


class AutoRegressor(AutoModel, XGBRegressor):
    """Predicts a number, or several, with no tuning. The parameters are those of `AutoModel`."""


class AutoClassifier(AutoModel, XGBClassifier):
    """Predicts a class with no tuning.

    The parameters are those of `AutoModel`, and `class_weight` and `positive_class` as for
    `XGBClassifier`.
    """

    def __init__(self, *, class_weight: Any = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.class_weight = class_weight

    def _keep(self, booster: Booster) -> None:
        super()._keep(booster)
        self._share_classes()


def _ranks(times: Any) -> list[float]:
    """Only their order matters. Text will not do, since it may not sort as its dates do."""
    values = np.asarray(times)
    if values.dtype.kind in "US" or any(isinstance(one, str) for one in values[:1]):
        raise XGBoostError("time holds text; expected dates or numbers")
    return [float(rank) for rank in read_ids(values, "time")]
