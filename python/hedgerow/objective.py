"""Objectives as classes, as in `xgboost.objective`. Give an instance as `obj` or `objective`."""

from abc import ABC, abstractmethod
from typing import Any

from ._dmatrix import DMatrix

__all__ = ["Objective", "TreeObjective"]


class Objective(ABC):
    """An objective that is also told the round."""

    @abstractmethod
    def __call__(self, iteration: int, y_pred: Any, dtrain: DMatrix) -> tuple[Any, Any]:
        """The gradients and the hessians at the margins `y_pred`."""


class TreeObjective(Objective):
    """An objective for trees."""

    def split_grad(self, iteration: int, grad: Any, hess: Any) -> tuple[Any, Any] | None:
        """Must give None: a tree's splits and its leaves come from the same derivatives."""
        return None
