"""A training job that is open for more rounds."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._dmatrix import DMatrix, dataset_of, training_data
from .._native import XGBoostError
from .._params import Pairs, inherit, with_defaults

Scored: TypeAlias = tuple[list[tuple[str, float]], Callable[[bool], NDArray[np.float32]]]
"""The metrics on some rows, and what gives their predictions, or if told True their margins."""


class OpenJob:
    """It keeps the margins of the training data and of whatever has been scored."""

    def __init__(self, dtrain: DMatrix, params: Pairs, start: _native.Model | None) -> None:
        self.data = training_data(dtrain, start)
        self.schema = (start or self.data).schema
        params = with_defaults(inherit(dtrain._default_params, params))
        self.stepper = _native.Stepper(self.data, params, start)
        # The number that stands for each in the stepper.
        self.watched: dict[_native.Dataset, int] = {}
        # Whether each metric is better when higher.
        self.directions: dict[str, bool] = {}

    def score(self, matrix: DMatrix, name: str) -> Scored:
        data = validation_data(matrix, name, self.data, self.schema)
        if data not in self.watched:
            self.watched[data] = self.stepper.watch(name, data)
        scores = self.stepper.scores(self.watched[data])
        self.directions = {metric: is_maximized for metric, _, is_maximized in scores}
        predict = partial(self.stepper.predict, self.watched[data])
        return [(metric, value) for metric, value, _ in scores], predict

    def change(self, changes: Pairs) -> bool:
        """Takes new parameters, unless they are of those that only a new job can."""
        general = {name for name, _ in _native.param_defaults(None)} | {"n_jobs", "random_state"}
        if general.intersection(name for name, _ in changes):
            return False
        if changes:
            self.stepper.change_params(changes)
        return True


def validation_data(
    matrix: DMatrix, name: str, training: _native.Dataset, schema: _native.Schema
) -> _native.Dataset:
    data = dataset_of(matrix, name, schema)
    if data.is_binned and data is not training:
        raise XGBoostError(
            f'the validation set "{name}" is a QuantileDMatrix with bins of its own; '
            "make it with ref=dtrain, or as a DMatrix"
        )
    return data
