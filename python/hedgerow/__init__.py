"""Fast, reproducible gradient boosting, called as XGBoost is.

>>> import numpy as np
>>> import hedgerow
>>> x = np.arange(100).reshape(-1, 1)
>>> booster = hedgerow.train({"objective": "binary:logistic"}, hedgerow.DMatrix(x, x >= 50))
>>> booster.inplace_predict([[10], [90]]).round().tolist()
[0.0, 1.0]
"""

from ._batches import DataIter, ExtMemQuantileDMatrix
from ._booster import Booster
from ._cross_validation import CrossValidation, cross_validate
from ._dmatrix import DMatrix, QuantileDMatrix
from ._native import WorkerLost, XGBoostError, __version__
from ._report import Report
from ._tables import read_table
from ._training import train

__all__ = [
    "Booster",
    "CrossValidation",
    "DMatrix",
    "DataIter",
    "ExtMemQuantileDMatrix",
    "QuantileDMatrix",
    "Report",
    "WorkerLost",
    "XGBoostError",
    "__version__",
    "cross_validate",
    "read_table",
    "train",
]

# Pickles name a class by its module, so give each the one that will not move.
for _class in (
    Booster,
    CrossValidation,
    DataIter,
    DMatrix,
    ExtMemQuantileDMatrix,
    QuantileDMatrix,
    Report,
):
    _class.__module__ = __name__
