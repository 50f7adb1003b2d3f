"""What this build has."""

from typing import Any

from . import _native


def build_info() -> dict[str, Any]:
    """XGBoost's flags of a build, which are all off, and hedgerow's version and library."""
    flags = ("CUDA", "DLOPEN_NCCL", "FEDERATED", "NCCL", "OPENMP", "RMM")
    info: dict[str, Any] = {f"USE_{name}": False for name in flags}
    return info | {"hedgerow": _native.__version__, "libxgboost": _native.__file__}
