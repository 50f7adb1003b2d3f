#!/usr/bin/env python3
"""Draw the README's chart: `chart.py FILE.svg`, reading the output of `race.py train --json`."""

import json
import sys

import matplotlib.pyplot as plt
import numpy as np

BARS = {"hedgerow": "#2e7d4f", "The fastest peer, in any mode": "#8a97a3", "XGBoost": "#c9d0d6"}


def seconds(result: dict[str, dict[str, float]]) -> list[float]:
    """One for each of `BARS`."""
    times = {library: figures["seconds"] for library, figures in result.items()}
    return [times.pop("hedgerow"), min(times.values()), times["xgboost"]]


def main() -> None:
    results = [json.loads(line) for line in sys.stdin]
    names = [result.pop("workload") for result in results]
    times = np.array([seconds(result) for result in results])
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "hedgerow", "font.size": 10})
    figure, axes = plt.subplots(figsize=(7.5, 2.5), layout="constrained")
    for idx, (label, colour) in enumerate(BARS.items()):
        places = np.arange(len(names)) + 0.29 * (idx - 1)
        bars = axes.bar(places, times[:, idx] / times[:, 2], 0.27, color=colour, label=label)
        axes.bar_label(bars, [f"{one:.{1 + (one < 1)}f}" for one in times[:, idx]], fontsize=8)
    axes.set(xticks=range(len(names)), xticklabels=names, yticks=[], ylim=(0, 1.1))
    axes.set_ylabel("Seconds to train,\nto each workload's scale")
    axes.spines[["top", "right", "left"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=len(BARS), frameon=False)
    figure.savefig(sys.argv[1], metadata={"Date": None})


if __name__ == "__main__":
    main()
