"""Polars frames and PyArrow tables. Neither is ever imported: a user who has one already did."""

import sys
from typing import Any

import numpy as np

from ._arrays import as_floats, category_names
from ._native import XGBoostError
from ._rows import Column, Rows


def read_if_columnar(data: Any, missing: float | None) -> Rows | None:
    polars, arrow = sys.modules.get("polars"), sys.modules.get("pyarrow")
    if polars and isinstance(data, polars.DataFrame | polars.LazyFrame | polars.Series):
        frame = data.to_frame() if isinstance(data, polars.Series) else data.lazy().collect()
        columns = [_read_series(polars, series, missing) for series in frame.iter_columns()]
        return Rows.of_columns(columns, frame.columns, frame.height)
    if arrow and isinstance(data, arrow.Table | arrow.RecordBatch):
        table = arrow.table(data).unify_dictionaries()
        pairs = zip(table.column_names, table.columns, strict=True)
        columns = [
            _read_array(arrow, name, array.combine_chunks(), missing) for name, array in pairs
        ]
        return Rows.of_columns(columns, table.column_names, table.num_rows)
    return None


def _read_series(polars: Any, series: Any, missing: float | None) -> Column:
    dtype, what = series.dtype, f'column "{series.name}"'
    # Only an Enum declares an order. A Categorical's codes depend on what the process has seen.
    if dtype in (polars.String, polars.Categorical):
        texts = series.cast(polars.String)
        series = texts.cast(dtype := polars.Enum(texts.drop_nulls().unique().sort()))
    if dtype == polars.Enum:
        return series.to_physical().cast(polars.Float32).to_numpy(), dtype.categories.to_list()
    if not dtype.is_numeric() and dtype not in (polars.Boolean, polars.Null):
        raise _refusal(what, dtype)
    floats = series if dtype == polars.Float32 else series.cast(polars.Float64)
    return as_floats(floats.to_numpy(), what, missing), None


def _read_array(arrow: Any, name: str, array: Any, missing: float | None) -> Column:
    types, kind, what = arrow.types, array.type, f'column "{name}"'
    if types.is_dictionary(kind):
        return _codes(array), category_names(array.dictionary.to_pylist())
    if str(kind) in ("string", "large_string", "string_view"):
        encoded = array.cast("large_string").dictionary_encode()
        names, codes = encoded.dictionary.to_pylist(), _codes(encoded)
        ranks = np.argsort(np.argsort(np.array(names, object))).astype(np.float32)
        is_present = ~np.isnan(codes)
        codes[is_present] = ranks[codes[is_present].astype(np.intp)]
        return codes, sorted(names)
    tests = (types.is_integer, types.is_floating, types.is_decimal, types.is_boolean, types.is_null)
    if not any(holds(kind) for holds in tests):
        raise _refusal(what, kind)
    floats = array if types.is_float32(kind) else array.cast("float64", safe=False)
    return as_floats(floats.to_numpy(zero_copy_only=False), what, missing), None


def _codes(dictionary_array: Any) -> Any:
    return dictionary_array.indices.to_numpy(zero_copy_only=False).astype(np.float32)


def _refusal(what: str, kind: Any) -> XGBoostError:
    return XGBoostError(f"{what} holds {kind} values; expected numbers, text or a category")
