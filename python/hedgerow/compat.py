"""The helpers for optional packages that programs import from `xgboost.compat`."""

from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from . import _pandas
from ._stacking import stack

SKLEARN_INSTALLED = find_spec("sklearn") is not None


def is_pandas_available() -> bool:
    """Whether pandas is installed."""
    return find_spec("pandas") is not None


def is_pyarrow_available() -> bool:
    """Whether PyArrow is installed."""
    return find_spec("pyarrow") is not None


def is_cudf_available() -> bool:
    """False, since cuDF's frames are not read."""
    return False


def is_cupy_available() -> bool:
    """False, since CuPy's arrays are not read."""
    return False


def import_pandas() -> Any:
    """The module `pandas`."""
    return import_module("pandas")


def import_polars() -> Any:
    """The module `polars`."""
    return import_module("polars")


def import_pyarrow() -> Any:
    """The module `pyarrow`."""
    return import_module("pyarrow")


def lazy_isinstance(instance: Any, module: str, name: str) -> bool:
    """Whether `instance` is of exactly this class, which need not have been imported."""
    return (type(instance).__module__, type(instance).__name__) == (module, name)


def is_dataframe(data: Any) -> bool:
    """Whether `data` is a frame or a series of pandas, Polars or PyArrow."""
    package, name = type(data).__module__.partition(".")[0], type(data).__name__
    is_table = package in ("polars", "pyarrow") and name in (
        "DataFrame",
        "LazyFrame",
        "Series",
        "Table",
    )
    return is_table or _pandas.is_pandas(data)


def concat(value: Sequence[Any]) -> Any:
    """The rows of some arrays, sparse matrices or pandas frames, one after another."""
    return stack(list(value))
