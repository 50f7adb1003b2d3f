"""hedgerow, under XGBoost's name. `hedgerow.install_as_xgboost` puts this package on the path."""

import sys
from importlib import import_module
from typing import Any

import hedgerow
from hedgerow import *  # noqa: F403
from hedgerow.as_xgboost._names import adopt

# The release whose interface this is. Packages choose their calls by it.
__version__ = "3.4.1"

adopt(sys.modules[__name__])

__all__ = [name for name in hedgerow.__all__ if name != "__version__"]
__all__ += [name for name in dir(sys.modules.get("xgboost.sklearn")) if name.startswith("XGB")]


def __getattr__(name: str) -> Any:
    if name in ("dask", "spark"):
        return import_module(f"xgboost.{name}")
    return getattr(hedgerow, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
