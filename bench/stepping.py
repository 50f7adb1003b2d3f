#!/usr/bin/env python3
"""Race hedgerow against XGBoost on the loops that people write around single rounds.

    stepping.py                       # every loop, at 1,500 rounds on 20,000 rows
    stepping.py boost --growth        # and hedgerow's time for ten times the rounds

A ratio is XGBoost's median time over hedgerow's. The two take turns.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np
import xgboost

import hedgerow
import workloads

PARAMS = {"eta": 0.01, "max_depth": 6}
Loop = Callable[[ModuleType, Any, Any, int], None]


def update_then_predict(xgb: ModuleType, train: Any, other: Any, n_rounds: int) -> None:
    booster = xgb.Booster(PARAMS, [train, other])
    for idx in range(n_rounds):
        booster.update(train, idx)
        booster.predict(train)
        booster.predict(other)


def boost(xgb: ModuleType, train: Any, _: Any, n_rounds: int) -> None:
    booster, labels = xgb.Booster(PARAMS, [train]), train.get_label()
    for idx in range(n_rounds):
        margins = booster.predict(train, output_margin=True)
        booster.boost(train, idx, grad=margins - labels, hess=np.ones_like(labels))


def set_weight(xgb: ModuleType, train: Any, _: Any, n_rounds: int) -> None:
    booster, rng = xgb.Booster(PARAMS, [train]), np.random.default_rng(0)
    for idx in range(n_rounds):
        train.set_weight(rng.random(train.num_row(), np.float32))
        booster.update(train, idx)


def two_matrices(xgb: ModuleType, train: Any, other: Any, n_rounds: int) -> None:
    booster = xgb.Booster(PARAMS, [train, other])
    for idx in range(n_rounds):
        booster.update(other if idx % 2 else train, idx)


def save_best(xgb: ModuleType, train: Any, _: Any, n_rounds: int) -> None:
    """It watches the training rows, so that every round is a new best."""
    stopping = xgb.callback.EarlyStopping(rounds=n_rounds, save_best=True)
    evals = [(train, "train")]
    xgb.train(PARAMS, train, n_rounds, evals=evals, callbacks=[stopping], verbose_eval=False)


def scheduler(xgb: ModuleType, train: Any, _: Any, n_rounds: int) -> None:
    schedule = xgb.callback.LearningRateScheduler(lambda idx: 0.01 * 0.5 ** (idx / n_rounds))
    xgb.train(PARAMS, train, n_rounds, callbacks=[schedule])


def staged_predict(xgb: ModuleType, train: Any, other: Any, n_rounds: int) -> None:
    booster = xgb.train(PARAMS, train, n_rounds)
    for end in range(1, n_rounds + 1):
        booster.predict(other, iteration_range=(0, end))


LOOPS: dict[str, Loop] = {
    loop.__name__: loop
    for loop in (
        update_then_predict,
        boost,
        set_weight,
        two_matrices,
        save_best,
        scheduler,
        staged_predict,
    )
}


def seconds(loop: Loop, xgb: ModuleType, n_rows: int, n_rounds: int) -> float:
    """The time of one run, on two new matrices of 20 columns."""
    rng = np.random.default_rng(0)
    x = rng.standard_normal((2 * n_rows, 20), np.float32)
    y = workloads._signal(x, rng, 30) + rng.standard_normal(len(x), np.float32)
    train, other = xgb.DMatrix(x[:n_rows], y[:n_rows]), xgb.DMatrix(x[n_rows:], y[n_rows:])
    started = time.perf_counter()
    loop(xgb, train, other, n_rounds)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("loops", nargs="*", help=", ".join(LOOPS))
    parser.add_argument("--rows", type=int, default=20_000)
    parser.add_argument("--rounds", type=int, default=1500)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--growth", action="store_true", help="time ten times the rounds, once")
    args = parser.parse_args()
    for name in args.loops or LOOPS:
        runs = [
            [seconds(LOOPS[name], xgb, args.rows, args.rounds) for xgb in (hedgerow, xgboost)]
            for _ in range(args.repeats)
        ]
        ours, theirs = map(statistics.median, zip(*runs, strict=True))
        line = f"{name:20} {ours:6.2f} s   XGBoost {theirs / ours:4.1f}x"
        if args.growth:
            longer = seconds(LOOPS[name], hedgerow, args.rows, 10 * args.rounds)
            line += f"   ten times the rounds {longer / ours:4.1f}x"
        print(line, flush=True)


if __name__ == "__main__":
    main()
