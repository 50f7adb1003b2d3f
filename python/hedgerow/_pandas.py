"""The buffers of pandas frames. pandas is never imported: a user who has one already did."""

import sys
import weakref
from typing import Any

import numpy as np

from . import _native
from ._arrays import as_floats
from ._buffers import Buffer, as_buffer
from ._rows import Frame, Rows

# By the id of the index of categories, which never changes, and for as long as that lives.
_known_levels: dict[int, _native.Levels] = {}
# Column names in Arrow, which never change either, and their list. Slices of a frame share them.
_latest_names: tuple[Any, list[str]] = (None, [])


def is_pandas(data: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(
        data, (pandas.DataFrame, pandas.Series, pandas.Index, pandas.api.extensions.ExtensionArray)
    )


def as_frame(data: Any) -> Any:
    return data if data.ndim == 2 else sys.modules["pandas"].DataFrame(data)


def snapshot(frame: Any) -> Any:
    """A frame that later changes to this one leave alone. Since pandas 3, it shares the memory."""
    return frame.copy(deep=int(sys.modules["pandas"].__version__.partition(".")[0]) < 3)


def read_frame(frame: Any, by_columns: bool) -> Rows:
    """The rows of `frame`. Numbers of one type stay one matrix, unless `by_columns`."""
    names = column_names(frame)
    arrays = _column_arrays(frame, len(names))
    shape = len(frame.index), len(names)
    if not by_columns and _have_one_number_type(arrays):
        return Rows(as_floats(frame.to_numpy(), "data"), shape, feature_names=names)
    columns = [as_buffer(one) if type(one) is np.ndarray else _buffer(one) for one in arrays]
    return Rows(Frame(shape[0], columns), shape, feature_names=names)


def column_names(frame: Any) -> list[str]:
    """The list may be shared, so it must not be changed."""
    global _latest_names
    chunks, (latest, names) = getattr(frame.columns._values, "_pa_array", None), _latest_names
    if chunks is None or chunks is not latest:
        keys = np.asarray(frame.columns, object).tolist()
        names = [key if type(key) is str else _column_name(key) for key in keys]
        _latest_names = chunks, names
    return names


def feature_types(frame: Any) -> list[str]:
    """XGBoost's word for the type of each column, if it is not categorical."""
    return [{"b": "i", "i": "int", "u": "int"}.get(dtype.kind, "float") for dtype in frame.dtypes]


def _column_name(key: Any) -> str:
    return " ".join(map(str, key)) if isinstance(key, tuple) else str(key)


def _column_arrays(frame: Any, n_columns: int) -> list[Any]:
    """Each column's array. For a few rows, making a series of each takes longer than predicting."""
    arrays: list[Any] = [None] * n_columns
    for block in frame._mgr.blocks:
        # Indexing, since an array's iterator ends in an exception that takes microseconds.
        values = block.values
        for row, idx in enumerate(block.mgr_locs.as_array.tolist()):
            arrays[idx] = values[row] if values.ndim == 2 else values
    return arrays


def _have_one_number_type(arrays: list[Any]) -> bool:
    """Whether all have one NumPy number type, so that pandas may give a view of them together."""
    return all(
        type(array) is np.ndarray and array.dtype.kind in "biuf" and array.dtype == arrays[0].dtype
        for array in arrays
    )


def _buffer(array: Any) -> Buffer:
    """One of pandas' extension arrays."""
    pandas, dtype = sys.modules["pandas"], array.dtype
    if isinstance(array, pandas.Categorical):
        buffer = "dictionary", array.codes.astype(np.int32), _levels(dtype.categories)
        return ("ordered", buffer) if dtype.ordered else buffer
    if isinstance(array, pandas.arrays.ArrowExtensionArray):
        chunks = array.__arrow_array__()
        whole = "arrow", chunks if chunks.num_chunks == 1 else _one_chunk(chunks)
        return ("ordered", whole) if getattr(chunks.type, "ordered", False) else whole
    if isinstance(dtype, pandas.PeriodDtype):
        return _buffer(array.to_timestamp())
    if isinstance(dtype, pandas.DatetimeTZDtype):
        return as_buffer(np.asarray(array.tz_convert(None)))
    if dtype.kind in "biuf" and hasattr(dtype, "numpy_dtype"):
        values = array.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0))
        return "masked", as_buffer(values), array.isna()
    return as_buffer(np.asarray(array))


def _one_chunk(chunks: Any) -> Any:
    return sys.modules["pyarrow"].chunked_array([chunks.combine_chunks()])


def _levels(categories: Any) -> _native.Levels:
    """Categories are converted once, so that a row's time does not grow with their number."""
    key = id(categories)
    if (levels := _known_levels.get(key)) is None:
        values = np.asarray(categories, object).tolist()
        is_plain = all(isinstance(value, str | int | float) for value in values)
        levels = _known_levels[key] = _native.Levels(values if is_plain else list(map(str, values)))
        weakref.finalize(categories, _known_levels.pop, key, None)
    return levels
