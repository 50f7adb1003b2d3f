"""Data that comes a batch at a time, and is kept in pages on disk."""

import os
import pickle
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import IO, Any

import numpy as np

from . import _native
from ._dmatrix import DMatrix, dataset_for, dataset_of
from ._features import read_features
from ._info import frame_of
from ._params import Path, as_pairs, as_threads
from ._rows import Rows
from ._source import is_plain
from ._warnings import warn

_DEFAULT_LIMIT = "1GB"


class DataIter(ABC):
    """A source of batches. Subclass it, and give it to `ExtMemQuantileDMatrix`.

    It is gone through once, so it may read a stream.

    Args:
        cache_prefix: A path in whose folder the pages are kept. By default they are in the system's
            temporary folder. They have no names, and go with the matrix or the process.
        release_data, on_host: Unused, since no batch is kept and the pages are always on disk.
        min_cache_page_bytes: Unused, since `memory_limit` sets the pages' size.
    """

    def __init__(
        self,
        cache_prefix: Path | None = None,
        release_data: bool = True,
        *,
        on_host: bool = True,
        min_cache_page_bytes: int | None = None,
    ) -> None:
        warn_of_page_settings(min_cache_page_bytes=min_cache_page_bytes)
        self.cache_prefix = cache_prefix

    @abstractmethod
    def next(self, input_data: Callable[..., None]) -> bool:
        """Calls `input_data` with the next batch and returns True, or returns False at the end.

        `input_data` takes the keyword arguments of `DMatrix`, such as `data` and `label`.
        """

    @abstractmethod
    def reset(self) -> None:
        """Goes back to before the first batch."""


class ExtMemQuantileDMatrix(DMatrix):
    """Training or validation data that is never whole in memory, for `hist` and `approx`.

    It gives the model that a `DMatrix` of all the batches would, byte for byte.

    Args:
        data: The batches.
        missing: A value that marks a missing number, besides NaN.
        nthread: The most threads to build it with. By default, one for every core.
        max_bin: The most bins that a feature gets, unless the parameters say.
        ref: The training data, if this is for validation. The batches' text and dates are
            then read as they were there.
        enable_categorical: Whether to accept a frame's text and categorical columns.
        memory_limit: What training on it may keep in memory: a number of bytes, or such as "4GB".
        max_quantile_batches, cache_host_ratio: Unused, since `memory_limit` decides.
    """

    def __init__(
        self,
        data: DataIter,
        *,
        missing: float | None = None,
        nthread: int | None = None,
        max_bin: int | None = None,
        ref: DMatrix | None = None,
        enable_categorical: bool = True,
        memory_limit: int | str = _DEFAULT_LIMIT,
        max_quantile_batches: int | None = None,
        cache_host_ratio: float | None = None,
    ) -> None:
        warn_of_page_settings(
            max_quantile_batches=max_quantile_batches, cache_host_ratio=cache_host_ratio
        )
        if not isinstance(data, DataIter):
            raise TypeError(f"data is a {type(data).__name__}; expected a DataIter")
        like = None if ref is None else dataset_of(ref, "ref").schema
        self._dataset = read_batches(data, like, missing, nthread, enable_categorical, memory_limit)
        self._default_params = as_pairs({"max_bin": max_bin})


def warn_of_page_settings(**settings: Any) -> None:
    for name, value in settings.items():
        if value is not None:
            warn(f"{name} is unused, since memory_limit decides what is kept in memory")


def read_batches(
    data: DataIter,
    like: _native.Schema | None,
    missing: float | None = None,
    nthread: int | None = None,
    enable_categorical: bool = True,
    memory_limit: int | str = _DEFAULT_LIMIT,
) -> _native.Dataset:
    prefix = getattr(data, "cache_prefix", None)
    folder = None if prefix is None else os.path.dirname(prefix) or os.curdir
    pager = _native.Pager(str(memory_limit), folder, as_threads(nthread))
    shared: dict[str, Any] = {
        "missing": missing,
        "nthread": nthread,
        "enable_categorical": enable_categorical,
    }

    def push(batch: dict[str, Any], schema: _native.Schema | None) -> None:
        pager.push(dataset_for(schema, **batch))

    with tempfile.TemporaryFile(dir=folder) as file:
        held = _SpooledBatches(file)

        def input_data(**batch: Any) -> None:
            batch = shared | batch
            if like is None and (held.sample or _needs_inference(batch)):
                held.append(batch)
            else:
                push(batch, like)

        data.reset()
        while data.next(input_data):
            pass
        data.reset()
        if held.sample:
            schema = _native.infer_schema(held, held.sample, None, as_threads(nthread), warn)
            for batch in held.batches():
                push(batch, schema)
    return pager.finish()


def _needs_inference(batch: dict[str, Any]) -> bool:
    if isinstance(batch["data"], str | os.PathLike):
        return False
    rows = read_features(batch["data"], None)
    rows.feature_names = batch.get("feature_names") or rows.feature_names
    return not is_plain(rows)


def _compacted(value: Any) -> Any:
    """PyArrow would pickle the whole table that a slice is of."""
    is_arrow = type(value).__module__.startswith("pyarrow")
    return value.take(np.arange(len(value))) if is_arrow else value


class _SpooledBatches:
    """Frames that wait in a file, since what their text means depends on all of them."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._n_batches = file, 0
        self.sample: Rows | None = None

    def append(self, batch: dict[str, Any]) -> None:
        self.sample = self.sample or frame_of(batch)
        compact = {name: _compacted(value) for name, value in batch.items()}
        pickle.dump(compact, self._file, pickle.HIGHEST_PROTOCOL)
        self._n_batches += 1

    def batches(self) -> Iterator[dict[str, Any]]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._n_batches))

    def __iter__(self) -> Iterator[Rows]:
        return map(frame_of, self.batches())
