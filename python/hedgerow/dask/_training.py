"""Training on a Dask cluster, and going on when a worker is lost."""

import asyncio
import secrets
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypedDict

import cloudpickle
from distributed import Client, Future, KilledWorker, MultiLock, get_client

from .. import _native
from .._booster import Booster, Metric, ModelSource, Objective
from .._cluster import Job, WorkerResult, timeout_of
from .._hooks import UserCode
from .._native import WorkerLost, XGBoostError
from .._params import Params, Path, as_count, as_pairs, inherit
from .._scores import EvalsResult
from .._train_args import TrainArgs, stopping_rule
from .._warnings import warn
from ..callback import TrainingCallback
from ..collective import Config
from . import _worker
from ._data import DaskDMatrix
from ._parts import Part
from ._placement import POLL_SECONDS, evict, locate
from ._worker import Attempt

# A job that runs a worker out of memory would otherwise go on to kill each of its replacements.
_MAX_LOSSES = 8


class TrainResult(TypedDict):
    """The model, and the scores as `{name: {metric: [one for each round]}}`."""

    booster: Booster
    history: EvalsResult


def train(
    client: Client | None,
    params: Params,
    dtrain: DaskDMatrix,
    num_boost_round: int = 10,
    *,
    evals: Iterable[tuple[DaskDMatrix, str]] | None = None,
    obj: Objective | None = None,
    maximize: bool | None = None,
    early_stopping_rounds: int | None = None,
    xgb_model: Booster | ModelSource | None = None,
    verbose_eval: bool | int | None = True,
    callbacks: Iterable[TrainingCallback] | None = None,
    custom_metric: Metric | None = None,
    checkpoint: Path | None = None,
    log: Path | None = None,
    intervals: float | None = None,
    timeout: float = 60,
    coll_cfg: Config | None = None,
) -> TrainResult:
    """Trains on the workers that have the partitions, each with its own threads and its own GPU.

    If a worker is lost, Dask computes its partitions again, and the job resumes from its last
    checkpoint on the workers that then have them. The model is the same. The arguments that are
    not listed are those of `hedgerow.train`.

    Args:
        client: The cluster's client, or None for the current one.
        obj: Called on each worker with that worker's rows, so each row's derivatives should depend
            on that row or its query alone.
        callbacks: Each worker calls its own copies. Any of them can stop the job, and all must set
            the same parameters.
        custom_metric: Called on the first worker, with the predictions, labels and weights of the
            whole set. Its matrix has no features.
        checkpoint: A folder on the workers that outlasts this call, from which another can resume.
            By default each worker keeps checkpoints in its own scratch space until the job ends.
        log: A file for the first worker to write.
        timeout: After so many seconds of silence, a worker counts as lost, and is removed from the
            cluster. One that is only busy is not silent.
        coll_cfg: XGBoost's way to give that `timeout`.
    """
    client = client or get_client()
    matrices, validation = _tables(dtrain, evals or ())
    pairs, start = inherit(dtrain._default_params, as_pairs(params)), None
    if xgb_model is not None:
        earlier = xgb_model if isinstance(xgb_model, Booster) else Booster(model_file=xgb_model)
        pairs, start = inherit(earlier._params, pairs), earlier._model_with_attributes().to_bytes()
    n_rounds = as_count("num_boost_round", num_boost_round)
    rule = stopping_rule(early_stopping_rounds, maximize)
    job = Job(
        args=TrainArgs(pairs, n_rounds, rule, checkpoint, log, intervals),
        user_code=cloudpickle.dumps(UserCode(list(callbacks or ()), obj, custom_metric)),
        start=start,
        validation=validation,
        print_period=as_count("verbose_eval", verbose_eval or 0),
    )
    readers = [matrix._part_reader() for matrix in matrices]
    attempt = Attempt(secrets.token_hex(8), job, readers, "", timeout_of(coll_cfg, timeout), [])
    results = _train_with_retries(client, attempt, [matrix._parts for matrix in matrices])
    for message in dict.fromkeys(one for result in results for one in result.warnings):
        warn(message)
    booster = Booster._of(_native.Model.from_bytes(results[0].model or b""), pairs)
    return {"booster": booster, "history": results[0].history}


def _tables(
    dtrain: DaskDMatrix, evals: Iterable[tuple[DaskDMatrix, str]]
) -> tuple[list[DaskDMatrix], list[tuple[str, int]]]:
    """Each matrix once, the training data first; and each set's name and position among them."""
    if not isinstance(dtrain, DaskDMatrix):
        raise TypeError(f"dtrain is a {type(dtrain).__name__}; expected a DaskDMatrix")
    matrices, validation = [dtrain], {}
    for matrix, name in evals:
        if not isinstance(matrix, DaskDMatrix) or not isinstance(name, str):
            raise TypeError("evals must be a list of (DaskDMatrix, name) pairs")
        if name in validation:
            raise XGBoostError(f'two of evals are named "{name}"; rename one')
        if matrix not in matrices:
            matrices.append(matrix)
        validation[name] = matrices.index(matrix)
    return matrices, list(validation.items())


class _AttemptFailed(Exception):
    """An attempt has ended because this worker was lost."""

    def __init__(self, worker: str) -> None:
        self.worker = worker


def _train_with_retries(
    client: Client, attempt: Attempt, tables: Sequence[Sequence[Part]]
) -> list[WorkerResult]:
    used: set[str] = set()
    try:
        for _ in range(_MAX_LOSSES + 1):
            shares = locate(client, tables)
            if not shares:
                raise XGBoostError("the training data has no rows")
            used.update(shares)
            try:
                # Two jobs that each had some of the other's workers would wait for ever.
                with MultiLock(list(shares), client):
                    return _run_attempt(client, attempt, shares)
            except _AttemptFailed as lost:
                warn(f"lost the worker {lost.worker}; resuming without it")
                evict(client, lost.worker)
        raise XGBoostError(f"gave up after losing {_MAX_LOSSES + 1} workers")
    finally:
        if left := list(used.intersection(client.nthreads())):
            client.run(_worker.clean_up, attempt.job_id, workers=left, on_error="ignore")


def _run_attempt(client: Client, attempt: Attempt, shares: dict[str, Any]) -> list[WorkerResult]:
    workers = list(shares)
    addresses = client.run(_worker.listen, attempt.job_id, workers=workers, on_error="return")
    for worker in workers:
        if isinstance(failure := addresses[worker], BaseException):
            raise _AttemptFailed(worker) if isinstance(failure, OSError) else failure
    attempt = replace(
        attempt, peers=[addresses[worker] for worker in workers], token=secrets.token_hex()
    )
    futures = [
        client.submit(_worker.train, attempt, rank, shares[worker], workers=[worker], pure=False)
        for rank, worker in enumerate(workers)
    ]
    try:
        _await(client, futures, workers)
        return list(client.gather(futures))
    finally:
        client.cancel(futures)


def _await(client: Client, futures: list[Future], workers: list[str]) -> None:
    """Waits until every worker has finished, or has failed or been lost."""
    lost: list[str] = []
    while pending := [
        future
        for future, worker in zip(futures, workers, strict=True)
        if not future.done() and worker not in lost
    ]:
        # Dask raises asyncio's, which is not the built-in one before Python 3.11.
        with suppress(asyncio.TimeoutError, TimeoutError):
            pending[0].exception(timeout=POLL_SECONDS)
        errors = [future.exception() for future in futures if future.status == "error"]
        silent = [error.args[1] for error in errors if isinstance(error, WorkerLost)]
        present = client.nthreads()
        lost = [one for rank, one in enumerate(workers) if rank in silent or one not in present]
    if lost:
        raise _AttemptFailed(lost[0])
    errors = [future.exception() for future in futures if future.status == "error"]
    # The worker that failed first has the original error, and the others' only quote it.
    for error in sorted(errors, key=lambda error: str(error).startswith("worker ")):
        raise (
            _AttemptFailed(error.last_worker.address) if isinstance(error, KilledWorker) else error
        )
