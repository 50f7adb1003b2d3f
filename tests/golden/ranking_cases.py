"""The golden cases of the ranking objectives, and of the metrics of queries and curves."""

import numpy as np
from cases import LOGISTIC, SOFTPROB, Case, Params, shallow
from synthetic import N_VALID, Table, signal, with_gaps


def queries(seed: int) -> Table:
    """Queries of 1 to 45 rows, on both sides of the default cutoff, some with nothing relevant."""
    rng = np.random.default_rng(seed)
    valid_sizes = [41, 1, 2, 4, 7, 9, 16]
    assert sum(valid_sizes) == N_VALID
    sizes = [45, 1, 2, 3, 33, 8, 16, 17, *rng.integers(4, 30, size=12), *valid_sizes]
    query = np.repeat(np.arange(len(sizes)), sizes)
    features = np.column_stack([rng.integers(n, size=len(query)) for n in [60, 25, 9, 3]])
    features = with_gaps(rng, features.astype(np.float64), 0.1)
    merit = signal(rng, features) - 9.0 * np.isin(query, [5, len(sizes) - 4])
    return Table(
        features,
        {
            "query": 1.0 * query,
            "grade": np.clip(np.round(merit + 0.7), 0, 4),
            "click": 1.0 * (merit > 0.3),
            "merit": np.maximum(merit + 1, 0),
            "query_weight": rng.uniform(0.5, 3, size=len(sizes))[query],
            # Breaks the ties of the first round, and with them those between splits.
            "margin": rng.normal(scale=0.5, size=len(query)),
        },
    )


def ranked(
    name: str,
    objective: str,
    label: str,
    params: Params | None = None,
    *,
    metrics: tuple[str, ...] = (),
    weight: str | None = None,
    margin: tuple[str, ...] = ("margin",),
    seeds: int = 0,
) -> Case:
    params = {"objective": objective, "min_child_weight": 0.1} | (params or {})
    return Case(
        name, "queries", params, (label,), weight, margin, metrics, query="query", seeds=seeds
    )


LABELS = {"rank:pairwise": "grade", "rank:ndcg": "grade", "rank:map": "click"}
TOP_5: Params = {"lambdarank_num_pair_per_sample": 5}
UNBIASED: Params = {"lambdarank_unbiased": 1}
MEAN: Params = {"lambdarank_pair_method": "mean", "lambdarank_num_pair_per_sample": 3}
RAW: Params = {"lambdarank_normalization": 0, "lambdarank_score_normalization": 0}
GRADED_METRICS = ("ndcg", "ndcg-", "ndcg@3", "ndcg@3-", "ndcg@100", "auc")
BINARY_METRICS = ("map", "map-", "map@3", "map@3-", "pre", "pre@3", "ndcg@5", "auc", "aucpr")
WEIGHT = "query_weight"

TABLES = {"queries": queries(seed=21)}

FAMILIES: dict[str, list[Case]] = {
    "ranking": [
        *shallow(
            *(
                case
                for name, label in LABELS.items()
                for case in [
                    ranked(name, name, label),
                    ranked(f"{name}, top 5, weights", name, label, TOP_5, weight=WEIGHT),
                    ranked(f"{name}, not normalised", name, label, RAW),
                    ranked(f"{name}, unbiased", name, label, UNBIASED),
                    ranked(f"{name}, mean", name, label, MEAN, seeds=30),
                ]
            ),
            ranked("equal margins", "rank:ndcg", "grade", margin=()),
            ranked("linear gain", "rank:ndcg", "merit", {"ndcg_exp_gain": 0}),
            ranked(
                "unbiased, top 5",
                "rank:ndcg",
                "click",
                UNBIASED | TOP_5 | {"lambdarank_bias_norm": 0.5},
            ),
            ranked("unbiased, mean", "rank:ndcg", "click", UNBIASED | MEAN, seeds=30),
            # Trees that add nothing, which leaves only the default metric's cutoff to compare.
            ranked("mean, whole ndcg", "rank:ndcg", "grade", MEAN | {"eta": 0}, seeds=2),
            ranked("mean, cut map", "rank:map", "click", MEAN | {"eta": 0}, seeds=2),
            Case(
                "one query", "full", {"objective": "rank:pairwise"}, ("class",), None, ("margin",)
            ),
            ranked(
                "graded metrics", "reg:squarederror", "grade", metrics=GRADED_METRICS, margin=()
            ),
            ranked("binary metrics", "binary:logistic", "click", metrics=BINARY_METRICS),
            ranked("weighted graded", "rank:ndcg", "grade", metrics=GRADED_METRICS, weight=WEIGHT),
            ranked("weighted binary", "rank:map", "click", metrics=BINARY_METRICS, weight=WEIGHT),
            Case("aucpr", "gaps", LOGISTIC, ("binary",), metrics=("aucpr", "ndcg", "map", "pre@9")),
            Case("aucpr, fractions", "full", LOGISTIC, ("proportion",), "weight", (), ("aucpr",)),
            Case("aucpr, classes", "gaps", SOFTPROB, ("class",), "weight", (), ("aucpr",)),
            Case("aucpr, labels", "gaps", LOGISTIC, ("binary", "other_binary"), metrics=("aucpr",)),
        ),
    ],
}
