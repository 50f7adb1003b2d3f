"""Bringing each ranking query into one partition, since workers cannot share one."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from distributed import Client

from .._native import XGBoostError
from ._parts import Part, concatenate, cut


def regroup(client: Client, parts: Sequence[Part]) -> list[Part]:
    """The same rows in the same order, with a query that runs on moved to where it starts."""
    runs = client.gather([client.submit(_runs, part["qid"]) for part in parts])
    # For each new partition, the pieces of old ones: a position, and the rows from and to.
    plans: list[list[tuple[int, int, int | None]]] = []
    seen: set[Any] = set()
    latest = None
    for position, (ids, n_leading) in enumerate(runs):
        runs_on = bool(seen) and ids[:1] == [latest]
        new_ids = ids[1:] if runs_on else ids
        if repeated := seen.intersection(new_ids):
            raise XGBoostError(
                f"partition {position} has rows of the query {repeated.pop()!r}, apart from its "
                "earlier ones; sort the rows by query"
            )
        if runs_on:
            plans[-1].append((position, 0, n_leading))
        if new_ids:
            plans.append([(position, n_leading if runs_on else 0, None)])
            seen.update(new_ids)
            latest = new_ids[-1]
    return [_assemble(client, parts, plan) for plan in plans]


def _runs(qid: Any) -> tuple[list[Any], int]:
    """The id of each run of rows, and the length of the first."""
    ids = np.asarray(qid).ravel()
    starts = np.flatnonzero(np.r_[len(ids) > 0, ids[1:] != ids[:-1]])
    return ids[starts].tolist(), int(starts[1]) if len(starts) > 1 else len(ids)


def _assemble(
    client: Client, parts: Sequence[Part], plan: list[tuple[int, int, int | None]]
) -> Part:
    (home, start, _), *others = plan
    if start == 0 and not others:
        return parts[home]

    def beside(position: int, function: Any, *arguments: Any) -> Any:
        holders = next(iter(client.who_has([parts[position]["data"]]).values()))
        return client.submit(function, *arguments, workers=list(holders), allow_other_workers=True)

    # Each piece is cut where it lies, so that only the rows of a straddling query move.
    pieces = [beside(position, cut, parts[position], *rows) for position, *rows in plan]
    whole = beside(home, concatenate, pieces)
    return {name: beside(home, dict.__getitem__, whole, name) for name in parts[home]}
