"""`QuantileDMatrix`: training data that keeps only its bins."""

from typing import Any

from ._batches import DataIter, read_batches, warn_of_page_settings
from ._dmatrix import DMatrix, dataset_of, refuse_beside_batches
from ._native import XGBoostError
from ._params import as_count

_DEFAULT_MAX_BIN = 256
_FOR_ALL_BATCHES = ("missing", "nthread", "enable_categorical", "memory_limit")


class QuantileDMatrix(DMatrix):
    """Training data that is binned at once, and keeps only the bins.

    Float32 arrays and CSR matrices are read where they lie, so this takes the least memory. The
    data may also be a `DataIter`, which is kept as `ExtMemQuantileDMatrix` keeps it. The arguments
    are those of `DMatrix`, and:

    Args:
        max_bin: The most bins that a feature gets, by default 256. Training cannot change it.
        ref: The training data, if this is for validation. Such a matrix keeps its values, as a
            `DMatrix` does, so that its scores are exact.
        max_quantile_batches: Unused.
    """

    def __init__(
        self,
        data: Any,
        label: Any = None,
        *arguments: Any,
        max_bin: int | None = None,
        ref: DMatrix | None = None,
        max_quantile_batches: int | None = None,
        **keywords: Any,
    ) -> None:
        warn_of_page_settings(max_quantile_batches=max_quantile_batches)
        self._max_bin: int = _DEFAULT_MAX_BIN if max_bin is None else as_count("max_bin", max_bin)
        like = None if ref is None else dataset_of(ref, "ref").schema
        if isinstance(ref, QuantileDMatrix):
            if max_bin not in (None, ref._max_bin):
                raise XGBoostError(
                    f"Inconsistent `max_bin`: it is {max_bin}, but that of ref is {ref._max_bin}"
                )
            self._max_bin = ref._max_bin
        if max_bin is not None:
            self._default_params = [("max_bin", str(max_bin))]
        if not isinstance(data, DataIter):
            self._max_bin_kept = self._max_bin if ref is None else None
            super().__init__(data, label, *arguments, **keywords)
            return
        shared = {name: keywords.pop(name) for name in _FOR_ALL_BATCHES if name in keywords}
        refuse_beside_batches({"label": label, "weight": arguments or None} | keywords)
        self._dataset = read_batches(data, like, **shared)
