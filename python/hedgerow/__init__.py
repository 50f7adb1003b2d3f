"""Fast, reproducible gradient boosting, called as XGBoost is.

>>> import numpy as np
>>> import hedgerow
>>> x = np.arange(100).reshape(-1, 1)
>>> booster = hedgerow.train({"objective": "binary:logistic"}, hedgerow.DMatrix(x, x >= 50))
>>> booster.inplace_predict([[10], [90]]).round().tolist()
[0.0, 1.0]
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from . import callback, collective, interpret
from ._batches import DataIter, ExtMemQuantileDMatrix
from ._booster import Booster
from ._build_info import build_info
from ._config import config_context, get_config, set_config
from ._cross_validation import CrossValidation, cross_validate
from ._cv import cv
from ._dmatrix import DMatrix
from ._explanation import Explanation
from ._native import WorkerLost, XGBoostError, __version__
from ._quantile import QuantileDMatrix
from ._report import Report
from ._tables import read_table
from ._training import train
from .as_xgboost import install_as_xgboost
from .plotting import plot_importance, plot_tree, to_graphviz

# The estimators are not listed, so that `import *` works without scikit-learn.
__all__ = [
    "Booster",
    "CrossValidation",
    "DMatrix",
    "DataIter",
    "Explanation",
    "ExtMemQuantileDMatrix",
    "QuantileDMatrix",
    "Report",
    "WorkerLost",
    "XGBoostError",
    "__version__",
    "build_info",
    "callback",
    "collective",
    "config_context",
    "cross_validate",
    "cv",
    "get_config",
    "install_as_xgboost",
    "interpret",
    "plot_importance",
    "plot_tree",
    "read_table",
    "set_config",
    "to_graphviz",
    "train",
]

if TYPE_CHECKING:
    from .sklearn import AutoClassifier as AutoClassifier
    from .sklearn import AutoRegressor as AutoRegressor
    from .sklearn import Classifier as Classifier
    from .sklearn import Ranker as Ranker
    from .sklearn import Regressor as Regressor
    from .sklearn import SurvivalRegressor as SurvivalRegressor
    from .sklearn import XGBClassifier as XGBClassifier
    from .sklearn import XGBModel as XGBModel
    from .sklearn import XGBRanker as XGBRanker
    from .sklearn import XGBRegressor as XGBRegressor
    from .sklearn import XGBRFClassifier as XGBRFClassifier
    from .sklearn import XGBRFRegressor as XGBRFRegressor
else:

    def __getattr__(name: str) -> Any:
        """Imports the other modules only when asked for, since some need optional packages."""
        if name in (
            "compat",
            "config",
            "core",
            "dask",
            "data",
            "objective",
            "sklearn",
            "spark",
            "training",
        ):
            return import_module(f".{name}", __name__)
        if name.startswith(("Auto", "XGB")) or name in (
            "Classifier",
            "Ranker",
            "Regressor",
            "SurvivalRegressor",
        ):
            return getattr(import_module(".sklearn", __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


# Pickles name a class by its module, so give each the one that will not move.
for _class in (
    Booster,
    CrossValidation,
    DataIter,
    DMatrix,
    Explanation,
    ExtMemQuantileDMatrix,
    QuantileDMatrix,
    Report,
):
    _class.__module__ = __name__
