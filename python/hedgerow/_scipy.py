"""SciPy's sparse matrices and arrays. SciPy is never imported: a user who has one already did."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import as_floats
from ._native import XGBoostError
from ._rows import Csr, Rows


def is_sparse(data: Any) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and bool(sparse.issparse(data))


def read_sparse(matrix: Any) -> Rows:
    """The rows of `matrix`, sharing its indices and values where their types allow."""
    if len(matrix.shape) != 2:
        raise XGBoostError(f"data has the shape {matrix.shape}; expected rows by columns")
    matrix = matrix.tocsr()
    # Repeated entries stand for their sum. The native side adds floats on all threads, and other
    # types have sums of their own, which SciPy takes in place.
    if matrix.dtype.kind != "f" and not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    # The arrays may have spare room at their ends.
    stored = slice(matrix.nnz)
    csr = Csr(
        n_features=matrix.shape[1],
        row_starts=np.require(matrix.indptr, np.uintp, ["C", "A"]),
        indices=_unsigned(matrix.indices[stored]),
        values=np.ascontiguousarray(as_floats(matrix.data[stored], "data")),
    )
    return Rows(csr, matrix.shape)


def _unsigned(indices: NDArray[Any]) -> NDArray[np.uint32]:
    """Column indices as uint32. One that does not fit stays out of range, to be refused."""
    if indices.dtype != np.int32:
        indices = indices.clip(-1, np.iinfo(np.int32).max).astype(np.int32)
    return np.require(indices, requirements=["C", "A"]).view(np.uint32)
