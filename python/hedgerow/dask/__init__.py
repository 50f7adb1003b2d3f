"""Training and prediction on Dask arrays and frames, called as `xgboost.dask` is.

The model is the one that a single process would train on the partitions in their order, byte for
byte, wherever they lie and however many workers there are. It needs `dask[distributed]`.
"""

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
