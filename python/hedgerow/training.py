"""The names that programs import from `xgboost.training`."""

from ._cv import Fold as CVPack
from ._cv import cv
from ._training import train

__all__ = ["CVPack", "cv", "train"]
