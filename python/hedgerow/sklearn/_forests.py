"""Random forests: one round of `n_estimators` trees."""

from typing import Any

from .._native import XGBoostError
from ._classifier import XGBClassifier
from ._model import XGBModel, XGBRegressor


class Forest(XGBModel):
    def __init__(
        self,
        *,
        learning_rate: float = 1.0,
        subsample: float = 0.8,
        colsample_bynode: float = 0.8,
        reg_lambda: float = 1e-5,
        **kwargs: Any,
    ) -> None:
        super().__init__(
            learning_rate=learning_rate,
            subsample=subsample,
            colsample_bynode=colsample_bynode,
            reg_lambda=reg_lambda,
            **kwargs,
        )

    def get_xgb_params(self) -> dict[str, Any]:
        """The parameters that go to `train`."""
        if self.early_stopping_rounds is not None:
            raise XGBoostError(
                "`early_stopping_rounds` is not implemented for a forest, which has only one round"
            )
        return super().get_xgb_params() | {"num_parallel_tree": super().get_num_boosting_rounds()}

    def get_num_boosting_rounds(self) -> int:
        """Always 1."""
        return 1


class XGBRFRegressor(XGBRegressor, Forest):
    """A random forest of `n_estimators` trees that predicts a number."""


class XGBRFClassifier(XGBClassifier, Forest):
    """A random forest of `n_estimators` trees that predicts a class."""
