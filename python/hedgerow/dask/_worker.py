"""What runs on a Dask worker: listening for the others, training with them, and clearing up."""

import os
import pickle
import shutil
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from distributed import get_worker
from distributed import print as print_at_client
from distributed.comm import get_address_host

from .. import _native
from .._booster import Booster
from .._dmatrix import DMatrix, dataset_for
from .._fit import fit
from .._info import frame_of
from .._params import Pairs, threads_of
from .._scores import EvalsResult
from .._train_args import TrainArgs
from ._parts import Part, PartReader, n_rows

# By job and worker, since several workers may be one process.
_listeners: dict[tuple[str, str], _native.Listener] = {}


@dataclass
class Attempt:
    """One attempt at a job, as all of its workers see it."""

    job_id: str
    args: TrainArgs
    user_code: bytes
    """A pickled `UserCode`, so that workers in one process each get callbacks of their own."""
    start: bytes | None
    readers: list[PartReader]
    """One for each table."""
    validation: list[tuple[str, int]]
    """Each set's name, and the position of its table. The training data's is 0."""
    print_period: int
    token: str
    timeout: float
    peers: list[str]


@dataclass
class WorkerResult:
    """A worker's result. Only worker 0 brings the model."""

    model: bytes | None
    history: EvalsResult
    warnings: list[str]


def listen(job_id: str, dask_worker: Any) -> str:
    """Takes a port at the worker's own address, and returns that."""
    address = dask_worker.address
    host = "127.0.0.1" if address.startswith("inproc") else get_address_host(address)
    listener = _native.Listener(f"[{host}]:0" if ":" in host else f"{host}:0")
    _listeners[job_id, address] = listener
    return listener.address


def clean_up(job_id: str, dask_worker: Any) -> None:
    _listeners.pop((job_id, dask_worker.address), None)
    shutil.rmtree(_checkpoint_folder(job_id, dask_worker), ignore_errors=True)


def train(attempt: Attempt, rank: int, tables: list[list[tuple[int, Part]]]) -> WorkerResult:
    """Trains with the others. Each of `tables` has this worker's parts, after their positions."""
    dask_worker = get_worker()
    listener = _listeners.pop((attempt.job_id, dask_worker.address))
    link = listener.connect(rank, attempt.peers, attempt.token, attempt.timeout)
    try:
        warnings: list[str] = []
        params = _with_own_device(attempt.args.params, attempt.peers, rank)
        n_threads = threads_of(params) or dask_worker.state.nthreads
        start = None if attempt.start is None else _native.Model.from_bytes(attempt.start)
        joined: list[_native.Dataset] = []
        for parts, reader in zip(tables, attempt.readers, strict=True):
            arguments = reader.arguments([part for _, part in parts])
            schema = start.schema if start else joined[0].schema if joined else None
            if schema is None and reader.no_rows is not None:
                frames = [frame_of(arguments)] if arguments else []
                sample = (
                    frames[0] if frames else frame_of({"data": reader.no_rows} | reader.options)
                )
                schema = _native.infer_schema(frames, sample, link, n_threads, warnings.append)
            # A worker that has no rows leaves the columns to the others.
            own = dataset_for(schema, **arguments or {"data": np.empty((0, 0))})
            joined.append(link.join(own, [(position, n_rows(part)) for position, part in parts]))
        args = replace(
            attempt.args,
            checkpoint=attempt.args.checkpoint or _checkpoint_folder(attempt.job_id, dask_worker),
            log=attempt.args.log if rank == 0 else None,
            warn=warnings.append,
            n_own_threads=n_threads,
        )
        matrices = [DMatrix._of(data) for data in joined]
        booster = Booster(params, matrices) if start is None else Booster._of(start, params)
        booster.set_attr(best_iteration=None, best_score=None)
        evals = [(matrices[idx], name) for name, idx in attempt.validation]
        code = pickle.loads(attempt.user_code)
        booster, history = fit(
            booster, matrices[0], evals, args, code, attempt.print_period, print_at_client, rank
        )
    except BaseException as error:
        link.abort(str(error))
        raise
    finally:
        link.close()
    return WorkerResult(
        booster._model_with_attributes().to_bytes() if rank == 0 else None, history, warnings
    )


def _checkpoint_folder(job_id: str, dask_worker: Any) -> str:
    return os.path.join(dask_worker.local_directory, f"hedgerow-{job_id}")


def _with_own_device(params: Pairs, peers: list[str], rank: int) -> Pairs:
    """Gives each worker of a host a GPU of its own, unless the parameters name one."""
    device = dict(params).get("device")
    if device not in ("cuda", "gpu"):
        return params
    hosts = [peer.rpartition(":")[0] for peer in peers]
    return [*params, ("device", f"{device}:{hosts[:rank].count(hosts[rank])}")]
