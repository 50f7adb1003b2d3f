"""Gives hedgerow's modules and classes the names that other packages look for."""

import copyreg
import sys
from importlib import import_module
from types import ModuleType, SimpleNamespace
from typing import Any

from . import new

_MODULES = (
    "callback",
    "collective",
    "compat",
    "config",
    "core",
    "data",
    "interpret",
    "objective",
    "plotting",
    "training",
)


def adopt(package: ModuleType) -> None:
    """Gives the stand-in `package` its submodules. XGBoost imports these ones at once too."""
    has_estimators = import_module("hedgerow.compat").SKLEARN_INSTALLED
    for name in (*_MODULES, "sklearn") if has_estimators else _MODULES:
        module = sys.modules[f"xgboost.{name}"] = import_module(f"hedgerow.{name}")
        setattr(package, name, module)
        for export in module.__all__ if name in ("core", "sklearn") else ():
            if export.startswith("XGB") or name == "core":
                _rename(getattr(module, export), f"xgboost.{name}")
    # onnxmltools asks XGBoost's C library for this name before it takes a dump, and never calls it.
    package.core._LIB = SimpleNamespace(XGBoosterDumpModelEx=None)


def _rename(kind: Any, module: str) -> None:
    """Packages tell XGBoost's models by their classes' modules. Pickles still name hedgerow's."""
    if isinstance(kind, type) and not issubclass(kind, BaseException):
        name = f"{kind.__module__}:{kind.__name__}"
        copyreg.pickle(kind, lambda model: (new, (name,), _state_of(model)))
        kind.__module__ = module


def _state_of(instance: Any) -> Any:
    return instance.__getstate__() if hasattr(instance, "__getstate__") else vars(instance)
