"""Compares the command's survival scores and baseline hazard with scikit-survival's.

    python tests/peers/check_survival.py target/debug/hedgerow

It uses the public tables that scikit-survival ships, and holds out every third row of each.
"""

import io
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from record_survival import usual_times
from sksurv import datasets
from sksurv.linear_model.coxph import BreslowEstimator
from sksurv.metrics import concordance_index_censored, integrated_brier_score
from sksurv.util import Surv

TABLES = {
    "GBSG2": datasets.load_gbsg2,
    "whas500": datasets.load_whas500,
    "veterans": datasets.load_veterans_lung_cancer,
}
MODELS = {
    "Cox": ["objective=survival:cox"],
    "AFT": ["objective=survival:aft", "aft_loss_distribution=logistic"],
}
TOLERANCE = 1e-6


def hedgerow(*arguments):
    return subprocess.run([sys.argv[1], *arguments], check=True, stdout=subprocess.PIPE).stdout


def compare(folder, train, test, params):
    """The scores, and their differences from scikit-survival's on the same predictions."""
    model, train_path, test_path = (folder / name for name in ["m", "train.csv", "test.csv"])
    train.to_csv(train_path, index=False)
    test.to_csv(test_path, index=False)
    columns = ["--time", "time", "--event", "event"]
    hedgerow("train", train_path, *columns, "-o", model, "eta=0.05", "max_depth=2", *params)

    def predict(path, *flags):
        return pd.read_csv(io.BytesIO(hedgerow("predict", model, path, *flags))).to_numpy()

    time, event = test["time"].to_numpy(), test["event"].to_numpy()
    rows, times = Surv.from_arrays(event, time), usual_times(time, event)
    curves = predict(test_path, "--times", ",".join(map(str, times)))
    margins = predict(test_path, "--output", "margin")[:, 0]
    is_cox = params == MODELS["Cox"]
    theirs = {
        "c-index": concordance_index_censored(event, time, margins if is_cox else -margins)[0],
        "integrated-brier": integrated_brier_score(rows, rows, curves, times),
    }
    ours = json.loads(hedgerow("evaluate", model, test_path, "--json"))
    differences = {name: abs(ours[name] - score) for name, score in theirs.items()}
    if is_cox:
        fitted = predict(train_path, "--output", "margin")[:, 0]
        breslow = BreslowEstimator().fit(fitted, train["event"].to_numpy(), train["time"].values)
        expected = np.array([curve(times) for curve in breslow.get_survival_function(margins)])
        differences["Breslow curves"] = np.abs(curves - expected).max()
    return {name: ours[name] for name in theirs}, differences


def main():
    largest = 0.0
    for table_name, load in TABLES.items():
        table, outcomes = load()
        table["event"], table["time"] = (outcomes[name] for name in outcomes.dtype.names)
        is_held = np.arange(len(table)) % 3 == 0
        for model_name, params in MODELS.items():
            with tempfile.TemporaryDirectory() as folder:
                parts = table[~is_held], table[is_held]
                scores, differences = compare(Path(folder), *parts, params)
            print(table_name, model_name, *(f"{name} {x:.5f}" for name, x in scores.items()))
            print("  differences:", *(f"{name} {x:.1e}" for name, x in differences.items()))
            largest = max(largest, *differences.values())
    if not largest < TOLERANCE:
        sys.exit(f"the largest difference, {largest}, is above {TOLERANCE}")


if __name__ == "__main__":
    main()
