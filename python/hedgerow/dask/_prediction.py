"""Prediction on Dask collections: lazy, and a partition at a time."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal, TypeAlias

import dask
import dask.array
import numpy as np
from distributed import Client, Future

from .._booster import Booster
from .._dmatrix import DMatrix
from ._data import DaskDMatrix, align, fixed_partitions, is_frame
from ._parts import Part
from ._training import TrainResult

ModelLike: TypeAlias = Booster | TrainResult | Future
Score: TypeAlias = Callable[[Any, Part], Any]


def predict(
    client: Client | None,
    model: ModelLike,
    data: Any,
    *,
    output_margin: bool = False,
    missing: float | None = np.nan,
    pred_leaf: bool = False,
    pred_contribs: bool = False,
    approx_contribs: bool = False,
    pred_interactions: bool = False,
    validate_features: bool = True,
    iteration_range: tuple[int, int] = (0, 0),
    strict_shape: bool = False,
) -> Any:
    """`Booster.predict` for each partition, as a Dask collection that is yet to be computed.

    For a frame it is a series, or a frame if a row has several values, with the same index. For
    anything else, or for more than two axes, it is an array.

    Args:
        client: Not needed, since nothing is computed yet.
        model: A `Booster`, a future of one, or what `train` returned.
        data: A `DaskDMatrix`, or a Dask array or frame.
    """
    flags = {
        "output_margin": output_margin,
        "pred_leaf": pred_leaf,
        "pred_contribs": pred_contribs,
        "approx_contribs": approx_contribs,
        "pred_interactions": pred_interactions,
        "validate_features": validate_features,
        "iteration_range": iteration_range,
        "strict_shape": strict_shape,
    }
    if isinstance(data, DaskDMatrix):
        given = {name: data._collections.get(name) for name in ("data", "base_margin")}
        return map_parts(
            model, align(given), partial(_predict, data._options, flags), keeps_index=False
        )
    score = partial(_predict, {"missing": missing}, flags)
    return map_parts(model, align({"data": data}), score, keeps_index=is_frame(data))


def inplace_predict(
    client: Client | None,
    model: ModelLike,
    data: Any,
    *,
    iteration_range: tuple[int, int] = (0, 0),
    predict_type: Literal["value", "margin"] = "value",
    missing: float | None = np.nan,
    validate_features: bool = True,
    base_margin: Any = None,
    strict_shape: bool = False,
) -> Any:
    """As `predict`, through `Booster.inplace_predict`, which does not copy a partition."""
    flags = {
        "iteration_range": iteration_range,
        "predict_type": predict_type,
        "missing": missing,
        "validate_features": validate_features,
        "strict_shape": strict_shape,
    }
    collections = align({"data": data, "base_margin": base_margin})
    return map_parts(
        model, collections, partial(_predict_in_place, flags), keeps_index=is_frame(data)
    )


def _predict(options: dict[str, Any], flags: dict[str, Any], booster: Booster, part: Part) -> Any:
    return booster.predict(DMatrix(**part, **options), **flags)


def _predict_in_place(flags: dict[str, Any], booster: Booster, part: Part) -> Any:
    return booster.inplace_predict(**part, **flags)


def map_parts(model: Any, collections: dict[str, Any], score: Score, keeps_index: bool) -> Any:
    """Has `score` answer for each partition, given the model, which may be an estimator."""
    booster = model["booster"] if isinstance(model, dict) else model
    known = booster.result() if isinstance(booster, Future) else booster
    data = collections["data"]
    # No rows are enough to learn the shape, and to find any mistake in the call.
    no_rows = data._meta if is_frame(data) else np.empty((0, data.shape[1]), np.float32)
    sample = score(known, {"data": no_rows})
    shared = dask.delayed(booster, traverse=False)
    with fixed_partitions():
        blocks = [np.ravel(np.array(one.to_delayed(), object)) for one in collections.values()]
    parts = [dict(zip(collections, part, strict=True)) for part in zip(*blocks, strict=True)]
    if keeps_index and sample.ndim <= 2:
        from dask.dataframe import from_delayed

        results = [dask.delayed(_with_index)(score, shared, part) for part in parts]
        meta = _with_index(score, known, {"data": no_rows})
        return from_delayed(results, meta=meta, divisions=data.divisions)
    lengths = [np.nan] * len(parts) if is_frame(data) else data.chunks[0]
    arrays = [
        dask.array.from_delayed(
            dask.delayed(score)(shared, part), (length, *sample.shape[1:]), sample.dtype
        )
        for part, length in zip(parts, lengths, strict=True)
    ]
    return dask.array.concatenate(arrays)


def _with_index(score: Score, booster: Booster, part: Part) -> Any:
    import pandas as pd

    values, index = score(booster, part), part["data"].index
    # pandas infers a type for text, and would infer another for a partition with no rows.
    kind = object if values.dtype.kind in "OU" else None
    return (pd.Series if values.ndim == 1 else pd.DataFrame)(values, index, dtype=kind)
