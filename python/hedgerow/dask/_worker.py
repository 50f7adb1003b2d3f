"""What runs on a Dask worker: listening for the others, training with them, and clearing up."""

import os
import shutil
from dataclasses import dataclass, replace
from typing import Any

from distributed import get_worker
from distributed import print as print_at_client
from distributed.comm import get_address_host

from .. import _cluster, _native
from .._cluster import Job, Share, WorkerResult
from ._parts import Part, PartReader, n_rows

# By job and worker, since several workers may be one process.
_listeners: dict[tuple[str, str], _native.Listener] = {}


@dataclass
class Attempt:
    """One attempt at a job, as all of its workers see it."""

    job_id: str
    job: Job
    readers: list[PartReader]
    """One for each table."""
    token: str
    timeout: float
    peers: list[str]


def listen(job_id: str, dask_worker: Any) -> str:
    """Takes a port at the worker's own address, and returns that."""
    address = dask_worker.address
    host = "127.0.0.1" if address.startswith("inproc") else get_address_host(address)
    listener = _listeners[job_id, address] = _cluster.listen(host)
    return listener.address


def clean_up(job_id: str, dask_worker: Any) -> None:
    _listeners.pop((job_id, dask_worker.address), None)
    shutil.rmtree(_checkpoint_folder(job_id, dask_worker), ignore_errors=True)


def train(attempt: Attempt, rank: int, tables: list[list[tuple[int, Part]]]) -> WorkerResult:
    """Trains with the others. Each of `tables` has this worker's parts, after their positions."""
    dask_worker, args = get_worker(), attempt.job.args
    listener = _listeners.pop((attempt.job_id, dask_worker.address))
    link = listener.connect(rank, attempt.peers, attempt.token, attempt.timeout)
    with _cluster.reporting_failure(link):
        args = replace(
            args,
            params=_cluster.with_own_device(args.params, attempt.peers, rank),
            checkpoint=args.checkpoint or _checkpoint_folder(attempt.job_id, dask_worker),
        )
        job, shares = replace(attempt.job, args=args), list(map(_share, tables, attempt.readers))
        return _cluster.train_share(link, job, shares, dask_worker.state.nthreads, print_at_client)


def _share(parts: list[tuple[int, Part]], reader: PartReader) -> Share:
    return Share(
        reader.arguments([part for _, part in parts]),
        [(position, n_rows(part)) for position, part in parts],
        None if reader.no_rows is None else {"data": reader.no_rows} | reader.options,
    )


def _checkpoint_folder(job_id: str, dask_worker: Any) -> str:
    return os.path.join(dask_worker.local_directory, f"hedgerow-{job_id}")
