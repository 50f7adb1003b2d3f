"""Estimators for Spark's pipelines, called as `xgboost.spark`'s are. They need PySpark 4.1.

The model is the one that a single process would train on the same rows in the same order, byte for
byte, whatever `num_workers` is.
"""

from ._estimators import SparkXGBClassifier, SparkXGBRanker, SparkXGBRegressor
from ._models import SparkXGBClassifierModel, SparkXGBRankerModel, SparkXGBRegressorModel

__all__ = [
    "SparkXGBClassifier",
    "SparkXGBClassifierModel",
    "SparkXGBRanker",
    "SparkXGBRankerModel",
    "SparkXGBRegressor",
    "SparkXGBRegressorModel",
]

# Saved pipelines name a class by its module, so give each the one that will not move.
for _name in __all__:
    globals()[_name].__module__ = __name__
