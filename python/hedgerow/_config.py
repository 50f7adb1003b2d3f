"""Settings that apply to every call of a thread."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from ._native import XGBoostError

_DEFAULTS = {"nthread": 0, "use_cuda_async_pool": False, "use_rmm": False, "verbosity": 1}
_CUDA_ONLY = ("use_cuda_async_pool", "use_rmm")
_changes: ContextVar[dict[str, Any] | None] = ContextVar("hedgerow_config", default=None)


def get_config() -> dict[str, Any]:
    """This thread's settings, as `set_config` takes them."""
    return _DEFAULTS | (_changes.get() or {})


def set_config(**new_config: Any) -> None:
    """Changes this thread's settings.

    Args:
        **new_config: `verbosity`, from 0, which silences warnings, to 3; and `nthread`, the threads
            for calls that name no number. `use_rmm` and `use_cuda_async_pool` are unused.
    """
    from ._warnings import warn

    given = {name: value for name, value in new_config.items() if value is not None}
    for name, value in given.items():
        if name not in _DEFAULTS:
            raise XGBoostError(f"{name} is not a setting; expected one of {', '.join(_DEFAULTS)}")
        if not isinstance(value, int) or (name == "verbosity" and not 0 <= value <= 3):
            raise XGBoostError(f"{name} is {value!r}; expected one such as {_DEFAULTS[name]}")
        if name in _CUDA_ONLY and value:
            warn(f"{name} is unused, since GPUs are not reached through CUDA")
    _changes.set(get_config() | given)


@contextmanager
def config_context(**new_config: Any) -> Iterator[None]:
    """Has `set_config` apply only within a `with` block."""
    before = _changes.get()
    set_config(**new_config)
    try:
        yield
    finally:
        _changes.set(before)
