"""An estimator's attribute in a model: its kind, and classes that the schema cannot hold."""

import json
from typing import Any

from .._booster import Booster

# XGBoost's name for the attribute.
_ATTRIBUTE = "scikit_learn"
_CLASSIFIERS = ("binary:", "multi:")


def classifies(objective: str) -> bool:
    return objective.startswith(_CLASSIFIERS)


def is_multilabel(booster: Booster) -> bool:
    model = booster._model
    return model.n_outputs > 1 and not model.objective[0].startswith("multi:")


def get_entry(booster: Booster, key: str) -> Any:
    return json.loads(booster.attr(_ATTRIBUTE) or "{}").get(key)


def set_entry(booster: Booster, key: str, value: Any) -> None:
    """Sets an entry, or with None removes it."""
    entries = json.loads(booster.attr(_ATTRIBUTE) or "{}") | {key: value}
    kept = {name: own for name, own in entries.items() if own is not None}
    booster.set_attr(**{_ATTRIBUTE: json.dumps(kept) if kept else None})


def keep_classes(booster: Booster, classes: list[Any] | None) -> None:
    """Has a model keep the classes that its codes stand for, if it does not know them yet.

    A schema cannot hold a lone class, those of several labels, or those of an objective that takes
    numbers. Format 1 had all classes that were not text beside the model.
    """
    model = booster._model
    fits_schema = classifies(model.objective[0]) and not is_multilabel(booster)
    if not classes or model.schema.classes is not None:
        classes = None
    elif fits_schema and len(classes) == max(model.n_outputs, 2):
        booster._loaded, classes = model.with_classes(classes), None
    set_entry(booster, "classes", classes)
