"""The tests of a container or a type that programs import from `xgboost.data`."""

from typing import Any

from ._features import CATEGORICAL as CAT_T
from ._scipy import is_sparse

__all__ = [
    "CAT_T",
    "is_on_cuda",
    "is_pd_cat_dtype",
    "is_pd_sparse_dtype",
    "is_scipy_coo",
    "is_scipy_csc",
    "is_scipy_csr",
]


def is_scipy_csr(data: Any) -> bool:
    """Whether `data` is SciPy's sparse rows."""
    return is_sparse(data) and data.format == "csr"


def is_scipy_csc(data: Any) -> bool:
    """Whether `data` is SciPy's sparse columns."""
    return is_sparse(data) and data.format == "csc"


def is_scipy_coo(data: Any) -> bool:
    """Whether `data` is SciPy's list of cells."""
    return is_sparse(data) and data.format == "coo"


def is_pd_cat_dtype(dtype: Any) -> bool:
    """Whether `dtype` is pandas' for categories."""
    return type(dtype).__name__ == "CategoricalDtype"


def is_pd_sparse_dtype(dtype: Any) -> bool:
    """Whether `dtype` is pandas' for a sparse column."""
    return type(dtype).__name__ == "SparseDtype"


def is_on_cuda(data: Any) -> bool:
    """Whether `data` is in an NVIDIA GPU's memory."""
    return hasattr(data, "__cuda_array_interface__") or type(data).__module__.startswith("cudf")
