"""Estimators for scikit-learn, called as XGBoost's are. They need scikit-learn 1.6 or later."""

from .._training import train as train
from ._auto import AutoClassifier, AutoModel, AutoRegressor
from ._classifier import XGBClassifier
from ._forests import XGBRFClassifier, XGBRFRegressor
from ._model import XGBModel, XGBRegressor
from ._ranker import XGBRanker
from ._survival import SurvivalRegressor

Classifier, Ranker, Regressor = XGBClassifier, XGBRanker, XGBRegressor

__all__ = [
    "AutoClassifier",
    "AutoModel",
    "AutoRegressor",
    "Classifier",
    "Ranker",
    "Regressor",
    "SurvivalRegressor",
    "XGBClassifier",
    "XGBModel",
    "XGBRFClassifier",
    "XGBRFRegressor",
    "XGBRanker",
    "XGBRegressor",
]

# Pickles name a class by its module, so give each the one that will not move.
for _name in __all__:
    globals()[_name].__module__ = __name__
