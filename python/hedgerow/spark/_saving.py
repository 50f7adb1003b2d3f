"""Saving and loading in Spark's way, so that a pipeline can hold an estimator or a model."""

import json
from dataclasses import asdict
from typing import Any

from pyspark.ml.util import (
    DefaultParamsReader,
    DefaultParamsWriter,
    MLReadable,
    MLReader,
    MLWritable,
    MLWriter,
)

from .._booster import Booster
from .._native import XGBoostError
from ..collective import Config
from ..sklearn._model import as_booster
from ._params import SharedParams

_PIECE_BYTES = 64 << 20


class Saved(SharedParams, MLReadable, MLWritable):
    """Parameters are saved as JSON and models in hedgerow's own format, so loading runs no code."""

    def write(self) -> MLWriter:
        """The writer of this instance."""
        return _Writer(self)

    @classmethod
    def read(cls) -> MLReader:
        """The reader of this class."""
        return _Reader(cls)


class _Writer(MLWriter):
    def __init__(self, instance: Saved) -> None:
        super().__init__()
        self._instance = instance

    def saveImpl(self, path: str) -> None:
        instance = self._instance
        params = {param.name: value for param, value in instance._paramMap.items()}
        is_fitted, start = hasattr(instance, "_booster"), params.pop("xgb_model", None)
        booster = instance._booster if is_fitted else start and as_booster(start)
        if config := params.get("coll_cfg"):
            params["coll_cfg"] = asdict(config)
        code = [name for name, value in params.items() if not _is_json(value)]
        if code and not is_fitted:
            raise XGBoostError(
                f"{code[0]} is Python code, which is not saved; set it after loading"
            )
        plain = {name: value for name, value in params.items() if name not in code}
        extra = {"has_model": booster is not None, "history": getattr(instance, "_history", {})}
        DefaultParamsWriter.saveMetadata(instance, path, self.sparkSession, extra, plain)
        if booster is not None:
            content = booster.save_raw("hedgerow")
            starts = range(0, len(content), _PIECE_BYTES)
            pieces = [(start, content[start : start + _PIECE_BYTES]) for start in starts]
            frame = self.sparkSession.createDataFrame(pieces, "start long, piece binary")
            frame.coalesce(1).write.parquet(f"{path}/model")


class _Reader(MLReader):
    def __init__(self, kind: type[Saved]) -> None:
        super().__init__()
        self._kind = kind

    def load(self, path: str) -> Saved:
        name = f"{self._kind.__module__}.{self._kind.__name__}"
        metadata, instance = (
            DefaultParamsReader.loadMetadata(path, self.sparkSession, name),
            self._kind(),
        )
        instance._resetUid(metadata["uid"])
        DefaultParamsReader.getAndSetParams(instance, metadata)
        if config := instance._get("coll_cfg"):
            instance.set_coll_cfg(Config(**config))
        if metadata["has_model"]:
            pieces = sorted(self.sparkSession.read.parquet(f"{path}/model").collect())
            booster = Booster(model_file=b"".join(row.piece for row in pieces))
            if hasattr(instance, "_booster"):
                instance._booster, instance._history = booster, metadata["history"]
            else:
                instance.setParams(xgb_model=booster)
        return instance


def _is_json(value: Any) -> bool:
    try:
        json.dumps(value)
    except TypeError:
        return False
    return True
