#!/usr/bin/env python3
"""Race hedgerow against XGBoost on the other tree methods, boosters and objectives.

    catalogue.py                  # every job
    catalogue.py approx dart      # some

Each time runs from the raw table to the model. A ratio is XGBoost's median time over hedgerow's.
Both models' test losses come from one function here, since a speed counts only at equal quality.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import xgboost
from scipy.stats import norm
from sklearn.metrics import log_loss, ndcg_score

import hedgerow
import workloads

QUERY_ROWS = 100


@dataclass
class Job:
    """A table, the DMatrix arguments of its training rows, and a loss of its test margins."""

    x: np.ndarray
    targets: dict[str, np.ndarray]
    params: dict[str, Any]
    rounds: int
    x_test: np.ndarray
    loss: Callable[[np.ndarray], float]


def classification(params: dict[str, Any], rounds: int, seed: int, scale: float) -> Job:
    """The dense workload's rows and labels."""
    x, y, x_test, y_test = workloads.load("dense", seed, scale).split()

    def loss(margins: np.ndarray) -> float:
        return float(log_loss(y_test, 1 / (1 + np.exp(-margins))))

    return Job(x, {"label": y}, params | {"objective": "binary:logistic"}, rounds, x_test, loss)


def scored_rows(seed: int, scale: float) -> tuple[np.ndarray, np.ndarray, int]:
    """Continuous columns, a noisy score of them, and the first test row, which starts a query."""
    rng = np.random.default_rng(seed)
    n_queries = max(int(3000 * scale), 10)
    x = rng.standard_normal((n_queries * QUERY_ROWS, 28), np.float32)
    score = workloads._signal(x, rng, 40) + 0.5 * rng.standard_normal(len(x), np.float32)
    return x, score, n_queries * 9 // 10 * QUERY_ROWS


def ranking(seed: int, scale: float) -> Job:
    """Queries of 100 rows with five grades. The loss is 1 - NDCG@10."""
    x, score, cut = scored_rows(seed, scale)
    grades = np.digitize(score, [0, 0.8, 1.5, 2.2]).astype(np.float32)

    def loss(margins: np.ndarray) -> float:
        gains = 2 ** grades[cut:].reshape(-1, QUERY_ROWS) - 1
        return 1 - float(ndcg_score(gains, margins.reshape(-1, QUERY_ROWS), k=10))

    targets = {"label": grades[:cut], "qid": np.arange(cut) // QUERY_ROWS}
    return Job(x[:cut], targets, {"objective": "rank:ndcg", "eta": 0.1}, 50, x[cut:], loss)


def survival(seed: int, scale: float) -> Job:
    """Log-normal times, a third of them right-censored. The loss is the negative log-likelihood."""
    x, score, cut = scored_rows(seed, scale)
    limit = 0.6 + np.random.default_rng(seed + 1).standard_normal(len(x), np.float32)
    log_time, is_event = np.minimum(score, limit), score <= limit
    lower = np.exp(log_time)
    upper = np.where(is_event, lower, np.inf)

    def loss(margins: np.ndarray) -> float:
        z = log_time[cut:] - margins
        return -float(
            np.where(is_event[cut:], norm.logpdf(z) - log_time[cut:], norm.logsf(z)).mean()
        )

    targets = {"label_lower_bound": lower[:cut], "label_upper_bound": upper[:cut]}
    return Job(x[:cut], targets, {"objective": "survival:aft", "eta": 0.1}, 50, x[cut:], loss)


JOBS: dict[str, Callable[[int, float], Job]] = {
    "approx": lambda seed, scale: classification({"tree_method": "approx"}, 30, seed, 0.3 * scale),
    "exact": lambda seed, scale: classification({"tree_method": "exact"}, 20, seed, 0.1 * scale),
    "dart": lambda seed, scale: classification(
        {"booster": "dart", "rate_drop": 0.1}, 60, seed, 0.1 * scale
    ),
    "gblinear": lambda seed, scale: classification(
        {"booster": "gblinear", "updater": "coord_descent"}, 30, seed, 0.5 * scale
    ),
    "ndcg": ranking,
    "aft": survival,
}


def race(name: str, args: argparse.Namespace) -> None:
    job = JOBS[name](args.seed, args.scale)
    libraries = (hedgerow, xgboost)
    times: dict[Any, list[float]] = {library: [] for library in libraries}
    losses = {}
    for _ in range(args.repeats):
        for library in libraries:
            time.sleep(0.2)  # lets the previous library's spinning threads go to sleep
            start = time.perf_counter()
            data = library.DMatrix(job.x, **job.targets, nthread=args.threads)
            model = library.train(job.params | {"nthread": args.threads}, data, job.rounds)
            times[library].append(time.perf_counter() - start)
            losses[library] = job.loss(
                model.predict(library.DMatrix(job.x_test), output_margin=True)
            )
    for library in libraries:
        seconds = statistics.median(times[library])
        ratio = seconds / statistics.median(times[hedgerow])
        line = f"{name:11}{library.__name__:11}{seconds:9.4f} s  loss {losses[library]:.5f}"
        print(f"{line}  {ratio:6.2f}x", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("jobs", nargs="*", default=list(JOBS))
    workloads.add_options(parser)
    args = parser.parse_args()
    for name in args.jobs:
        race(name, args)


if __name__ == "__main__":
    main()
