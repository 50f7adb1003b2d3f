#!/usr/bin/env python3
"""Measure training beyond one process and beyond memory, on the dense workload.

    beyond.py workers HEDGEROW   one-thread workers over TCP against one, and the bytes they send
    beyond.py dask               hedgerow.dask against xgboost.dask, on one cluster
    beyond.py spark              the same for Spark. It needs tests/spark/requirements.txt
    beyond.py memory HEDGEROW    a large CSV file under --memory-limit against in memory

HEDGEROW is the command, built for release. The rivals take turns, and a time is their median.
"""

import argparse
import os
import re
import secrets
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

import workloads


def as_table(x: np.ndarray, y: np.ndarray) -> pa.Table:
    return pa.table({"y": y} | {f"x{idx}": x[:, idx] for idx in range(x.shape[1])})


def job_arguments(work: workloads.Workload, model: Path) -> list[str]:
    params = [f"{name}={value}" for name, value in work.params.items()]
    return ["--label", "y", "--rounds", str(work.rounds), "-o", str(model), *params]


def medians(rivals: dict[Any, Callable[[], float]], repeats: int) -> dict[Any, float]:
    turns = [[run() for run in rivals.values()] for _ in range(repeats)]
    return dict(zip(rivals, map(statistics.median, zip(*turns, strict=True)), strict=True))


def free_address() -> str:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return f"127.0.0.1:{server.getsockname()[1]}"


def race_workers(options: argparse.Namespace, folder: Path) -> None:
    work = workloads.load(options.workload, options.seed, options.scale)
    x, y, _, _ = work.split()
    env, sent, models = os.environ | {"HEDGEROW_CLUSTER_TOKEN": secrets.token_hex()}, {}, set()

    def rival(n_workers: int) -> Callable[[], float]:
        for rank, rows in enumerate(np.array_split(np.arange(len(y)), n_workers)):
            pa.parquet.write_table(as_table(x[rows], y[rows]), folder / f"{n_workers}-{rank}")

        def run() -> float:
            command = [options.hedgerow, "train", folder / f"{n_workers}-{{rank}}", "nthread=1"]
            command += job_arguments(work, folder / "model")
            command += ["--peers", ",".join(free_address() for _ in range(n_workers)), "--rank"]
            workers = [
                subprocess.Popen([*command, str(rank)], env=env, stderr=subprocess.PIPE, text=True)
                for rank in range(n_workers)
            ]
            log = "".join(worker.communicate()[1] for worker in workers)
            if not (summary := re.search(r"trained .* in ([\d.]+) s(.*)", log)):
                raise SystemExit(log)
            sent[n_workers] = summary[2]
            models.add((folder / "model").read_bytes())
            return float(summary[1])

        return run

    times = medians({n_workers: rival(n_workers) for n_workers in options.workers}, options.repeats)
    for n_workers, seconds in times.items():
        speed = times[options.workers[0]] / seconds
        print(f"{n_workers:2} workers {seconds:6.2f} s  {speed:.2f}x{sent[n_workers]}")
    print(f"{len(models)} distinct model")


def race_modules(
    modules: list[Any], fit: Callable[[Any], Any], x_test: Any, y_test: Any, repeats: int
) -> None:
    """Prints how long `fit` takes to give a booster with each module, over the first one's time."""
    errors = {}

    def run(module: Any) -> float:
        started = time.perf_counter()
        booster = fit(module)
        seconds = time.perf_counter() - started
        errors[module.__name__] = np.mean((booster.inplace_predict(x_test) - y_test) ** 2)
        return seconds

    times = medians({module.__name__: partial(run, module) for module in modules}, repeats)
    for name, seconds in times.items():
        ratio = seconds / times[modules[0].__name__]
        print(f"{name:14} {seconds:6.2f} s  {ratio:.2f}x  squared error {errors[name]:.5f}")


def race_dask(options: argparse.Namespace, _: Path) -> None:
    import dask.array as da
    import xgboost.dask
    from distributed import Client, LocalCluster

    import hedgerow.dask

    work = workloads.load(options.workload, options.seed, options.scale)
    x, y, x_test, y_test = work.split()
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )
    with cluster, Client(cluster) as client:

        def dealt(values: np.ndarray) -> Any:
            halves = zip(np.array_split(values, 2), sorted(client.nthreads()), strict=True)
            blocks = [
                da.from_delayed(client.scatter(half, workers=[worker]), half.shape, half.dtype)
                for half, worker in halves
            ]
            return da.concatenate(blocks).persist()

        data, labels = dealt(x), dealt(y)

        def fit(module: Any) -> Any:
            matrix = module.DaskQuantileDMatrix(client, data, labels)
            return module.train(client, work.params, matrix, work.rounds)["booster"]

        race_modules([hedgerow.dask, xgboost.dask], fit, x_test, y_test, options.repeats)


def race_spark(options: argparse.Namespace, folder: Path) -> None:
    import xgboost.spark
    from pyspark.ml.feature import VectorAssembler
    from pyspark.sql import SparkSession

    import hedgerow.spark

    work = workloads.load(options.workload, options.seed, options.scale)
    x, y, x_test, y_test = work.split()
    for idx, rows in enumerate(np.array_split(np.arange(len(y)), 2)):
        pa.parquet.write_table(as_table(x[rows], y[rows]), folder / f"{idx}.parquet")
    os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    settings = {"spark.ui.enabled": "false", "spark.executor.memory": "4g"}
    with (
        SparkSession.builder.master("local-cluster[2,1,4096]")
        .config(map=settings)
        .getOrCreate() as spark
    ):
        table = spark.read.parquet(str(folder))
        vectors = VectorAssembler(
            inputCols=table.columns[1:], outputCol="features", handleInvalid="keep"
        )
        frame = vectors.transform(table).select("features", "y").cache()
        frame.count()
        params = {name: value for name, value in work.params.items() if name != "objective"}

        def fit(module: Any) -> Any:
            estimator = module.SparkXGBClassifier(
                label_col="y", num_workers=2, n_estimators=work.rounds, **params
            )
            return estimator.fit(frame).get_booster()

        race_modules([hedgerow.spark, xgboost.spark], fit, x_test, y_test, options.repeats)


def write_csv(path: Path, work: workloads.Workload, n_bytes: float) -> None:
    """The workload's rows again and again, each time with a little noise."""
    random, table = np.random.default_rng(0), as_table(work.x, work.y)
    with pa.csv.CSVWriter(str(path), table.schema) as writer:
        while path.stat().st_size < n_bytes:
            noise = 0.05 * random.standard_normal(work.x.shape, np.float32)
            writer.write_table(as_table(work.x + noise, work.y))


def race_memory(options: argparse.Namespace, folder: Path) -> None:
    work = workloads.load(options.workload, options.seed, options.scale / 4)
    work.rounds = options.rounds
    path, peaks, models = options.file or folder / "table.csv", {}, set()
    if not path.exists():
        write_csv(path, work, options.gigabytes * 1e9)

    def rival(name: str, *more: str) -> Callable[[], float]:
        def run() -> float:
            # Through GNU time, since a child of this process would count this one's memory too.
            command = ["time", "-f", "%e %M", options.hedgerow, "train", path, *more]
            command += job_arguments(work, folder / "model")
            log = subprocess.run(command, check=True, capture_output=True, text=True).stderr
            seconds, kibibytes = map(float, log.split()[-2:])
            peaks[name] = max(peaks.get(name, 0), kibibytes * 1024)
            models.add((folder / "model").read_bytes())
            print(*log.splitlines(), sep="; ")
            return seconds

        return run

    limit = ["--memory-limit", options.limit, "--page-folder", str(folder)]
    rivals = {"in memory": rival("in memory"), options.limit: rival(options.limit, *limit)}
    times = medians(rivals, options.repeats)
    print(f"{path.stat().st_size / 1e9:.2f} GB; {len(models)} distinct model")
    for name, seconds in times.items():
        ratio = seconds / times["in memory"]
        print(f"{name:10} {seconds:7.1f} s  {ratio:.2f}x  peak {peaks[name] / 1e6:.0f} MB")


def main() -> None:
    races = {"workers": race_workers, "dask": race_dask, "spark": race_spark, "memory": race_memory}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("race", choices=races)
    parser.add_argument("hedgerow", type=Path, nargs="?", default="target/release/hedgerow")
    parser.add_argument("--workload", choices=["dense", "wide"], default="dense")
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--gigabytes", type=float, default=4)
    parser.add_argument("--rounds", type=int, default=30, help="for the large file")
    parser.add_argument("--limit", default="500MB")
    parser.add_argument("--file", type=Path, help="keep the CSV file here, or use the one that is")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--scale", type=float, default=1.0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        races[options.race](options, Path(folder))


if __name__ == "__main__":
    main()
