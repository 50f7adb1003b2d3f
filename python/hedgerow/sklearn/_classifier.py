"""The classifier."""

from collections.abc import Callable, Iterator
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_array, column_or_1d

from .._booster import Booster
from .._native import XGBoostError
from .._outputs import Output
from .._pandas import is_pandas
from .._targets import Classified, read_column
from ._attributes import classifies, get_entry, is_multilabel, keep_classes
from ._model import Rounds, XGBModel


class XGBClassifier(ClassifierMixin, XGBModel):
    """Predicts a class, or for a table of 0s and 1s, yes or no for each of its columns.

    The labels may be any numbers or text. With more than two classes, the objective is
    `multi:softprob` unless it is another of that family. The parameters are those of `XGBModel`,
    and:

    Args:
        class_weight: A dict of what each class's rows count for, or "balanced" for every class to
            count alike. It multiplies `sample_weight`, and leaves `eval_set` as it is.
        positive_class: Which of two classes the margins, `scale_pos_weight`, the metrics and the
            saved model's probability are of. By default, the last of `classes_`, which are sorted.
    """

    # The model's code for each of `classes_`, unless it has them in that order.
    _codes: Any = None
    # The value for an estimator whose pickle lacks this parameter.
    class_weight: Any = None

    def __init__(
        self, objective: Any = "binary:logistic", class_weight: Any = None, **kwargs: Any
    ) -> None:
        super().__init__(objective=objective, **kwargs)
        self.class_weight = class_weight

    def predict(
        self,
        X: Any,
        output_margin: bool = False,
        validate_features: bool = True,
        base_margin: Any = None,
        iteration_range: Rounds = None,
    ) -> Any:
        """The likeliest of `classes_` for each row."""
        if output_margin:
            return super().predict(X, True, validate_features, base_margin, iteration_range)
        chances = XGBClassifier.predict_proba(
            self, X, validate_features, base_margin, iteration_range
        )
        return self._likeliest(chances)

    def predict_proba(
        self,
        X: Any,
        validate_features: bool = True,
        base_margin: Any = None,
        iteration_range: Rounds = None,
    ) -> Any:
        """Rows by `classes_`: the chance of each. For several labels, that of yes for each."""
        arguments = (validate_features, base_margin, iteration_range)
        return self._by_class(self._predict(X, self._chance_output(), *arguments))

    def staged_predict(self, X: Any, base_margin: Any = None) -> Iterator[Any]:
        """What `predict` would give after each round, up to the last that it uses."""
        return map(self._likeliest, self.staged_predict_proba(X, base_margin))

    def staged_predict_proba(self, X: Any, base_margin: Any = None) -> Iterator[Any]:
        """What `predict_proba` would give after each round."""
        return map(self._by_class, self._stages(X, self._chance_output(), base_margin))

    def predict_set(self, X: Any, base_margin: Any = None) -> Any:
        """Rows by `classes_`: whether each is in the row's conformal set, which is never empty."""
        return self._by_class(
            self.get_booster().predict_set(self._matrix(X, base_margin=base_margin))
        )

    def get_xgb_params(self) -> dict[str, Any]:
        """The parameters that go to `train`. After `fit`, the objective suits the classes."""
        params = {k: v for k, v in super().get_xgb_params().items() if k != "positive_class"}
        if self.__sklearn_is_fitted__() and isinstance(self.objective, str):
            params["objective"] = self._objective_name()
        return params

    @property
    def positive_class_(self) -> Any:
        """The one of two `classes_` that the margins are of."""
        if self.n_classes_ != 2 or self._is_multilabel:
            raise AttributeError("positive_class_ exists only for a model of two classes")
        return self.classes_[1 if self._codes is None else self._codes.argmax()]

    @property
    def n_classes_(self) -> int:
        """The number of `classes_`."""
        return len(self.classes_)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # In pickles of format 1, and of XGBoost before 2.0, only the estimator has the classes.
        if "_Booster" in state and "classes_" in state:
            keep_classes(state["_Booster"], _as_values(state["classes_"]))
        super().__setstate__(state)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    @property
    def _is_multilabel(self) -> bool:
        return is_multilabel(self.get_booster())

    def _chance_output(self) -> Output:
        return "probability" if classifies(self.get_booster()._model.objective[0]) else "value"

    def _by_class(self, chances: Any) -> Any:
        """Values for the model's classes, in the order of `classes_`."""
        if chances.ndim == 1:
            chances = np.column_stack([1 - chances, chances])
        if self.n_classes_ == 1:
            return np.ones_like(chances[:, :1])
        return chances if self._codes is None else chances[:, self._codes]

    def _likeliest(self, chances: Any) -> Any:
        return self.classes_[
            (chances > 0.5).astype(np.intp) if self._is_multilabel else chances.argmax(axis=1)
        ]

    def _checked_for_fit(self, X: Any, y: Any, more: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        features, more = super()._checked_for_fit(X, y, more)
        if self.class_weight is None:
            return features, more
        weights = compute_sample_weight(self.class_weight, np.asarray(y))
        given = (
            np.ones(len(weights))
            if more["weight"] is None
            else read_column(more["weight"], "weight")
        )
        if len(given) != len(weights):
            raise XGBoostError(f"got {len(given)} weights for {len(weights)} rows")
        return features, more | {"weight": weights * given}

    def _fit(self, *arguments: Any) -> Any:
        super()._fit(*arguments)
        self._share_classes()
        return self

    def _learn_labels(self, y: Any, start: Booster | None) -> dict[str, Any]:
        # scikit-learn would turn nullable integers and booleans into floats.
        y = np.asarray(y) if is_pandas(y) and y.ndim == 1 else y
        if getattr(y, "dtype", None) == np.dtype(object) and _are_numbers(y):
            y = np.array(np.asarray(y).tolist())
        labels = check_array(y, ensure_2d=False, dtype=None, accept_sparse=True, input_name="y")
        check_classification_targets(labels)
        if labels.ndim == 2 and labels.shape[1] > 1:
            if type_of_target(labels) != "multilabel-indicator":
                raise ValueError("several label columns must hold only 0 and 1")
            return self._learn_classes(np.array([0, 1], labels.dtype), None)
        return self._learn_classes(np.unique(column_or_1d(labels, warn=True)), start)

    def _learn_classes(self, classes: Any, start: Booster | None) -> dict[str, Any]:
        """A model that is trained further keeps its classes, though the labels may lack some."""
        if start is not None:
            known = _classes_of(start)
            is_number = known.dtype.kind in "biuf" and classes.dtype.kind in "biuf"
            same = known.astype(
                classes.dtype if is_number or classes.dtype == object else known.dtype
            )
            classes = same if np.array_equal(same, known) else known
        self.classes_ = classes
        name = self._objective_name()
        is_multiclass = name.startswith("multi:")
        return {"objective": name} | ({"num_class": max(len(classes), 2)} if is_multiclass else {})

    def _objective_name(self) -> str:
        name = self.objective if isinstance(self.objective, str) else "binary:logistic"
        return "multi:softprob" if self.n_classes_ > 2 and not name.startswith("multi:") else name

    def _targets(self, y: Any) -> dict[str, Any]:
        return self._label_reader()(y)

    def _label_reader(self) -> Callable[[Any], dict[str, Any]]:
        """What `_targets` does, in a form that can be sent to a worker."""
        are_named = self.n_classes_ > 1 and classifies(self._objective_name())
        positive_class = self.get_params().get("positive_class")
        return partial(_class_targets, self.classes_, are_named, positive_class)

    def _adopt(self, booster: Booster) -> None:
        super()._adopt(booster)
        self.classes_ = _classes_of(booster)
        self._share_classes()

    def _share_classes(self) -> None:
        """Sees that the model knows `classes_`, and finds its codes for them."""
        keep_classes(self.get_booster(), _as_values(self.classes_))
        known = self.get_booster().class_names
        self._codes = np.argsort(known) if known and known != sorted(known) else None


def _class_targets(classes: Any, are_named: bool, positive_class: Any, y: Any) -> dict[str, Any]:
    """The arguments of `DMatrix` for labels of these sorted `classes`."""
    labels = y.toarray() if hasattr(y, "toarray") else np.asarray(y)
    if labels.ndim == 2 and labels.shape[1] > 1:
        return {"label": labels, "positive_class": positive_class}
    labels = labels.reshape(-1)
    codes = np.searchsorted(classes, labels).clip(max=len(classes) - 1)
    if (is_new := classes[codes] != labels).any():
        unknown = labels.tolist()[is_new.argmax()]
        raise ValueError(f"the class {unknown!r} is not in the training labels")
    if are_named:
        return {"label": Classified(codes, _as_values(classes)), "positive_class": positive_class}
    # Labels that are all 1 are not of the class whose code is 0.
    return {"label": codes + (classes.tolist() == [1]), "positive_class": positive_class}


def _are_numbers(objects: Any) -> bool:
    return all(isinstance(one, Real | np.bool_) for one in np.asarray(objects).flat)


def _as_values(classes: Any) -> list[Any]:
    """The classes as a model keeps them: text, unless they are numbers or booleans."""
    return [one if isinstance(one, int | float) else str(one) for one in classes.tolist()]


def _classes_of(booster: Booster) -> Any:
    known = booster.class_names or get_entry(booster, "classes")
    return np.sort(
        known or np.arange(2 if is_multilabel(booster) else max(booster._model.n_outputs, 2))
    )
