"""A `Booster`'s parameters and attributes, and its model or the session that trains one."""

import json
import weakref
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from .. import _features, _native
from .._categories import Categories
from .._dmatrix import DMatrix, dataset_of
from .._native import XGBoostError
from .._params import (
    Pairs,
    Params,
    Path,
    as_items,
    inherit,
    threads_of,
    with_defaults,
    with_positions,
)
from .config import describe_config, read_config
from .session import Session

ModelSource: TypeAlias = Path | bytes | bytearray | memoryview

# Where XGBoost starts every row if it has no objective of its own to fit the intercept to.
UNFITTED_START = [("base_score", "0.5")]

# The attributes that hold or refer to data, which copies and pickles leave out.
_TRANSIENT = ("_cache", "_session", "_bookmarked", "_staged")


class State:
    def __init__(
        self,
        params: Params | None = None,
        cache: Sequence[DMatrix] | None = None,
        model_file: "ModelSource | State | None" = None,
    ) -> None:
        # Kept only until there is a model, since they may name features.
        self._cache = [matrix for matrix in cache or () if dataset_of(matrix, "cache")][:1]
        self._forget_training()
        # While there is a session, its model as of the latest round, once that has been asked for.
        self._loaded: _native.Model | None = None
        self._attributes: dict[str, str] = {}
        self._feature_types: list[str] | None = None
        self._params: Pairs = []
        if isinstance(model_file, State):
            self.__setstate__(model_file._snapshot())
        elif model_file is not None:
            self.load_model(model_file)
        self.set_param(params or ())

    def set_param(self, params: Params | str, value: Any = None) -> None:
        """Sets parameters for the rounds to come: a dict, pairs, or one name and its `value`."""
        items = as_items({params: value} if isinstance(params, str) else params)
        changes = with_positions(items, self.feature_names if items else None)
        threads_of(changes)
        if self._session is not None and not self._session.change_params(changes, self._params):
            self._end_session()
        self._params = inherit(self._params, changes)

    def save_config(self) -> str:
        """The parameters, given and default, as JSON in XGBoost's layout."""
        has_model = self._loaded or self._session or self._cache
        return json.dumps(describe_config(self._params, self._model if has_model else None))

    def load_config(self, config: str) -> None:
        """Sets the parameters from what `save_config` gave, here or in XGBoost."""
        self._end_session()
        self._params = read_config(config)

    def attr(self, key: str) -> str | None:
        """One of the `attributes`, or None."""
        return self._attributes.get(key)

    def attributes(self) -> dict[str, str]:
        """The text attributes that are saved with the model."""
        return dict(self._attributes)

    def set_attr(self, **kwargs: Any) -> None:
        """Sets each attribute to its value as text, or removes it if that is None."""
        merged = self._attributes | kwargs
        self._attributes = {key: str(value) for key, value in merged.items() if value is not None}

    @property
    def best_iteration(self) -> int:
        """The round, counted from 0, that early stopping found best."""
        return int(self._early_stopping_attr("best_iteration"))

    @best_iteration.setter
    def best_iteration(self, iteration: int) -> None:
        self.set_attr(best_iteration=iteration)

    @property
    def best_score(self) -> float:
        """The validation score of `best_iteration`."""
        return float(self._early_stopping_attr("best_score"))

    @best_score.setter
    def best_score(self, score: float) -> None:
        self.set_attr(best_score=score)

    @property
    def feature_names(self) -> list[str] | None:
        """The names of the features, if they have any."""
        if self._session is not None:
            return self._session.schema.names
        if self._loaded is not None:
            return self._loaded.schema.names
        return self._cache[0].feature_names if self._cache else None

    @feature_names.setter
    def feature_names(self, names: Sequence[str] | None) -> None:
        self._end_session()
        self._loaded = self._model.with_feature_names(
            None if names is None else _features.as_names(names)
        )

    @property
    def feature_types(self) -> list[str] | None:
        """The types of the features, if they are known. Only "c" affects the model."""
        return _features.shown_types(self._feature_types, self._schema)

    @feature_types.setter
    def feature_types(self, types: Sequence[str] | None) -> None:
        schema = self._schema
        self._feature_types = (
            None
            if types is None
            else _features.as_types(types, schema.n_columns, schema.categorical)
        )

    def get_categories(self, export_to_arrow: bool = False) -> Categories:
        """Each feature's categories. `export_to_arrow` is unused, since they can always be."""
        return Categories(self._schema)

    @property
    def class_names(self) -> list[Any] | None:
        """If the labels were classes, the one that each of 0, 1, 2 and so on stands for."""
        return self._model.schema.classes

    @property
    def positive_class(self) -> Any:
        """The one of two `class_names` whose probability the model gives, or else None."""
        classes = self.class_names or ()
        return classes[1] if len(classes) == 2 and self._model.n_outputs == 1 else None

    def num_boosted_rounds(self) -> int:
        """The number of rounds trained, including any after the best."""
        if self._session is not None:
            return self._session.stepper.n_rounds()
        return self._loaded.n_rounds if self._loaded else 0

    def num_features(self) -> int:
        """The number of columns that it was trained on, with any identifiers that were left out."""
        return self._schema.n_columns

    def save_model(self, fname: Path) -> None:
        """Saves the model in the format of the extension. A failure leaves an old file as it was.

        `.json` and `.ubj` are XGBoost's, `.bin` and `.bs64` its old binary, and `.onnx` is ONNX.
        Any other, by convention `.hedgerow`, is hedgerow's own, which can hold every model.
        """
        self._model_with_attributes().save(fname)

    def save_raw(self, raw_format: str = "ubj") -> bytearray:
        """The model as bytes: XGBoost's "ubj", "json" or "deprecated" binary, or "hedgerow"."""
        return bytearray(self._model_with_attributes().to_bytes_as(raw_format))

    def load_model(self, fname: ModelSource) -> None:
        """Replaces the model with that in a file or in bytes, whose format their content tells."""
        if isinstance(fname, bytes | bytearray | memoryview):
            self._take(_native.Model.from_bytes(bytes(fname)))
        else:
            self._take(_native.Model.load(fname))
        self._feature_types = None

    def __getstate__(self) -> dict[str, Any]:
        state = self._snapshot()
        return state | {"_loaded": state["_loaded"] and self._model_with_attributes().to_bytes()}

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        if "handle" in state:
            return self._take_xgboost_state(state)
        model = state["_loaded"]
        model = _native.Model.from_bytes(model) if isinstance(model, bytes) else model
        attributes = model.attributes if model else {}
        vars(self).update(
            {"_attributes": attributes, "_feature_types": None, "_cache": [], **state}
        )
        self._loaded = model
        self._forget_training()

    def _take_xgboost_state(self, state: Mapping[str, Any]) -> None:
        """XGBoost pickles one buffer, which has the model and its parameters."""
        snapshot = bytes(state["handle"])
        State.__init__(self, model_file=snapshot)
        if (config := _native.config_of_snapshot(snapshot)) is not None:
            self.load_config(config)
        # Releases before 1.4 kept the names beside the buffer.
        if names := state.get("feature_names"):
            self.feature_names = names

    def _snapshot(self) -> dict[str, Any]:
        """The state, without the data. A native model never changes, so copies may share it."""
        own = {name: value for name, value in vars(self).items() if name not in _TRANSIENT}
        return own | {"_loaded": self._model if self._session else self._loaded}

    def _take(self, model: _native.Model) -> None:
        self._refuse_while_running()
        self._loaded, self._attributes, self._cache = model, model.attributes, []
        self._forget_training()

    def _forget_training(self) -> None:
        self._session: Session | None = None
        # The number of rounds and the model at the bookmark of a session that has ended.
        self._bookmarked: tuple[int, _native.Model] | None = None
        # For each matrix that has been predicted by only the first rounds, its margins.
        self._staged = weakref.WeakKeyDictionary[DMatrix, _native.StagedMargins]()

    def _open(self, session: Session) -> None:
        self._session, self._loaded, self._cache = session, None, []

    def _end_session(self) -> None:
        self._refuse_while_running()
        if (session := self._session) is not None:
            if session.bookmark is not None:
                self._bookmarked = session.bookmark, session.stepper.model_at(session.bookmark)
            self._loaded, self._session = self._model, None

    def _refuse_while_running(self) -> None:
        if self._session is not None and self._session.is_running:
            raise XGBoostError(
                "a callback cannot replace the model or add rounds to it while it is in training; "
                "do so to a copy, or in before_training or after_training"
            )

    def _starting_point(
        self, dtrain: DMatrix, fits_intercept: bool
    ) -> tuple[Pairs, _native.Model | None]:
        """The parameters for training on `dtrain`, and the model to add the rounds to."""
        self._end_session()
        params, start = self._params, self._loaded and self._model_with_attributes()
        if start is None and not fits_intercept:
            params = inherit(UNFITTED_START, params)
        return with_defaults(inherit(dtrain._default_params, params)), start

    @property
    def _rank(self) -> int:
        """The position of the worker that is training it."""
        return (self._session and self._session.rank) or 0

    @property
    def _n_threads(self) -> int:
        return threads_of(self._params)

    @property
    def _schema(self) -> _native.Schema:
        """The model's schema, without the cost of copying a session's model."""
        return self._model.schema if self._session is None else self._session.schema

    @property
    def _model(self) -> _native.Model:
        if self._loaded is None and self._session is not None:
            self._loaded = self._session.model()
        if self._loaded is not None:
            return self._loaded
        if not self._cache:
            raise XGBoostError("this Booster has no model; call load_model, or get one from train")
        params = with_defaults(inherit(UNFITTED_START, self._params))
        return _native.Stepper(self._cache[0]._dataset, params, None).model()

    def _model_with_attributes(self) -> _native.Model:
        model = self._model
        is_current = model.attributes == self._attributes
        return model if is_current else model.with_attributes(self._attributes)

    def _early_stopping_attr(self, name: str) -> str:
        if name not in self._attributes:
            raise AttributeError(f"`{name}` is only defined when early stopping is used")
        return self._attributes[name]
