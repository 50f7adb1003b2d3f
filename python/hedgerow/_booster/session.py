"""A native model in training, and the matrices whose margins it caches."""

import threading
import weakref
from collections.abc import Sequence
from dataclasses import dataclass

from .. import _native
from .._dmatrix import DMatrix, dataset_of
from .._native import XGBoostError
from .._params import Pairs
from .._user_functions import Floats

# The parameters of no plugin that only a new session can take.
_FIXED = {name for name, _ in _native.param_defaults(None)} - {"seed", "nthread"}


@dataclass
class _Watched:
    """A matrix's number in the stepper, and the native data that the stepper has for it."""

    number: int
    data: _native.Dataset
    matrix: "weakref.ref[DMatrix]"


class Session:
    """Keeps the stepper in line with each `DMatrix`, which may be changed or dropped at any time.

    Args:
        stepper: A model that has been set up on `dtrain`.
        dtrain: The training data.
        schema: That of the model which it continues, if any.
        rank: The position of this worker, in a cluster.
    """

    def __init__(
        self,
        stepper: _native.Stepper,
        dtrain: DMatrix,
        schema: _native.Schema | None,
        rank: int | None = None,
    ) -> None:
        self.stepper, self.rank = stepper, rank
        self._training_data = dataset_of(dtrain, "dtrain", schema)
        self.schema = schema or self._training_data.schema
        # For each metric that has been scored, whether higher is better.
        self.directions: dict[str, bool] = {}
        # Whether `train` or `cv` is running its rounds.
        self.is_running = False
        # How many rounds the model had at the stepper's bookmark.
        self.bookmark: int | None = None
        # The validation sets of the running job, each with the native data that the job has.
        self._evals: list[tuple[DMatrix, _native.Dataset]] = []
        self._watched: dict[int, _Watched] = {}
        # The ids of the watched matrices that have been freed.
        self._freed: list[int] = []
        self._lock = threading.Lock()

    def start_running(self, evals: Sequence[tuple[DMatrix, str]]) -> None:
        """Records that a job runs its rounds, and scores `evals` after each."""
        self.is_running = True
        self._evals = [
            (matrix, dataset_of(matrix, name, self.schema))
            for matrix, name in evals[: self.stepper.n_validation_sets()]
        ]

    def follow_evals(self) -> None:
        """Gives the running job its validation sets as they are now."""
        for number, (matrix, data) in enumerate(self._evals):
            if (present := dataset_of(matrix, "evals", self.schema)) is not data:
                self.stepper.replace(number, present)
                self._evals[number] = matrix, present

    def train_on(self, dtrain: DMatrix) -> bool:
        """Makes `dtrain`, as it is now, the training data. Returns whether that is a change."""
        if dataset_of(dtrain, "dtrain", self.schema) is self._training_data:
            return False
        watched = self._watch(dtrain, "dtrain")
        self.stepper.train_on(watched.number)
        self._training_data, self.schema = watched.data, self.stepper.schema()
        return True

    def predict(self, matrix: DMatrix, is_margin: bool, training: bool = False) -> Floats:
        """With `training`, the training data gets the margins for the next round's gradients."""
        is_training_data = dataset_of(matrix, "data", self.schema) is self._training_data
        if training and is_margin and is_training_data and not self.is_running:
            return self.stepper.begin_round()
        return self.stepper.predict(self._watch(matrix, "data").number, is_margin)

    def scores(self, matrix: DMatrix, name: str) -> list[tuple[str, float]]:
        scores = self.stepper.scores(self._watch(matrix, name).number)
        self.directions.update((metric, maximize) for metric, _, maximize in scores)
        return [(metric, value) for metric, value, _ in scores]

    def model(self) -> _native.Model:
        """A copy of the model so far. A worker's callback may ask without the others'."""
        return self.stepper.model() if self.rank is None else self.stepper.unfinalized_model()

    def change_params(self, changes: Pairs, earlier: Pairs) -> bool:
        """Takes new parameters, unless they are of those that only a new session can."""

        def fixed(pairs: Pairs) -> Pairs:
            return sorted(pair for pair in pairs if pair[0] in names)

        names = _FIXED.intersection(name for name, _ in changes)
        if not self.is_running and fixed(changes) != fixed(earlier):
            return False
        if changes:
            self.stepper.change_params(changes)
        return True

    def _watch(self, matrix: DMatrix, name: str) -> _Watched:
        data, key, freed = dataset_of(matrix, name, self.schema), id(matrix), self._freed
        with self._lock:
            while freed:
                self.stepper.unwatch(self._watched.pop(freed.pop()).number)
            if key not in self._watched:
                reference = weakref.ref(matrix, lambda _: freed.append(key))
                self._watched[key] = _Watched(self.stepper.watch(name, data), data, reference)
            watched = self._watched[key]
            if watched.data is not data:
                self.stepper.replace(watched.number, data)
                watched.data = data
            return watched


def validation_data(
    matrix: DMatrix, name: str, training: _native.Dataset, schema: _native.Schema
) -> _native.Dataset:
    data = dataset_of(matrix, name, schema)
    if data.is_binned and data is not training:
        raise XGBoostError(
            f'the validation set "{name}" is a QuantileDMatrix with bins of its own; '
            "make it with ref=dtrain, or as a DMatrix "
            "(Training dataset should be used as a reference)"
        )
    return data
