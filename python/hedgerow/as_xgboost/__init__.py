"""Standing in for XGBoost, for programs and packages that import it by name.

`python -m hedgerow.as_xgboost script.py` runs a program so.
"""

import pkgutil
import sys
from importlib import import_module
from pathlib import Path

# It holds a package named xgboost. Workers inherit `sys.path`, and so find that one too.
_FOLDER = Path(__file__).with_name("site")


def install_as_xgboost() -> None:
    """Has `import xgboost` give hedgerow, here and in the workers that are started from now on.

    Call it before anything imports XGBoost. Packages that look for XGBoost's classes then take
    hedgerow's models, and pickles that XGBoost wrote load.
    """
    if (present := sys.modules.get("xgboost")) is not None:
        if _FOLDER not in Path(getattr(present, "__file__", None) or "").parents:
            raise ImportError(
                "XGBoost is already imported; call install_as_xgboost() before importing any "
                "package that uses it, or run python -m hedgerow.as_xgboost script.py"
            )
        return
    sys.path.insert(0, str(_FOLDER))
    import_module("xgboost")


def new(name: str) -> object:
    """An empty instance of the class of this name. Pickles call this, so it must not move."""
    return object.__new__(pkgutil.resolve_name(name))
