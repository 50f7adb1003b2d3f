"""A frame's features: how Spark is to send them, and how a worker reads them from Arrow."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.ml.linalg import VectorUDT
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import ArrayType

from .._native import XGBoostError
from ._params import SharedParams


def column(name: str) -> Column:
    """The column of this name, though it may hold dots or backticks."""
    return F.col(f"`{name.replace('`', '``')}`")


@dataclass
class FeatureReader:
    no_rows: Any
    """An Arrow table of the columns, or None for vectors."""
    is_sparse: bool

    def read(self, features: Any) -> Any:
        """What `DMatrix` takes for an Arrow array of what `select_features` chose."""
        if self.no_rows is not None:
            return pa.Table.from_struct_array(features)
        sizes, indices, values = (_field(features, name) for name in ("size", "indices", "values"))
        if values.null_count:
            raise XGBoostError("a row has no vector of features; drop it, or fill it with NaN")
        lengths, cells = values.value_lengths().to_numpy(), _flat(values)
        is_listed = sizes.is_valid().to_numpy(zero_copy_only=False)
        widths = np.unique(np.where(is_listed, sizes.fill_null(0).to_numpy(), lengths))
        if len(widths) > 1:
            raise XGBoostError(f"the vectors have {widths[0]} and {widths[-1]} features")
        shape = len(lengths), int(widths[0])
        if not (is_listed.any() or self.is_sparse):
            return cells.reshape(shape)
        starts = np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
        positions = np.arange(len(cells)) - np.repeat(starts[:-1], lengths)
        positions[np.repeat(is_listed, lengths)] = _flat(indices)
        if self.is_sparse:
            from scipy.sparse import csr_matrix

            return csr_matrix((cells, positions, starts), shape)
        # What a vector does not store is zero.
        dense = np.zeros(shape, np.float32)
        dense[np.repeat(np.arange(shape[0]), lengths), positions] = cells
        return dense


def select_features(params: SharedParams, frame: DataFrame) -> tuple[Column, FeatureReader]:
    """The features as one column of structs, and its reader."""
    is_sparse = bool(params._get("enable_sparse_data_optim"))
    if is_sparse and (params._get("missing") != 0 or params._get("features_cols")):
        raise XGBoostError("enable_sparse_data_optim needs missing=0, and a column of vectors")
    if names := params._get("features_cols"):
        columns = [column(name) for name in names]
        no_rows = to_arrow_schema(frame.select(columns).schema, timezone="UTC").empty_table()
        return F.struct(columns), FeatureReader(no_rows, is_sparse)
    name = params.getFeaturesCol()
    kind, floats = frame.select(column(name)).schema[0].dataType, "array<float>"
    if isinstance(kind, VectorUDT):
        vector = F.unwrap_udt(column(name))
        size, indices, values = vector["size"], vector["indices"], vector["values"]
    elif isinstance(kind, ArrayType):
        size, indices, values = F.lit(None).cast("int"), F.lit(None), column(name)
    else:
        raise XGBoostError(
            f'the column "{name}" is of {kind.simpleString()}; expected vectors or arrays, or give '
            "features_col a list of columns"
        )
    # Spark sends null arrays to Arrow five times as slowly. Only a sparse vector has a size.
    indices = F.coalesce(indices, F.array().cast("array<int>"))
    fields = size.alias("size"), indices.alias("indices"), values.cast(floats).alias("values")
    return F.struct(*fields), FeatureReader(None, is_sparse)


def select_margins(name: str, frame: DataFrame) -> Column:
    """A column of offsets, which holds arrays or vectors if there are several outputs."""
    from pyspark.ml.functions import vector_to_array

    is_vector = isinstance(frame.select(column(name)).schema[0].dataType, VectorUDT)
    return vector_to_array(column(name)) if is_vector else column(name)


def as_numpy(values: Any) -> Any:
    """An Arrow array, with NaN or None for a null. One of lists is flat."""
    return _flat(values) if pa.types.is_list(values.type) else values.to_numpy(zero_copy_only=False)


def _field(structs: Any, name: str) -> Any:
    return structs.flatten()[structs.type.get_field_index(name)]


def _flat(lists: Any) -> Any:
    return lists.flatten().to_numpy(zero_copy_only=False)
