"""The parameters that the estimators and their models share, as Spark's `Param`s."""

from typing import TYPE_CHECKING, Any

import numpy as np
from pyspark.ml.param import Param, Params
from pyspark.ml.param.shared import (
    HasFeaturesCol,
    HasLabelCol,
    HasPredictionCol,
    HasValidationIndicatorCol,
    HasWeightCol,
)

from .._native import XGBoostError
from ..sklearn import XGBModel

if TYPE_CHECKING:
    from typing import Self

_ALIASES = {
    "features_col": "featuresCol",
    "label_col": "labelCol",
    "prediction_col": "predictionCol",
    "probability_col": "probabilityCol",
    "raw_prediction_col": "rawPredictionCol",
    "validation_indicator_col": "validationIndicatorCol",
    "weight_col": "weightCol",
}
_OWN = {
    "arbitrary_params_dict": "The parameters of training that have no Param of their own.",
    "base_margin_col": "The column of offsets: the margins from which the rows start.",
    "checkpoint": "A folder on the workers in which the job is saved, for the next try to resume.",
    "coll_cfg": "A hedgerow.collective.Config, for the seconds after which a worker is lost.",
    "enable_sparse_data_optim": "Whether vectors are kept sparse. It needs missing=0.",
    "feature_names": "A name for each element of the vectors.",
    "features_cols": "The columns of features, in place of one of vectors.",
    "force_repartition": "Whether to move the rows though there is a partition for each worker.",
    "iteration_range": "The rounds that transform uses. By default, those up to the best.",
    "launch_tracker_on_driver": "Unused, since the workers need no tracker.",
    "num_workers": "The number of tasks that train together.",
    "pred_contrib_col": "A column for transform to write SHAP values to.",
    "qid_col": "The column that says which query each row is of.",
    "repartition_random_shuffle": "Unused, since the model does not depend on where the rows are.",
    "verbose": "Whether the first worker prints the scores, or every how many rounds.",
    "xgb_model": "A Booster to add the rounds to.",
}
# These need all the rows in one process.
_ABSENT = ("class_weight", "intervals", "validation_fraction")
_FOR_TRAINING = [name for name in XGBModel._get_param_names() if name not in _ABSENT]
_INSTEAD = {
    "base_margin": "base_margin_col",
    "class_weight": "weight_col",
    "eval_set": "validation_indicator_col",
    "group": "qid_col",
    "intervals": "get_booster().calibrate_intervals",
    "output_margin": "raw_prediction_col",
    "qid": "qid_col",
    "sample_weight": "weight_col",
    "validation_fraction": "validation_indicator_col",
}


class SharedParams(
    HasFeaturesCol, HasLabelCol, HasPredictionCol, HasValidationIndicatorCol, HasWeightCol
):
    def __init__(self) -> None:
        super().__init__()
        self._setDefault(num_workers=1, n_estimators=100, missing=np.nan)

    def setParams(self, **kwargs: Any) -> "Self":
        """Sets parameters by their names in the constructor. None restores the default."""
        for name, value in kwargs.items():
            if name in _INSTEAD:
                raise XGBoostError(f"Unsupported param {name} on Spark; use {_INSTEAD[name]}")
            name = _ALIASES.get(name, name)
            if name == "featuresCol":
                self.clear(self.features_cols)
                name = name if isinstance(value, str | None) else "features_cols"
            if isinstance(value, np.ndarray | np.generic):
                value = value.tolist()
            if not self.hasParam(name):
                name, value = (
                    "arbitrary_params_dict",
                    (self._get("arbitrary_params_dict") or {}) | {name: value},
                )
            if value is None:
                self.clear(self.getParam(name))
            else:
                self._set(**{name: value})
        return self

    def set_device(self, value: str) -> "Self":
        """Sets `device`."""
        return self.setParams(device=value)

    def set_coll_cfg(self, value: Any) -> "Self":
        """Sets `coll_cfg`."""
        return self.setParams(coll_cfg=value)

    def _get(self, name: str) -> Any:
        """A parameter's value, or None if it has none."""
        return self.getOrDefault(name) if self.hasParam(name) and self.isDefined(name) else None

    def _training_params(self) -> dict[str, Any]:
        """The arguments of the estimator that one process would use."""
        named = {name: self._get(name) for name in _FOR_TRAINING if self._get(name) is not None}
        return named | (self._get("arbitrary_params_dict") or {})


for _name, _doc in (dict.fromkeys(_FOR_TRAINING, "As for hedgerow.XGBModel.") | _OWN).items():
    setattr(SharedParams, _name, Param(Params._dummy(), _name, _doc))
