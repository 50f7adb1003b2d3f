"""Warnings that point at the user's line, however deep in the package they arise."""

import inspect
import warnings

from ._config import get_config


def warn(message: str) -> None:
    if get_config()["verbosity"] == 0:
        return
    level, frame = 1, inspect.currentframe()
    while frame and (frame.f_globals.get("__package__") or "").split(".")[0] == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, UserWarning, stacklevel=level)
