"""What runs in each task of the barrier stage: joining the others, and training with them."""

import pickle
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark import BarrierTaskContext, cloudpickle

from .. import _cluster, _native, collective
from .._booster import Booster
from .._cluster import Job, Share
from .._membership import as_member
from .._params import with_positions
from ..sklearn import XGBClassifier, XGBModel
from ._columns import FeatureReader, as_numpy

# The bytes of the result in one row, since a row holds under 2 GB.
_PIECE_BYTES = 64 << 20
RESULT_SCHEMA = "piece binary"
_BY_ROW = ("weight", "base_margin", "qid")


@dataclass
class Task:
    """Its columns are `row`, `features` and `label`, and perhaps `is_valid` and `_BY_ROW`."""

    estimator: XGBModel
    params: dict[str, Any]
    job: Job
    reader: FeatureReader
    options: dict[str, Any]
    """The arguments of `DMatrix` that are the same for all rows."""
    token: str
    timeout: float

    def __call__(self, batches: Iterator[Any]) -> Iterator[Any]:
        context = BarrierTaskContext.get()
        rank = context.partitionId()
        # Spark's barrier takes a second, which passes while the rows arrive.
        with ThreadPoolExecutor(1) as pool:
            joining = pool.submit(self._join, context)
            rows = _in_order(list(batches))
        link, peers = joining.result()
        with _cluster.reporting_failure(link):
            params = self.params | self._learn_classes(rows, link)
            if params.get("device") in ("cuda", "gpu") and (gpus := context.resources().get("gpu")):
                params["device"] += f":{gpus.addresses[0]}"
            pairs = with_positions(params, self._feature_names())
            args = replace(self.job.args, params=_cluster.with_own_device(pairs, peers, rank))
            shares = [self._share(table, rank) for table in self._tables(rows)]
            result = _cluster.train_share(
                link, replace(self.job, args=args), shares, context.cpus()
            )
        if rank == 0:
            content = cloudpickle.dumps((result, getattr(self.estimator, "classes_", None)))
            for start in range(0, len(content), _PIECE_BYTES):
                yield pa.record_batch({"piece": [content[start : start + _PIECE_BYTES]]})

    def _join(self, context: BarrierTaskContext) -> tuple[_native.Link, list[str]]:
        """The link to the other tasks, and every task's address."""
        rank = context.partitionId()
        host = context.getTaskInfos()[rank].address.rpartition(":")[0].strip("[]")
        listener = _cluster.listen(host)
        addresses = dict(entry.split() for entry in context.allGather(f"{rank} {listener.address}"))
        peers = [addresses[str(idx)] for idx in range(len(addresses))]
        return listener.connect(rank, peers, self.token, self.timeout), peers

    def _feature_names(self) -> list[str] | None:
        no_rows = self.reader.no_rows
        return self.options["feature_names"] or (None if no_rows is None else no_rows.column_names)

    def _learn_classes(self, rows: Any, link: _native.Link) -> dict[str, Any]:
        if not isinstance(self.estimator, XGBClassifier):
            return {}
        if rows is not None and rows["label"].null_count:
            raise _native.XGBoostError("a row has no label; drop it")
        own = [] if rows is None else [as_numpy(pc.unique(rows["label"]))]
        with as_member(link):
            known = [labels for theirs in collective._allgather(own) for labels in theirs]
        if not known:
            raise _native.XGBoostError("the training data has no rows")
        start = None if self.job.start is None else Booster(model_file=self.job.start)
        return self.estimator._learn_labels(np.unique(np.concatenate(known)), start)

    def _tables(self, rows: Any) -> list[Any]:
        """The training rows, and any for validation."""
        if len(self.job.validation) == 1:
            return [rows]
        if rows is None:
            return [None, None]
        is_valid = rows["is_valid"].fill_null(False)
        return [rows.filter(pc.invert(is_valid)), rows.filter(is_valid)]

    def _share(self, rows: Any, rank: int) -> Share:
        table = self.reader.no_rows
        no_rows = None if table is None else {"data": table} | self.options
        if rows is None or not len(rows):
            return Share(None, [(rank, 0)], no_rows)
        arguments = {name: as_numpy(rows[name]) for name in _BY_ROW if name in rows.column_names}
        arguments |= self.estimator._targets(as_numpy(rows["label"]))
        arguments |= {"data": self.reader.read(rows["features"])} | self.options
        return Share(arguments, [(rank, len(rows))], no_rows)


def read_result(pieces: list[bytes]) -> tuple[_cluster.WorkerResult, Any]:
    """The first worker's result, and a classifier's classes."""
    result: tuple[_cluster.WorkerResult, Any] = pickle.loads(b"".join(pieces))
    return result


def _in_order(batches: list[Any]) -> Any:
    """One batch of the rows, if there are any: by query, and then as they were before a shuffle."""
    if not (batches := [batch for batch in batches if len(batch)]):
        return None
    rows = pa.concat_batches(batches)
    keys = [(name, "ascending") for name in ("qid", "row") if name in rows.column_names]
    if len(keys) == 1 and (np.diff(rows["row"].to_numpy()) > 0).all():
        return rows
    return rows.take(pc.sort_indices(rows.select([name for name, _ in keys]), keys))
