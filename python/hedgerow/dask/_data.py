"""Data that is spread over a Dask cluster."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import dask
import numpy as np
from distributed import Client, futures_of, get_client

from .._batches import warn_of_page_settings
from .._native import XGBoostError
from .._params import Pairs, as_pairs
from ._parts import Part, PartReader
from ._queries import regroup


class DaskDMatrix:
    """Dask arrays or frames, computed now and kept on the workers where their partitions fall.

    The arguments are those of `DMatrix`. Each that has an entry for every row is a Dask collection
    with the partitions of `data`; an array is rechunked to match.

    Args:
        client: The cluster's client, or None for the current one.
        data: A 2-D array, whose blocks may be SciPy sparse matrices, or a frame.
        weight: A weight for each row, which with `qid` is the same throughout a query.
        silent: Unused.
        group: Refused, since sizes of queries cannot follow partitions.
        qid: Each row's query. Its rows must be together, but may run on into the next partition.
    """

    def __init__(
        self,
        client: Client | None,
        data: Any,
        label: Any = None,
        *,
        weight: Any = None,
        base_margin: Any = None,
        missing: float | None = None,
        silent: bool = False,
        feature_names: Sequence[str] | None = None,
        feature_types: Sequence[str] | None = None,
        group: Any = None,
        qid: Any = None,
        label_lower_bound: Any = None,
        label_upper_bound: Any = None,
        feature_weights: Any = None,
        enable_categorical: bool = True,
        positive_class: Any = None,
    ) -> None:
        if group is not None:
            raise XGBoostError("group cannot follow partitions; give qid")
        client = client or get_client()
        by_row = {
            "data": data,
            "label": label,
            "weight": weight,
            "base_margin": base_margin,
            "qid": qid,
            "label_lower_bound": label_lower_bound,
            "label_upper_bound": label_upper_bound,
        }
        collections = align(by_row)
        with fixed_partitions():
            persisted = [client.persist(one) for one in collections.values()]
        self._collections = dict(zip(collections, persisted, strict=True))
        self._options = {
            "missing": missing,
            "feature_names": feature_names,
            "feature_types": feature_types,
            "feature_weights": dask.compute(feature_weights)[0],
            "enable_categorical": enable_categorical,
        }
        self._default_params: Pairs = []
        self._read_labels: Callable[[Any], dict[str, Any]] = partial(_labels, positive_class)
        futures = [sorted(futures_of(one), key=lambda future: future.key[1:]) for one in persisted]
        parts = [dict(zip(collections, part, strict=True)) for part in zip(*futures, strict=True)]
        raise_any_failure(parts)
        self._parts: list[Part] = parts if qid is None else regroup(client, parts)

    def _part_reader(self) -> PartReader:
        data = self._collections["data"]
        if is_frame(data):
            no_rows = data._meta
        else:
            # Named columns of 64-bit numbers may need origins.
            is_wide = data.dtype.itemsize == 8 and self._options.get("feature_names") is not None
            is_inferred = is_wide or data.dtype.kind in "OUTmM"
            no_rows = np.empty((0, data.shape[1]), object) if is_inferred else None
        return PartReader(self._options, self._read_labels, no_rows)

    def num_col(self) -> int:
        """The number of features."""
        return int(self._collections["data"].shape[1])


class DaskQuantileDMatrix(DaskDMatrix):
    """A `DaskDMatrix` that carries `max_bin`. The workers agree on the bins when they train.

    Args:
        max_bin: The most bins that a feature gets, unless the parameters say.
        ref: The training data, if this is for validation. It is not needed, since validation data
            keeps its values.
        max_quantile_batches: Unused.
    """

    def __init__(
        self,
        client: Client | None,
        data: Any,
        label: Any = None,
        *,
        max_bin: int | None = None,
        ref: DaskDMatrix | None = None,
        max_quantile_batches: int | None = None,
        **arguments: Any,
    ) -> None:
        warn_of_page_settings(max_quantile_batches=max_quantile_batches)
        super().__init__(client, data, label, **arguments)
        self._default_params = as_pairs({"max_bin": max_bin})


def _labels(positive_class: Any, label: Any) -> dict[str, Any]:
    return {"label": label, "positive_class": positive_class}


def is_frame(collection: Any) -> bool:
    return hasattr(collection, "divisions")


def fixed_partitions() -> AbstractContextManager[Any]:
    """Keeps Dask from merging the partitions of a Parquet file's columns.

    It merges more of them the fewer columns are read, so features and labels would stop matching.
    """
    settings: AbstractContextManager[Any] = dask.config.set({"optimization.tune.active": False})
    return settings


def align(by_row: dict[str, Any]) -> dict[str, Any]:
    """The arguments that were given, each repartitioned to match "data", in whole rows."""
    aligned: dict[str, Any] = {}
    for name, values in by_row.items():
        if values is None and name != "data":
            continue
        if not dask.is_dask_collection(values):
            raise TypeError(f"{name} is a {type(values).__name__}; expected a Dask array or frame")
        if name == "data" and values.ndim != 2:
            raise XGBoostError(f"data has {values.ndim} axes; expected rows by columns")
        if is_frame(values):
            # Only an optimized frame knows its partitions, since a filter may skip whole files.
            with fixed_partitions():
                values = values.optimize()
        else:
            values = values.rechunk(dict.fromkeys(range(1, values.ndim), -1))
            data = aligned.get("data")
            if data is not None and not is_frame(data) and data.shape[0] == values.shape[0]:
                values = values.rechunk({0: data.chunks[0]})
        aligned[name] = values
        if values.npartitions != aligned["data"].npartitions:
            raise XGBoostError(
                f"{name} has {values.npartitions} partitions, and data has "
                f"{aligned['data'].npartitions}; partition them alike"
            )
    return aligned


def raise_any_failure(parts: Sequence[Part]) -> None:
    """Waits until every part has been computed, and raises what any of that raised."""
    # Not `distributed.wait`, which works only with the default client.
    for future in (future for part in parts for future in part.values()):
        if future.status != "finished" and future.exception() is not None:
            future.result()
