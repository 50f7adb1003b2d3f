"""Data that comes a batch at a time, and is kept in pages on disk."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from . import _native
from ._dmatrix import DMatrix, dataset_of
from ._params import Path, as_pairs, as_threads

_DEFAULT_LIMIT = "1GB"


class DataIter(ABC):
    """A source of batches. Subclass it, and give it to `ExtMemQuantileDMatrix`.

    It is gone through once, so it may read a stream.

    Args:
        cache_prefix: A path in whose folder the pages are kept. By default they are in the system's
            temporary folder. They have no names, and go with the matrix or the process.
    """

    def __init__(self, cache_prefix: Path | None = None) -> None:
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
        ref: The training data, if this is for validation. It is not needed, since the pages keep
            the values.
        enable_categorical: Whether to accept a frame's text and categorical columns.
        memory_limit: What training on it may keep in memory: a number of bytes, or such as "4GB".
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
    ) -> None:
        if not isinstance(data, DataIter):
            raise TypeError(f"data is a {type(data).__name__}; expected a DataIter")
        if ref is not None:
            dataset_of(ref, "ref")
        self._dataset = read_batches(data, missing, nthread, enable_categorical, memory_limit)
        self._default_params = as_pairs({"max_bin": max_bin})


def read_batches(
    data: DataIter,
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

    def input_data(**batch: Any) -> None:
        pager.push(DMatrix(**(shared | batch))._dataset)

    data.reset()
    while data.next(input_data):
        pass
    data.reset()
    return pager.finish()
