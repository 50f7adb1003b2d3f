"""The fitted models, which add columns to a frame a batch at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
from pyspark.ml import Model
from pyspark.ml.functions import array_to_vector
from pyspark.ml.param.shared import HasProbabilityCol, HasRawPredictionCol
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from .._booster import Booster
from .._scores import EvalsResult
from ..sklearn import XGBClassifier, XGBModel, XGBRanker, XGBRegressor
from ._columns import FeatureReader, as_numpy, column, select_features, select_margins
from ._saving import Saved

_VECTOR = "array<double>"
_PACKED = "_hedgerow_predictions"


@dataclass
class TrainingSummary:
    """Each metric's value after each round."""

    train_objective_history: dict[str, list[float]]
    validation_objective_history: dict[str, list[float]]


class SparkModel(Model, Saved):
    _estimator_class: ClassVar[type[XGBModel]]

    def __init__(self, booster: Booster | None = None, history: EvalsResult | None = None) -> None:
        super().__init__()
        self._booster, self._history = booster or Booster(), history or {}

    def get_booster(self) -> Booster:
        """The model, as one process has it."""
        return self._booster

    def get_feature_importances(self, importance_type: str = "weight") -> dict[str, Any]:
        """As `Booster.get_score`."""
        return self._booster.get_score(importance_type=importance_type)

    @property
    def training_summary(self) -> TrainingSummary:
        """The scores of the training rows, and of any for validation."""
        return TrainingSummary(
            *(dict(self._history.get(name, {})) for name in ("training", "validation"))
        )

    def _output_types(self) -> dict[str, str]:
        """The Spark type of each output, by the parameter that names its column."""
        is_single = self._booster._model.n_outputs == 1
        contributions = _VECTOR if is_single else f"array<{_VECTOR}>"
        return {
            "predictionCol": "double" if is_single else _VECTOR,
            "pred_contrib_col": contributions,
        }

    def _transform(self, dataset: DataFrame) -> DataFrame:
        types = {name: kind for name, kind in self._output_types().items() if self._get(name)}
        if not types:
            return dataset
        features, reader = select_features(self, dataset)
        inputs = [features.alias("features")]
        if margins := self._get("base_margin_col"):
            inputs.append(select_margins(margins, dataset).alias("base_margin"))
        estimator = self._estimator_class(missing=self._get("missing"))
        estimator._adopt(self._booster.copy())
        scorer = _Scorer(estimator, reader, self._get("iteration_range"), types)

        def score(batches: Iterator[pa.Array]) -> Iterator[pa.Array]:
            from pyspark import TaskContext

            estimator.set_params(n_jobs=TaskContext.get().cpus())
            return map(scorer.score, batches)

        schema = ", ".join(f"{name} {kind}" for name, kind in types.items())
        packed = dataset.withColumn(_PACKED, F.arrow_udf(score, schema)(F.struct(inputs)))
        fields = {name: column(_PACKED)[name] for name in types}
        outputs = {
            self._get(name): array_to_vector(own) if types[name] == _VECTOR else own
            for name, own in fields.items()
        }
        return packed.withColumns(outputs).drop(_PACKED)


@dataclass
class _Scorer:
    estimator: XGBModel
    reader: FeatureReader
    rounds: tuple[int, int] | None
    types: dict[str, str]

    def score(self, batch: Any) -> Any:
        inputs = pa.RecordBatch.from_struct_array(batch)
        rows = self.reader.read(inputs["features"])
        margins = as_numpy(inputs["base_margin"]) if "base_margin" in inputs.column_names else None
        columns = [
            _as_arrow(self._output(name, rows, margins), kind) for name, kind in self.types.items()
        ]
        return pa.StructArray.from_arrays(columns, list(self.types))

    def _output(self, name: str, rows: Any, margins: Any) -> Any:
        # Spark has chosen the columns by name, and a vector's elements have none.
        model, options = self.estimator, (False, margins, self.rounds)
        if name == "predictionCol":
            return model.predict(rows, False, *options)
        if name == "pred_contrib_col":
            values = model._predict(rows, "contributions", *options)
            return (
                values[:, np.newaxis]
                if values.ndim == 2 and self.types[name] != _VECTOR
                else values
            )
        assert isinstance(model, XGBClassifier)
        if name == "probabilityCol":
            return model.predict_proba(rows, *options)
        values = model.predict(rows, True, *options)
        values = np.column_stack([-values, values]) if values.ndim == 1 else values
        return values if model._codes is None else values[:, model._codes]


def _as_arrow(values: Any, kind: str) -> Any:
    if kind == "string":
        return pa.array(values, pa.string())
    array = pa.array(np.asarray(values, np.float64).reshape(-1))
    for width in reversed(values.shape[1:]):
        array = pa.ListArray.from_arrays(np.arange(0, len(array) + 1, width, dtype=np.int32), array)
    return array


class SparkXGBRegressorModel(SparkModel):
    """What `SparkXGBRegressor` fits."""

    _estimator_class = XGBRegressor


class SparkXGBRankerModel(SparkModel):
    """What `SparkXGBRanker` fits."""

    _estimator_class = XGBRanker


class SparkXGBClassifierModel(SparkModel, HasProbabilityCol, HasRawPredictionCol):
    """What `SparkXGBClassifier` fits. Its vectors follow the classes, which are sorted."""

    _estimator_class = XGBClassifier

    def _output_types(self) -> dict[str, str]:
        is_text = any(isinstance(name, str) for name in self._booster.class_names or ())
        return {
            "rawPredictionCol": _VECTOR,
            "predictionCol": "string" if is_text else "double",
            "probabilityCol": _VECTOR,
            "pred_contrib_col": f"array<{_VECTOR}>",
        }
