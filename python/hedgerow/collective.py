"""The other workers of a job on Dask or Spark, as in `xgboost.collective`.

A callback or an objective that a worker calls can reach them. Anywhere else there is one worker.
"""

import pickle
import socket
from dataclasses import dataclass
from enum import IntEnum
from functools import reduce
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ._membership import current_link
from ._native import XGBoostError

__all__ = [
    "CommunicatorContext",
    "Config",
    "Op",
    "allreduce",
    "broadcast",
    "communicator_print",
    "finalize",
    "get_processor_name",
    "get_rank",
    "get_world_size",
    "init",
    "is_distributed",
    "signal_error",
]

_T = TypeVar("_T")


class Op(IntEnum):
    """How `allreduce` combines the workers' values."""

    MAX = 0
    MIN = 1
    SUM = 2
    BITWISE_AND = 3
    BITWISE_OR = 4
    BITWISE_XOR = 5


_FUNCTIONS: tuple[Any, ...] = (
    np.maximum,
    np.minimum,
    np.add,
    np.bitwise_and,
    np.bitwise_or,
    np.bitwise_xor,
)


@dataclass
class Config:
    """The `coll_cfg` of a job on Dask or Spark.

    Only `timeout` is used: the seconds of silence after which a worker counts as lost. Workers
    connect to each other with no tracker, so any other value draws a warning.
    """

    retry: int | None = None
    timeout: int | None = None
    tracker_host_ip: str | None = None
    tracker_port: int | None = None
    tracker_timeout: int | None = None
    worker_port: Any = None


def get_rank() -> int:
    """This worker's position, from 0."""
    return link.rank if (link := current_link.get()) else 0


def get_world_size() -> int:
    """The number of workers."""
    return link.n_workers if (link := current_link.get()) else 1


def is_distributed() -> bool:
    """Whether there are other workers."""
    return get_world_size() > 1


def get_processor_name() -> str:
    """The name of this machine."""
    return socket.gethostname()


def communicator_print(msg: Any) -> None:
    """Prints a line on this worker."""
    print(str(msg).strip(), flush=True)


def broadcast(data: _T, root: int) -> _T:
    """The `data` of the worker `root`. Every worker must call it."""
    if not 0 <= root < get_world_size():
        raise XGBoostError(f"root is {root}; expected a rank under {get_world_size()}")
    return _allgather(data if get_rank() == root else None)[root]  # type: ignore[return-value]


def allreduce(data: NDArray[Any], op: Op) -> NDArray[Any]:
    """Every worker's `data`, combined in the order of their ranks. Every worker must call it."""
    if not isinstance(data, np.ndarray):
        raise TypeError(f"data is a {type(data).__name__}; expected a NumPy array")
    return reduce(_FUNCTIONS[Op(op)], _allgather(data.flatten()))


def signal_error() -> None:
    """Ends the job on every worker."""
    raise XGBoostError(f"worker {get_rank()} signalled an error")


def init(**args: Any) -> None:
    """Only refuses a tracker's address, since `hedgerow.dask` and `spark` join the workers."""
    if any(name.lower().startswith(("dmlc_tracker", "federated")) for name in args):
        raise XGBoostError(
            "hedgerow's workers have no tracker; start them with hedgerow.dask, hedgerow.spark or "
            "hedgerow train --peers"
        )


def finalize() -> None:
    """Does nothing, since a job closes its own connections."""


class CommunicatorContext:
    """Calls `init` on entry."""

    def __init__(self, **args: Any) -> None:
        self.args = args

    def __enter__(self) -> dict[str, Any]:
        init(**self.args)
        return self.args

    def __exit__(self, *_: object) -> None:
        finalize()


def _allgather(value: _T) -> list[_T]:
    link = current_link.get()
    return [pickle.loads(own) for own in link.allgather(pickle.dumps(value))] if link else [value]
