"""Measures how many held-out rows 90% intervals cover, on a public table that lifelines ships.

    python tests/peers/check_intervals.py target/debug/hedgerow

The table is ACTG 175, of 2,139 patients, and the label their CD4 count after 20 weeks. Each of
several random splits tests on 30% of the rows.
"""

import json
import tempfile
from pathlib import Path

import lifelines.datasets
import numpy as np
import pandas as pd
from check_survival import hedgerow

N_SPLITS = 20
LABEL = "cd420"
FEATURES = ["age", "wtkg", "karnof", "preanti", "symptom", "arms", "cd40", "cd80"]
MODELS = {
    "squared error": [],
    "Poisson": ["objective=count:poisson"],
    "quantiles": ["objective=reg:quantileerror", "quantile_alpha=[0.05,0.5,0.95]"],
}


def scores(folder, table, seed, params):
    test = table.sample(frac=0.3, random_state=seed)
    model, train_path, test_path = (folder / name for name in ["m", "train.csv", "test.csv"])
    table.drop(test.index).to_csv(train_path, index=False)
    test.to_csv(test_path, index=False)
    params = ["eta=0.1", "max_depth=2", "verbosity=0", *params]
    hedgerow("train", train_path, "--label", LABEL, "--intervals", "0.9", "-o", model, *params)
    return json.loads(hedgerow("evaluate", model, test_path, "--json"))


def main():
    path = Path(lifelines.datasets.__file__).with_name("ACTG175.csv")
    table = pd.read_csv(path)[[*FEATURES, LABEL]]
    for name, params in MODELS.items():
        with tempfile.TemporaryDirectory() as folder:
            splits = [scores(Path(folder), table, seed, params) for seed in range(N_SPLITS)]
        coverage = np.array([split["coverage"] for split in splits])
        width = np.mean([split["interval-width"] for split in splits])
        spread = f"from {coverage.min():.1%} to {coverage.max():.1%}"
        print(f"{name}: coverage {coverage.mean():.1%}, {spread}; width {width:.0f}")


if __name__ == "__main__":
    main()
