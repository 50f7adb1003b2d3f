"""A path as the data of a `DMatrix`, with XGBoost's options after a question mark."""

import os
from urllib.parse import parse_qsl

from . import _native
from ._native import XGBoostError
from ._params import Path


def read_file(source: Path, missing: float | None, n_threads: int) -> _native.Dataset:
    """`rows.svm`, `rows.csv?format=csv&label_column=0`, or `rows.parquet?label=price`."""
    path, query = os.fspath(source), ""
    if not os.path.exists(path):
        path, _, query = path.partition("?")
    if (saved := _native.Dataset.load(path)) is not None:
        return saved
    options = dict(parse_qsl(query))
    indexing_mode = options.pop("indexing_mode", "0")
    kind, label_column = options.pop("format", None), options.pop("label_column", None)
    if kind not in (None, "csv", "libsvm"):
        raise XGBoostError(f"format is {kind!r}; expected csv or libsvm, or leave it out")
    if missing is not None and missing == missing:
        options["missing"] = str(missing)
    if kind != "csv":
        return _native.read_table([path], list(options.items()), None, True, n_threads).indexed(
            indexing_mode
        )
    # XGBoost's CSV has no header, and its columns go by position.
    if indexing_mode != "0":
        raise XGBoostError("indexing_mode is for format=libsvm")
    if label_column is None:
        if options:
            raise XGBoostError(f"{min(options)} needs label_column too")
        return _native.read_numbers(path)
    if "weight_column" in options:
        options["weight"] = options.pop("weight_column")
    options |= {"label": label_column, "header": "false"}
    return _native.read_table([path], list(options.items()), None, True, n_threads).without_names()
