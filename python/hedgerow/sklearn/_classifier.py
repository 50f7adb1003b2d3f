"""The classifier."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_array, column_or_1d

from .._booster import Booster
from .._targets import Classified
from ._model import Rounds, XGBModel


class XGBClassifier(ClassifierMixin, XGBModel):
    """Predicts a class, or for a table of 0s and 1s, yes or no for each of its columns.

    The labels may be any numbers or text. With more than two classes, the objective is
    `multi:softprob` unless it is another of that family. The parameters are those of `XGBModel`.
    """

    def __init__(self, *, objective: Any = "binary:logistic", **kwargs: Any) -> None:
        super().__init__(objective=objective, **kwargs)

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
        return self.classes_[
            (chances > 0.5).astype(np.intp) if self._is_multilabel else chances.argmax(axis=1)
        ]

    def predict_proba(
        self,
        X: Any,
        validate_features: bool = True,
        base_margin: Any = None,
        iteration_range: Rounds = None,
    ) -> Any:
        """Rows by `classes_`: the chance of each. For several labels, that of yes for each."""
        arguments = (validate_features, base_margin, iteration_range)
        if self.get_booster()._model.objective[0].startswith(("binary:", "multi:")):
            chances = self._predict(X, "probability", *arguments)
        elif (chances := self._predict(X, "value", *arguments)).ndim == 1:
            chances = np.column_stack([1 - chances, chances])
        return np.ones_like(chances[:, :1]) if self.n_classes_ == 1 else chances

    @property
    def n_classes_(self) -> int:
        """The number of `classes_`."""
        return len(self.classes_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    @property
    def _is_multilabel(self) -> bool:
        model = self.get_booster()._model
        return model.n_outputs > 1 and not model.objective[0].startswith("multi:")

    def _learn_labels(self, y: Any) -> dict[str, Any]:
        labels = check_array(y, ensure_2d=False, dtype=None, accept_sparse=True, input_name="y")
        check_classification_targets(labels)
        if labels.ndim == 2 and labels.shape[1] > 1:
            if type_of_target(labels) != "multilabel-indicator":
                raise ValueError("several label columns must hold only 0 and 1")
            return self._learn_classes(np.array([0, 1], labels.dtype))
        return self._learn_classes(np.unique(column_or_1d(labels, warn=True)))

    def _learn_classes(self, classes: Any) -> dict[str, Any]:
        self.classes_ = classes
        name = self.objective if isinstance(self.objective, str) else "binary:logistic"
        if name.startswith("multi:") or len(classes) > 2:
            name = name if name.startswith("multi:") else "multi:softprob"
            return {"objective": name, "num_class": max(len(classes), 2)}
        return {"objective": name}

    def _targets(self, y: Any) -> dict[str, Any]:
        labels = y.toarray() if hasattr(y, "toarray") else np.asarray(y)
        if labels.ndim == 2 and labels.shape[1] > 1:
            return {"label": labels}
        labels = labels.reshape(-1)
        codes = np.searchsorted(self.classes_, labels).clip(max=self.n_classes_ - 1)
        if (is_new := self.classes_[codes] != labels).any():
            raise ValueError(f"the class {labels[is_new.argmax()]!r} is not in the training labels")
        # The model keeps names, so that the command line and the server give them too.
        is_named = self.n_classes_ > 1 and isinstance(self.classes_[0], str)
        return {"label": Classified(codes, self.classes_.tolist()) if is_named else codes}

    def _note(self) -> dict[str, Any]:
        return super()._note() | {"classes": self.classes_.tolist()}

    def _adopt(self, booster: Booster, note: Mapping[str, Any]) -> None:
        super()._adopt(booster, note)
        numbers = range(2 if self._is_multilabel else max(booster._model.n_outputs, 2))
        self.classes_ = np.array(note.get("classes") or booster.class_names or numbers)
