#!/usr/bin/env python3
"""Race hedgerow's CSV reader against pandas and pyarrow on one numeric file, taking turns.

    cargo build --release -p hedgerow-tables --example read_table
    read_csv.py target/release/examples/read_table

hedgerow is timed as a whole process, which ends with a dataset ready to train on. Its peers are
timed inside this one, without their imports. A ratio is the peer's median time over hedgerow's.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.csv

N_FEATURES = 28
BLOCK_ROWS = 10_000


def write_table(path: Path, megabytes: int, digits: int, seed: int) -> None:
    """Normal features of many scales, every fourth of them whole, and a label `y` of 0 or 1."""
    random = np.random.default_rng(seed)
    formats = ["%d" if idx % 4 == 3 else f"%.{digits}g" for idx in range(N_FEATURES)] + ["%d"]
    scales = 10.0 ** random.integers(0, 4, N_FEATURES)
    with path.open("w") as file:
        print(*(f"x{idx}" for idx in range(N_FEATURES)), "y", sep=",", file=file)
        while file.tell() < megabytes * 10**6:
            features = random.normal(size=(BLOCK_ROWS, N_FEATURES)) * scales
            labels = random.integers(0, 2, BLOCK_ROWS)
            np.savetxt(file, np.column_stack([features, labels]), formats, ",")


def timed(read: Callable[[], object]) -> tuple[float, float]:
    """The seconds that `read` takes on the clock, and on all cores together."""
    cpu_before, before = sum(os.times()[:4]), time.perf_counter()
    table = read()
    seconds = time.perf_counter() - before, sum(os.times()[:4]) - cpu_before
    del table
    return seconds


def race(program: Path, path: Path, repeats: int) -> None:
    readers: dict[str, Callable[[], object]] = {
        "hedgerow": lambda: subprocess.run([program, path, "y"], check=True, capture_output=True),
        "pyarrow": lambda: pyarrow.csv.read_csv(path),
        "pandas": lambda: pd.read_csv(path),
    }
    # The first turn warms the page cache and each library, and is not counted.
    turns = [[timed(read) for read in readers.values()] for _ in range(repeats + 1)][1:]
    print(f"{path.stat().st_size / 1e6:.0f} MB, {pyarrow.cpu_count()} cores, median of {repeats}")
    ours = statistics.median(turn[0][0] for turn in turns)
    for idx, name in enumerate(readers):
        seconds, cpu = (statistics.median(turn[idx][part] for turn in turns) for part in (0, 1))
        print(f"{name:9} {seconds:6.2f} s  {cpu:6.2f} s of CPU  {seconds / ours:5.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("program", type=Path, help="the read_table example, built for release")
    parser.add_argument("--file", type=Path, help="keep the table here, or use the one that is")
    parser.add_argument("--megabytes", type=int, default=300)
    parser.add_argument("--digits", type=int, default=7, help="significant digits of each float")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = arguments.file or Path(folder, "table.csv")
        if not path.exists():
            write_table(path, arguments.megabytes, arguments.digits, arguments.seed)
        race(arguments.program.resolve(), path, arguments.repeats)


if __name__ == "__main__":
    main()
