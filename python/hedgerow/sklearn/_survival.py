"""The estimator of survival times."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_array, column_or_1d

from .._booster import Booster
from .._native import XGBoostError
from .._training import train
from ._model import XGBModel


class SurvivalRegressor(XGBModel):
    """Predicts when an event will happen, from rows of which some have yet to have it.

    `predict` gives the time under `survival:aft`, and the hazard ratio under `survival:cox`. The
    parameters are those of `XGBModel`, and `y` is one of:

    - scikit-survival's structured array, or a frame, of whether the event happened, as booleans,
      and of the time;
    - two columns of numbers: the lower and the upper bound of the time;
    - one column: the time of the event, or minus the time until which there was none.

    Attributes:
        unique_times_: The distinct finite times of the training rows.
    """

    def __init__(self, *, objective: Any = "survival:aft", **kwargs: Any) -> None:
        super().__init__(objective=objective, **kwargs)

    def predict_survival_function(
        self, X: Any, times: Iterable[float] | None = None
    ) -> NDArray[np.float32]:
        """Rows by `times`, by default `unique_times_`: each row's chance of outlasting each."""
        rows = self._matrix(X)
        if times is None and not hasattr(self, "unique_times_"):
            raise XGBoostError("give times, since a model's file does not have those of training")
        return self.get_booster().predict_survival(
            rows, self.unique_times_ if times is None else times
        )

    def predict_median_time(self, X: Any) -> NDArray[np.float32]:
        """When each row's survival curve falls to one half, or infinity if it never does."""
        return self.get_booster().predict_median_time(self._matrix(X))

    def score(self, X: Any, y: Any) -> float:
        """Harrell's concordance index."""
        return self.get_booster().evaluate(self._matrix(X, **self._targets(y)), "c-index")[
            "c-index"
        ]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags

    def _fit(self, tables: list[Any], *arguments: Any) -> Any:
        super()._fit(tables, *arguments)
        if (end := self._rounds(None)[1]) and end < self._Booster.num_boosted_rounds():
            # A baseline hazard holds only for the rounds that it was estimated with.
            (X, y, more), best = tables[0], self._Booster[:end]
            attributes = self._Booster.attributes()
            data = self._matrix(X, **self._targets(y), **more)
            self._Booster = train({}, data, 0, xgb_model=best)
            self._Booster.set_attr(**attributes)
        return self

    def _learn_labels(self, y: Any, start: Booster | None) -> dict[str, Any]:
        times = np.unique(list(self._targets(y).values()))
        self.unique_times_ = times[np.isfinite(times) & (times > 0)]
        return {}

    def _targets(self, y: Any) -> dict[str, Any]:
        lower, upper = _bounds(y)
        return {"label_lower_bound": lower, "label_upper_bound": upper}


def _bounds(y: Any) -> tuple[Any, Any]:
    if names := getattr(getattr(y, "dtype", None), "names", None) or list(
        getattr(y, "columns", ())
    ):
        columns = [np.asarray(y[name]) for name in names]
    else:
        values = check_array(y, ensure_2d=False, ensure_all_finite=False, input_name="y")
        columns = (
            list(values.T)
            if values.ndim == 2 and values.shape[1] > 1
            else [column_or_1d(values, warn=True)]
        )
    match sorted(columns, key=lambda column: column.dtype != bool):
        case [signed]:
            return np.abs(signed), np.where(signed < 0, np.inf, signed)
        case [event, time] if event.dtype == bool:
            return time, np.where(event, time, np.inf)
        case [lower, upper]:
            return lower, upper
    raise XGBoostError(
        f"y has {len(columns)} columns; expected signed times, bounds, or events and times"
    )
