"""Records scikit-survival's answers on a small synthetic table with many tied times.

    python tests/peers/record_survival.py

tests/golden/scikit-survival.json came from scikit-survival 0.28.0.
"""

import json
from pathlib import Path

import numpy as np
from scipy import stats
from sksurv.linear_model.coxph import BreslowEstimator
from sksurv.metrics import brier_score, concordance_index_censored, integrated_brier_score
from sksurv.nonparametric import kaplan_meier_estimator
from sksurv.util import Surv

N_ROWS, SCALE = 60, 0.75
TIMES = np.array([0.5, 2, 3.5, 7, 11])
ERRORS = {"normal": stats.norm, "logistic": stats.logistic, "extreme": stats.gumbel_l}


def usual_times(time, event):
    """The times of `integrated-brier`, where the last time is not both an event and a censoring."""
    first, last = np.quantile(time[event], [0.1, 0.9], method="inverted_cdf")
    return np.linspace(first, last, 50).astype(np.float32).astype(float)


def answers(time, event, risks, curves):
    """`curves` gives a row for each of the table's and a column for each time."""
    rows, usual = Surv.from_arrays(event, time), usual_times(time, event)
    inner = TIMES[1:]
    return {
        "curves": curves(TIMES)[:4].ravel().tolist(),
        "scores": [
            concordance_index_censored(event, time, risks)[0],
            integrated_brier_score(rows, rows, curves(usual), usual),
            brier_score(rows, rows, curves(np.array([7.0])), [7.0])[1][0],
            integrated_brier_score(rows, rows, curves(inner), inner),
        ],
    }


def main():
    random = np.random.default_rng(1)
    margins = np.round(random.normal(1.5, 0.7, N_ROWS) * 8) / 8
    lifetimes = np.ceil(np.exp(margins + SCALE * random.normal(size=N_ROWS)))
    last_seen = random.integers(1, 16, N_ROWS)
    time, event = np.minimum(lifetimes, last_seen), lifetimes <= last_seen
    breslow = BreslowEstimator().fit(-margins, event, time)

    def cox(times):
        functions = breslow.get_survival_function(-margins)
        return np.array([np.where(times < time.min(), 1, curve(times)) for curve in functions])

    def aft(error):
        return lambda times: error.sf((np.log(times) - margins[:, None]) / SCALE)

    def kaplan_meier(reverse):
        steps = kaplan_meier_estimator(event, time, reverse=reverse)
        return np.column_stack(steps).tolist()

    curves = {"cox": cox} | {name: aft(error) for name, error in ERRORS.items()}
    record = {
        "signed_times": np.where(event, time, -time).tolist(),
        "margins": margins.tolist(),
        "times": TIMES.tolist(),
        "events": kaplan_meier(reverse=False),
        "censoring": kaplan_meier(reverse=True),
        "models": {name: answers(time, event, -margins, of) for name, of in curves.items()},
    }
    lines = ",\n".join(f'"{name}": {json.dumps(value)}' for name, value in record.items())
    Path(__file__).parents[1].joinpath("golden/scikit-survival.json").write_text(f"{{{lines}}}\n")


if __name__ == "__main__":
    main()
