"""Training and prediction on Dask arrays and frames, called as `xgboost.dask` is.

The model is the one that a single process would train on the partitions in their order, byte for
byte, wherever they lie and however many workers there are. It needs `dask[distributed]`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ._data import DaskDMatrix, DaskQuantileDMatrix
from ._prediction import inplace_predict, predict
from ._training import TrainResult, train

__all__ = [
    "DaskDMatrix",
    "DaskQuantileDMatrix",
    "TrainResult",
    "inplace_predict",
    "predict",
    "train",
]

if TYPE_CHECKING:
    from ._estimators import DaskXGBClassifier as DaskXGBClassifier
    from ._estimators import DaskXGBRanker as DaskXGBRanker
    from ._estimators import DaskXGBRegressor as DaskXGBRegressor
    from ._estimators import DaskXGBRFClassifier as DaskXGBRFClassifier
    from ._estimators import DaskXGBRFRegressor as DaskXGBRFRegressor
else:

    def __getattr__(name: str) -> Any:
        """Imports the estimators, which need scikit-learn, only when one is asked for."""
        if name.startswith("DaskXGB"):
            return getattr(import_module("._estimators", __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
