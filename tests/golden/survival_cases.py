"""The golden cases of the survival objectives and their metrics."""

import numpy as np
import xgboost as xgb
from cases import Case, Params, shallow
from numpy.typing import NDArray
from synthetic import N_VALID, Table, signal, with_gaps


def lifetimes(seed: int) -> Table:
    """Times of about 1, as Cox's signed labels and as bounds with every kind of censoring."""
    rng = np.random.default_rng(seed)
    n_rows = 240 + N_VALID
    features = np.column_stack([rng.integers(n, size=n_rows) for n in [60, 25, 9, 3]])
    features = with_gaps(rng, features.astype(np.float64), 0.1)
    time = np.exp(0.6 * signal(rng, features))
    before, after = time * rng.uniform(0.4, 1, n_rows), time * rng.uniform(1, 2, n_rows)
    # Exact, right-censored, left-censored, and within an interval.
    kind = rng.integers(4, size=n_rows)
    signed = np.where(kind == 1, -before, time)
    return Table(
        features,
        {
            "signed": signed,
            "signed_tied": np.sign(signed) * np.ceil(np.abs(signed) * 8) / 8,
            "lower": np.choose(kind, [time, before, 0, before]),
            "upper": np.choose(kind, [time, np.inf, after, after]),
            "lower_tied": np.choose(kind, [np.ceil(time), np.floor(time), 0, np.floor(time)]),
            "upper_tied": np.where(kind == 1, np.inf, np.ceil(time)),
            "weight": rng.uniform(0.1, 3, size=n_rows),
        },
    )


def c_index(predictions: NDArray[np.float32], rows: xgb.DMatrix, case: Case) -> float:
    """Harrell's index, by looking at every pair."""
    if case.bounds:
        lower, upper = (rows.get_float_info(f"label_{end}_bound") for end in ["lower", "upper"])
        risks = -predictions
    else:
        labels, risks = rows.get_label(), predictions
        lower, upper = np.abs(labels), np.where(labels > 0, labels, np.inf)
    weights = rows.get_weight().astype(np.float64) if case.weight else np.ones(len(risks))
    concordant = comparable = 0.0
    for i, j in np.ndindex(len(risks), len(risks)):
        if upper[i] < lower[j] or upper[i] == lower[j] < upper[j]:
            weight = weights[i] * weights[j]
            comparable += weight
            concordant += weight * (1 if risks[i] > risks[j] else (risks[i] == risks[j]) / 2)
    return concordant / comparable


def aft(name: str, params: Params, weight: str | None = None, suffix: str = "") -> Case:
    # The start is given, since hedgerow's own is the best constant and XGBoost's is 0.5.
    params = {"objective": "survival:aft", "base_score": 0.9} | params
    metrics = ("aft-nloglik", "interval-regression-accuracy", "c-index")
    bounds = (f"lower{suffix}", f"upper{suffix}")
    return Case(name, "lifetimes", params, (), weight, metrics=metrics, bounds=bounds)


COX: Params = {"objective": "survival:cox"}
COX_METRICS = ("cox-nloglik", "c-index")

TABLES = {"lifetimes": lifetimes(seed=22)}
REFERENCES = {"c-index": c_index}

FAMILIES: dict[str, list[Case]] = {
    "survival": [
        *shallow(
            Case("cox", "lifetimes", COX, ("signed",)),
            Case("cox, ties", "lifetimes", COX, ("signed_tied",), metrics=COX_METRICS),
            Case("cox, weights", "lifetimes", COX, ("signed",), "weight", metrics=COX_METRICS),
            aft("aft, ties", {}, suffix="_tied"),
            *(
                case
                for name in ["normal", "logistic", "extreme"]
                for case in [
                    aft(name, {"aft_loss_distribution": name}),
                    aft(
                        f"{name}, narrow, weights",
                        {"aft_loss_distribution": name, "aft_loss_distribution_scale": 0.7},
                        "weight",
                    ),
                ]
            ),
        ),
    ],
}
