"""What an estimator notes in a model: its kind, and any classes that the schema cannot hold."""

import json
from typing import Any

from .._booster import Booster

# XGBoost's name for the attribute.
_NOTE = "scikit_learn"
_CLASSIFIERS = ("binary:", "multi:")


def classifies(objective: str) -> bool:
    return objective.startswith(_CLASSIFIERS)


def is_multilabel(booster: Booster) -> bool:
    model = booster._model
    return model.n_outputs > 1 and not model.objective[0].startswith("multi:")


def noted(booster: Booster, key: str) -> Any:
    return json.loads(booster.attr(_NOTE) or "{}").get(key)


def note(booster: Booster, key: str, value: Any) -> None:
    """Sets a note, or with None removes it."""
    notes = json.loads(booster.attr(_NOTE) or "{}") | {key: value}
    kept = {name: own for name, own in notes.items() if own is not None}
    booster.set_attr(**{_NOTE: json.dumps(kept) if kept else None})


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
    note(booster, "classes", classes)
