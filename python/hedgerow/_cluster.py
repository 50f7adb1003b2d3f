"""One worker's part in a job on a cluster, whether Dask or Spark has started it."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from . import _native
from ._booster import Booster
from ._dmatrix import DMatrix, dataset_for
from ._fit import fit
from ._info import frame_of
from ._params import Pairs, threads_of
from ._scores import EvalsResult
from ._train_args import TrainArgs
from ._warnings import warn
from .collective import Config


@dataclass
class Job:
    """What all the workers are told."""

    args: TrainArgs
    user_code: bytes
    """A pickled `UserCode`, so that workers in one process each get callbacks of their own."""
    start: bytes | None
    validation: list[tuple[str, int]]
    """Each set's name, and the position of its table. The training data's is 0."""
    print_period: int


@dataclass
class Share:
    """One worker's rows of one table."""

    arguments: dict[str, Any] | None
    """Those of their `DMatrix`, if there are any rows."""
    parts: list[tuple[int, int]]
    """The position in the whole table, and the number of rows, of each run of them."""
    no_rows: dict[str, Any] | None
    """The arguments for just its columns, if the workers must agree on what those hold."""


@dataclass
class WorkerResult:
    """A worker's result. Only worker 0 brings the model."""

    model: bytes | None
    history: EvalsResult
    warnings: list[str]


def listen(host: str) -> _native.Listener:
    return _native.Listener(f"[{host}]:0" if ":" in host else f"{host}:0")


@contextmanager
def reporting_failure(link: _native.Link) -> Iterator[_native.Link]:
    """Closes `link` at the end, after telling the others of any error."""
    try:
        yield link
    except BaseException as error:
        link.abort(str(error))
        raise
    finally:
        link.close()


def train_share(
    link: _native.Link,
    job: Job,
    shares: Sequence[Share],
    n_threads: int,
    show: Callable[..., None] = print,
) -> WorkerResult:
    """Trains with the other workers. `n_threads` holds unless the parameters give a number."""
    warnings: list[str] = []
    params, is_first = job.args.params, link.rank == 0
    n_threads = threads_of(params) or n_threads
    start = None if job.start is None else _native.Model.from_bytes(job.start)
    joined: list[_native.Dataset] = []
    for share in shares:
        schema = start.schema if start else joined[0].schema if joined else None
        if schema is None and share.no_rows is not None:
            frames = [frame_of(share.arguments)] if share.arguments else []
            sample = frames[0] if frames else frame_of(share.no_rows)
            schema = _native.infer_schema(frames, sample, link, n_threads, warnings.append)
        # A worker that has no rows leaves the columns to the others.
        own = dataset_for(schema, **share.arguments or {"data": np.empty((0, 0))})
        joined.append(link.join(own, share.parts))
    log = job.args.log if is_first else None
    args = replace(job.args, log=log, warn=warnings.append, n_own_threads=n_threads)
    matrices = [DMatrix._of(data) for data in joined]
    booster = Booster(params, matrices) if start is None else Booster._of(start, params)
    booster.set_attr(best_iteration=None, best_score=None)
    evals = [(matrices[idx], name) for name, idx in job.validation]
    code = pickle.loads(job.user_code)
    booster, history = fit(booster, matrices[0], evals, args, code, job.print_period, show, link)
    model = booster._model_with_attributes().to_bytes() if is_first else None
    return WorkerResult(model, history, warnings)


def with_own_device(params: Pairs, peers: list[str], rank: int) -> Pairs:
    """Gives each worker of a host a GPU of its own, unless the parameters name one."""
    device = dict(params).get("device")
    if device not in ("cuda", "gpu"):
        return params
    hosts = [peer.rpartition(":")[0] for peer in peers]
    return [*params, ("device", f"{device}:{hosts[:rank].count(hosts[rank])}")]


def timeout_of(config: Config | None, default: float) -> float:
    """The one setting of `config` that is used."""
    for field in fields(config) if config else ():
        if field.name != "timeout" and getattr(config, field.name) is not None:
            warn(f"coll_cfg's {field.name} is unused, since the workers need no tracker")
    return (config and config.timeout) or default
