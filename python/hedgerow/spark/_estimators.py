"""The estimators: each lays a frame's rows out for the workers, and runs one barrier stage."""

import secrets
from typing import Any, ClassVar

from pyspark import cloudpickle
from pyspark.ml import Estimator
from pyspark.ml.param.shared import HasProbabilityCol, HasRawPredictionCol
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from .._booster import Booster
from .._cluster import Job, timeout_of
from .._hooks import UserCode
from .._native import XGBoostError
from .._params import as_count
from .._train_args import TrainArgs, stopping_rule
from .._warnings import warn
from ..sklearn import XGBClassifier, XGBModel, XGBRanker, XGBRegressor
from ..sklearn._attributes import keep_classes
from ..sklearn._classifier import _as_values
from ..sklearn._model import as_booster
from ._columns import FeatureReader, column, select_features, select_margins
from ._models import (
    SparkModel,
    SparkXGBClassifierModel,
    SparkXGBRankerModel,
    SparkXGBRegressorModel,
)
from ._saving import Saved
from ._task import RESULT_SCHEMA, Task, read_result

_TIMEOUT_SECONDS = 120


class SparkEstimator(Estimator, Saved):
    """It takes the parameters of `hedgerow.XGBModel`, and these.

    Each worker has `spark.task.cpus` threads.

    Args:
        features_col: A column of vectors or arrays, or a list of columns, which may hold text.
        label_col, weight_col, base_margin_col: The columns of labels, weights and offsets.
        validation_indicator_col: A column that is true for the rows to score and stop early by.
        prediction_col, pred_contrib_col: The columns for predictions and SHAP values.
        num_workers: The number of tasks that train together. All must be able to run at once.
        checkpoint: A folder on the workers. If a task is lost, the next `fit` resumes from there.
    """

    _estimator_class: ClassVar[type[XGBModel]]
    _model_class: ClassVar[type[SparkModel]]

    def __init__(self, **kwargs: Any) -> None:
        super().__init__()
        self.setParams(**kwargs)

    def _fit(self, dataset: DataFrame) -> SparkModel:
        for name in ("launch_tracker_on_driver", "repartition_random_shuffle"):
            if self._get(name):
                warn(f"{name}: {self.getParam(name).doc}")
        rows, reader = self._rows_by_worker(dataset)
        task = self._task(reader)
        pieces = rows.mapInArrow(
            lambda batches: task(batches), RESULT_SCHEMA, barrier=True
        ).collect()
        result, classes = read_result([row.piece for row in pieces])
        for message in dict.fromkeys(result.warnings):
            warn(message)
        booster = Booster(model_file=result.model)
        if classes is not None:
            keep_classes(booster, _as_values(classes))
        model: SparkModel = self._copyValues(self._model_class(booster, result.history))
        return model

    def _rows_by_worker(self, frame: DataFrame) -> tuple[DataFrame, FeatureReader]:
        """A partition for each worker, each with a run of the rows, or with whole queries."""
        n_workers, qid = as_count("num_workers", self._get("num_workers")), self._get("qid_col")
        if n_workers == 0:
            raise XGBoostError("num_workers is 0; expected at least 1")
        if bool(qid) != (self._estimator_class is XGBRanker):
            raise XGBoostError("a ranker needs qid_col, and no other estimator takes it")
        features, reader = select_features(self, frame)
        columns = {"row": F.monotonically_increasing_id(), "features": features}
        named = {
            "label": "labelCol",
            "weight": "weightCol",
            "qid": "qid_col",
            "is_valid": "validationIndicatorCol",
        }
        columns |= {
            role: column(self._get(name)) for role, name in named.items() if self._get(name)
        }
        if "is_valid" in columns:
            columns["is_valid"] = columns["is_valid"].cast("boolean")
        if margins := self._get("base_margin_col"):
            columns["base_margin"] = select_margins(margins, frame)
        rows = frame.select([own.alias(role) for role, own in columns.items()])
        if qid or self._get("force_repartition") or rows.rdd.getNumPartitions() != n_workers:
            rows = rows.repartitionByRange(n_workers, "qid" if qid else "row")
        return rows, reader

    def _task(self, reader: FeatureReader) -> Task:
        estimator = self._estimator_class(**self._training_params())
        params, obj, metric = estimator._params_and_functions()
        stopping, start = estimator._stopping_arguments(), self._get("xgb_model")
        rule = stopping_rule(stopping.get("early_stopping_rounds"), stopping.get("maximize"))
        validation = [("training", 0)] + [("validation", 1)] * bool(
            self._get("validationIndicatorCol")
        )
        if estimator.early_stopping_rounds and len(validation) == 1:
            raise XGBoostError("early_stopping_rounds needs validation_indicator_col")
        n_rounds = as_count("n_estimators", estimator.get_num_boosting_rounds())
        job = Job(
            args=TrainArgs([], n_rounds, rule, self._get("checkpoint")),
            user_code=cloudpickle.dumps(UserCode(stopping["callbacks"], obj, metric)),
            start=None if start is None else bytes(as_booster(start).save_raw("hedgerow")),
            validation=validation,
            print_period=as_count("verbose", self._get("verbose") or 0),
        )
        names = ("missing", "feature_types", "feature_weights", "enable_categorical")
        options = {name: getattr(estimator, name) for name in names}
        options["feature_names"] = self._get("feature_names")
        timeout = timeout_of(self._get("coll_cfg"), _TIMEOUT_SECONDS)
        return Task(estimator, params, job, reader, options, secrets.token_hex(), timeout)


class SparkXGBRegressor(SparkEstimator):
    """Predicts a number. `SparkEstimator` lists the parameters."""

    _estimator_class, _model_class = XGBRegressor, SparkXGBRegressorModel


class SparkXGBClassifier(SparkEstimator, HasProbabilityCol, HasRawPredictionCol):
    """Predicts a class, and writes `probability_col` and `raw_prediction_col` too."""

    _estimator_class, _model_class = XGBClassifier, SparkXGBClassifierModel


class SparkXGBRanker(SparkEstimator):
    """Orders the rows of each query, which `qid_col` gives. It sorts the rows by that, stably."""

    _estimator_class, _model_class = XGBRanker, SparkXGBRankerModel
