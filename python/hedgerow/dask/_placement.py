"""Which worker has each partition, also after one has been lost."""

import time
from collections.abc import Sequence
from typing import Any

from distributed import Client

from ._data import raise_any_failure
from ._parts import Part

POLL_SECONDS = 0.2

Shares = dict[str, list[list[tuple[int, Part]]]]
"""For each worker that has any, and for each table, its parts after their positions."""


def locate(client: Client, tables: Sequence[Sequence[Part]]) -> Shares:
    """Waits until Dask has every partition, computing again any that were lost."""
    parts = [part for table in tables for part in table]
    while True:
        raise_any_failure(parts)
        holders = client.who_has([part["data"] for part in parts])
        # The client may not know yet that a worker has gone.
        if all(holders.get(part["data"].key) for part in parts):
            break
        time.sleep(POLL_SECONDS)
    shares: Shares = {}
    for table_idx, table in enumerate(tables):
        for position, part in enumerate(table):
            # Of the workers with a copy, the one that has least to do so far.
            worker = min(
                holders[part["data"].key],
                key=lambda one: (len(shares[one][table_idx]) if one in shares else 0, one),
            )
            shares.setdefault(worker, [[] for _ in tables])[table_idx].append((position, part))
    return shares


def evict(client: Client, worker: str) -> None:
    """Has the scheduler give up on a worker now, so that its partitions are computed elsewhere."""
    client.run_on_scheduler(_remove_worker, worker)


async def _remove_worker(worker: str, dask_scheduler: Any) -> None:
    await dask_scheduler.remove_worker(worker, stimulus_id=f"hedgerow-lost-{time.time()}")
