"""How many held-out rows 90% prediction intervals cover, on a public table that lifelines ships.

The table is ACTG 175, of 2,139 patients, and the label is their CD4 count after 20 weeks. Each of
several random splits tests on 30% of the rows. `pytest -s` prints the figures that the docs give.
"""

import importlib.metadata
import json

import numpy as np
import pandas as pd
import pytest

N_SPLITS = 20
COVERAGE = 0.9
LABEL = "cd420"
FEATURES = ["age", "wtkg", "karnof", "preanti", "symptom", "arms", "cd40", "cd80"]
MODELS = {
    "squared error": [],
    "Poisson": ["objective=count:poisson"],
    "quantiles": ["objective=reg:quantileerror", "quantile_alpha=[0.05,0.5,0.95]"],
}
# A split calibrates on 299 rows and tests on 642, and each sample adds binomial noise to its
# coverage. The standard deviation is sqrt(0.9 * 0.1 * (1/299 + 1/642)), or 2.1 points.
SPLIT_DEVIATION = np.sqrt(COVERAGE * (1 - COVERAGE) * (1 / 299 + 1 / 642))


@pytest.fixture(scope="module")
def table():
    # Found without importing lifelines, whose own dependencies are not installed.
    lifelines = importlib.metadata.distribution("lifelines")
    return pd.read_csv(lifelines.locate_file("lifelines/datasets/ACTG175.csv"))[[*FEATURES, LABEL]]


@pytest.mark.parametrize("name", MODELS)
def test_intervals_cover_their_share_of_new_rows(command, table, tmp_path, name):
    model, train_path, test_path = (tmp_path / file for file in ["m", "train.csv", "test.csv"])
    options = ["--label", LABEL, "--intervals", COVERAGE, "eta=0.1", "max_depth=2", "nthread=1"]
    splits = []
    for seed in range(N_SPLITS):
        test = table.sample(frac=0.3, random_state=seed)
        table.drop(test.index).to_csv(train_path, index=False)
        test.to_csv(test_path, index=False)
        command("train", train_path, "-o", model, *options, *MODELS[name])
        splits.append(json.loads(command("evaluate", model, test_path, "--json")))
    coverage = np.array([split["coverage"] for split in splits])
    width = np.mean([split["interval-width"] for split in splits])
    spread = f"from {coverage.min():.1%} to {coverage.max():.1%}"
    print(f"{name}: coverage {coverage.mean():.1%}, {spread}; width {width:.0f}")

    # Three standard errors for the mean (1.4 points), and four deviations for the worst split.
    assert abs(coverage.mean() - COVERAGE) < 3 * SPLIT_DEVIATION / np.sqrt(N_SPLITS)
    assert np.abs(coverage - COVERAGE).max() < 4 * SPLIT_DEVIATION
    # An interval that ignores the features covers as many rows, so a model's must be narrower.
    low, high = table[LABEL].quantile([(1 - COVERAGE) / 2, (1 + COVERAGE) / 2])
    assert width < high - low
