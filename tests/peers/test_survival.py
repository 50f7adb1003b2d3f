"""The command's survival scores and baseline hazard, against scikit-survival's.

The tables are public ones that scikit-survival ships, with every third row held out. `pytest -s`
prints the figures that the docs give.
"""

import io
import json

import numpy as np
import pandas as pd
import pytest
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
# Both libraries apply the same formulas to the same predictions, so only rounding may differ.
# hedgerow's margins and curves are 32-bit floats, good to about 1e-7 for a probability. One
# misordered pair of rows would move the C-index of these tables by more than 1e-5.
TOLERANCE = 1e-6


@pytest.mark.parametrize("model_name", MODELS)
@pytest.mark.parametrize("table_name", TABLES)
def test_scores_and_curves_match_scikit_survival(command, tmp_path, table_name, model_name):
    table, outcomes = TABLES[table_name]()
    table["event"], table["time"] = (outcomes[name] for name in outcomes.dtype.names)
    is_held_out = np.arange(len(table)) % 3 == 0
    train, test = table[~is_held_out], table[is_held_out]
    model, train_path, test_path = (tmp_path / name for name in ["m", "train.csv", "test.csv"])
    train.to_csv(train_path, index=False)
    test.to_csv(test_path, index=False)
    options = ["--time", "time", "--event", "event", "eta=0.05", "max_depth=2", "nthread=1"]
    command("train", train_path, "-o", model, *options, *MODELS[model_name])

    def predict(path, *flags):
        return pd.read_csv(io.StringIO(command("predict", model, path, *flags))).to_numpy()

    time, event = test["time"].to_numpy(), test["event"].to_numpy()
    rows, times = Surv.from_arrays(event, time), usual_times(time, event)
    curves = predict(test_path, "--times", ",".join(map(str, times)))
    margins = predict(test_path, "--output", "margin")[:, 0]
    risks = margins if model_name == "Cox" else -margins
    expected = {
        "c-index": concordance_index_censored(event, time, risks)[0],
        "integrated-brier": integrated_brier_score(rows, rows, curves, times),
    }
    scores = json.loads(command("evaluate", model, test_path, "--json"))
    differences = {name: abs(scores[name] - score) for name, score in expected.items()}
    if model_name == "Cox":
        fitted = predict(train_path, "--output", "margin")[:, 0]
        breslow = BreslowEstimator().fit(fitted, train["event"].to_numpy(), train["time"].values)
        theirs = np.array([curve(times) for curve in breslow.get_survival_function(margins)])
        differences["Breslow curves"] = np.abs(curves - theirs).max()
    print(table_name, model_name, *(f"{name} {scores[name]:.5f}" for name in expected))
    print("  differences:", *(f"{name} {x:.1e}" for name, x in differences.items()))

    assert all(difference < TOLERANCE for difference in differences.values()), differences
    # A model that learned nothing would agree too, with a C-index of 0.5.
    assert scores["c-index"] > 0.6
