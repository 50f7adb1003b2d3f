"""Warnings that point at the user's line, however deep in the package they arise."""

import inspect
import warnings


def warn(message: str) -> None:
    level, frame = 1, inspect.currentframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, UserWarning, stacklevel=level)
