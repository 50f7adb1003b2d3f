"""The golden cases, as data. Each family is one file of answers and one Rust test.

More are in the files named `*_cases.py`, which `record.py` finds by that name. Each has its own
`FAMILIES`, and may have `TABLES` of its own and `REFERENCES` for metrics that XGBoost lacks.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

Params = dict[str, str | float]


@dataclass(frozen=True)
class Case:
    """One training job. Labels, weights and base margins are named columns of its table."""

    name: str
    table: str
    params: Params = field(default_factory=dict)
    labels: tuple[str, ...] = ("real",)
    weight: str | None = None
    base_margin: tuple[str, ...] = ()
    metrics: tuple[str, ...] = ()
    rounds: int = 5
    # The column of query ids, and those of the lower and upper bounds of survival times.
    query: str | None = None
    bounds: tuple[str, ...] = ()
    # Where chance enters, only the last scores are compared, as means over this many seeds.
    seeds: int = 0
    # If given, the model then goes through a job on the validation rows with these changes.
    revision: Params = field(default_factory=dict)


POLICIES: dict[str, Params] = {
    "depthwise": {"grow_policy": "depthwise", "max_depth": 4},
    "lossguide": {"grow_policy": "lossguide", "max_depth": 0, "max_leaves": 11},
}
LOGISTIC: Params = {"objective": "binary:logistic"}
SOFTPROB: Params = {"objective": "multi:softprob", "num_class": 3}
BINARY_METRICS = ("logloss", "error", "error@0.3", "auc", "rmse", "mae")
CLASS_METRICS = ("mlogloss", "merror", "auc")


def under_each_policy(*cases: Case) -> Iterator[Case]:
    """Each case twice. Its own parameters win over the policy's limits."""
    for case in cases:
        for policy, params in POLICIES.items():
            yield replace(case, name=f"{case.name}, {policy}", params=params | case.params)


def shallow(*cases: Case) -> Iterator[Case]:
    """Each case with small trees, for when the trees are not what it is about."""
    return (replace(case, params={"max_depth": 3} | case.params) for case in cases)


FAMILIES: dict[str, list[Case]] = {
    "numeric": [
        Case("the defaults", "full"),
        *under_each_policy(
            Case("no gaps", "full"),
            Case("gaps", "gaps"),
            Case("weights", "gaps", weight="weight"),
            Case("base margin", "gaps", base_margin=("margin",)),
            Case("logistic", "gaps", LOGISTIC, ("binary",), "weight", ("margin",)),
            Case("256 values and gaps", "256_values"),
            Case("over 256 bins", "400_values", {"max_bin": 512}),
        ),
    ],
    "regularisation": [
        *under_each_policy(
            Case("leaf and depth limits", "gaps", {"max_leaves": 6, "max_depth": 3}),
            Case("lambda", "gaps", {"lambda": 15, "eta": 0.8}),
            Case("no lambda", "gaps", {"lambda": 0}),
            Case("alpha", "gaps", {"alpha": 3}),
            Case("gamma", "gaps", {"gamma": 5}),
            Case("min_child_weight", "gaps", {"min_child_weight": 25}, weight="weight"),
            Case("max_delta_step", "gaps", {"max_delta_step": 0.6}),
            Case("all at once", "full", {"max_delta_step": 0.8, "alpha": 1, "gamma": 0.5}),
        ),
        Case("no split is worth it", "full", {"gamma": 1e4, "base_score": 3}),
    ],
    "categorical": [
        *under_each_policy(
            Case("mixed", "categories"),
            Case("mixed with gaps", "category_gaps"),
            Case("one-hot", "categories", {"max_cat_to_onehot": 64}),
            Case("one-hot with gaps", "category_gaps", {"max_cat_to_onehot": 64}),
            Case("partition with gaps", "category_gaps", {"max_cat_to_onehot": 1}),
            Case("max_cat_threshold", "category_gaps", {"max_cat_threshold": 4}),
            Case("logistic", "category_gaps", LOGISTIC, ("binary",), "weight"),
        ),
    ],
    "sparse": [
        *under_each_policy(
            Case("5% stored", "very_sparse"),
            Case("5% stored, logistic", "very_sparse", LOGISTIC, ("binary",), "weight"),
            Case("60% stored", "half_sparse"),
            Case("60% stored, weights", "half_sparse", weight="weight"),
        ),
    ],
    "objectives": [
        *shallow(
            Case("squared error", "gaps", {"objective": "reg:squarederror"}),
            Case("two targets", "full", labels=("real", "other_real"), weight="weight"),
            Case("squared error, positives scaled", "full", {"scale_pos_weight": 3}, ("binary",)),
            Case("proportions", "gaps", {"objective": "reg:logistic"}, ("proportion",)),
            Case("logistic", "full", LOGISTIC, ("binary",)),
            Case("logistic, given start", "gaps", LOGISTIC | {"base_score": 0.8}, ("binary",)),
            Case(
                "logistic, positives scaled",
                "gaps",
                LOGISTIC | {"scale_pos_weight": 2.5},
                ("binary",),
                "weight",
            ),
            # The start is given, since hedgerow's own is the best constant and XGBoost's is not.
            Case(
                "raw logistic",
                "gaps",
                {"objective": "binary:logitraw", "base_score": -0.5},
                ("binary",),
                metrics=("error@0", "auc"),
            ),
            Case("softprob", "gaps", SOFTPROB, ("class",)),
            Case(
                "softprob, base margin",
                "full",
                SOFTPROB,
                ("class",),
                "weight",
                ("margin", "other_real", "proportion"),
            ),
            Case("softmax", "full", SOFTPROB | {"objective": "multi:softmax"}, ("class",)),
        ),
    ],
    "metrics": [
        *shallow(
            Case("regression", "full", weight="weight", metrics=("rmse", "mae")),
            Case("binary", "gaps", LOGISTIC, ("binary",), metrics=BINARY_METRICS),
            Case("weighted", "full", LOGISTIC, ("binary",), "weight", metrics=BINARY_METRICS),
            Case("fractional", "full", LOGISTIC, ("proportion",), metrics=BINARY_METRICS),
            Case(
                "two labels",
                "gaps",
                LOGISTIC,
                ("binary", "other_binary"),
                "weight",
                metrics=BINARY_METRICS,
            ),
            Case("classes", "full", SOFTPROB, ("class",), metrics=CLASS_METRICS),
            Case("weighted classes", "gaps", SOFTPROB, ("class",), "weight", metrics=CLASS_METRICS),
        ),
    ],
}
