#!/usr/bin/env python3
"""Measure how training's time and memory grow, on race.py's workloads. It needs Linux.

    scaling.py memory dense wide text   peak resident memory above the input
    scaling.py rows dense               time and memory with ten times the rows
    scaling.py threads dense wide       all cores against one
    scaling.py busy dense               with half the cores taken by other processes
    scaling.py serial dense flights     the share of the work done while a thread idles, by perf

Each fit has a fresh process. The settings take turns, and a figure is their median.
"""

import argparse
import ctypes
import multiprocessing
import os
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import workloads
from race import RUNNERS

PERF_HERTZ = 5000
# Where a thread is while it looks for work.
IDLING = re.compile(
    r"rayon_core::(registry|sleep)|crossbeam|sched_yield|schedule|futex"
    r"|clock_gettime|vdso|do_syscall_64|pick_next|update_curr|yield_task"
)


@dataclass(frozen=True)
class Setting:
    library: str
    workload: str
    seed: int
    scale: float
    threads: int
    n_spinners: int = 0
    profile: Path | None = None


def status_megabytes(field: str) -> float:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e6


@contextmanager
def running(commands: list[list[str]]) -> Iterator[None]:
    processes = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for command in commands]
    try:
        time.sleep(1 if processes else 0)
        yield
    finally:
        for process in processes:
            process.send_signal(signal.SIGINT)
            process.wait()


def fit(setting: Setting) -> tuple[float, float]:
    """The seconds that it takes, and its peak in megabytes."""
    work = workloads.load(setting.workload, setting.seed, setting.scale)
    x, y, _, _ = work.split()
    module, make = RUNNERS[setting.library]
    runner = make(module, setting.threads)
    beside = [[sys.executable, "-c", "while True: pass"]] * setting.n_spinners
    if setting.profile:
        record = f"perf record -e cpu-clock -F {PERF_HERTZ} -p {os.getpid()} -o"
        beside.append([*record.split(), str(setting.profile)])
    # Memory that making the data has freed would otherwise hide some of the peak.
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = status_megabytes("VmRSS")
    with running(beside):
        started = time.perf_counter()
        runner.fit(x, y, work.params, work.rounds)
        return time.perf_counter() - started, status_megabytes("VmHWM") - before


def fit_apart(setting: Setting) -> tuple[float, float]:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(fit, [setting])


def serial_share(setting: Setting) -> float:
    """On two threads, one is idle for as long as the other works alone, for whatever reason."""
    with tempfile.TemporaryDirectory() as folder:
        profile = Path(folder, "perf.data")
        seconds, _ = fit_apart(replace(setting, threads=2, profile=profile))
        command = ["perf", "script", "-F", "ip,sym", "-i", str(profile)]
        samples = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    working = sum(not IDLING.search(sample) for sample in samples.splitlines()) / PERF_HERTZ
    return (2 * seconds - working) / working


def compare(job: str, usual: Setting, repeats: int) -> str:
    if job == "serial":
        return f"{statistics.median(serial_share(usual) for _ in range(repeats)):.1%} serial"
    settings = {
        "memory": [usual],
        "rows": [usual, replace(usual, scale=10 * usual.scale)],
        "threads": [usual, replace(usual, threads=1)],
        "busy": [usual, replace(usual, n_spinners=usual.threads // 2)],
    }[job]
    turns = [[fit_apart(setting) for setting in settings] for _ in range(repeats)]
    figures = np.median(turns, axis=0)
    line = "; ".join(f"{seconds:6.2f} s, {megabytes:4.0f} MB" for seconds, megabytes in figures)
    ratios = figures[1:] / figures[0]
    return line + "".join(
        f"; {slower:.2f}x the time, {more:.2f}x the memory" for slower, more in ratios
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("job", choices=["memory", "rows", "threads", "busy", "serial"])
    parser.add_argument("workloads", nargs="+", choices=list(workloads.WORKLOADS))
    parser.add_argument("--libraries", nargs="+", choices=list(RUNNERS), default=["hedgerow"])
    workloads.add_options(parser)
    args = parser.parse_args()
    for workload in args.workloads:
        for library in args.libraries:
            usual = Setting(library, workload, args.seed, args.scale, args.threads)
            print(f"{workload:11}{library:21}{compare(args.job, usual, args.repeats)}", flush=True)


if __name__ == "__main__":
    main()
