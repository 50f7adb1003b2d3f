"""Golden cases for forests, revised models, dropout and linear models."""

from dataclasses import replace

from cases import LOGISTIC, SOFTPROB, Case, Params, shallow

FOREST: Params = {"num_parallel_tree": 3}
VECTOR: Params = {"multi_strategy": "multi_output_tree"}
REFRESH: Params = {"process_type": "update", "updater": "refresh"}
# Dropping every tree leaves nothing to chance.
DROP_ALL: Params = {"booster": "dart", "rate_drop": 1}
AS_FOREST: Params = {"normalize_type": "forest"}
WEIGHTED: Params = {"sample_type": "weighted"}
LINEAR: Params = {"booster": "gblinear", "updater": "coord_descent"}
NET: Params = LINEAR | {"alpha": 0.03, "lambda": 0.2}
# With no `top_k`, XGBoost stops one feature short.
GREEDY: Params = NET | {"feature_selector": "greedy", "top_k": 3}
THRIFTY: Params = NET | {"feature_selector": "thrifty", "top_k": 3}
# The start is given, since XGBoost would use the first output's intercept for them all.
SEVERAL: Params = LINEAR | {"base_score": 0.5}
TWO_LABELS = ("real", "other_real")


def by_chance(*cases: Case) -> list[Case]:
    """Each case under many seeds."""
    return [replace(case, seeds=30) for case in cases]


FAMILIES: dict[str, list[Case]] = {
    "forests": [
        *shallow(
            Case("a forest", "gaps", FOREST, weight="weight"),
            Case("a forest for each class", "full", FOREST | SOFTPROB, ("class",)),
            Case("a forest of vector leaves", "full", FOREST | VECTOR, TWO_LABELS),
            *by_chance(Case("a sampled forest", "full", FOREST | {"subsample": 0.6})),
            Case("refreshed", "gaps", weight="weight", revision=REFRESH),
            Case("refreshed classes", "full", FOREST | SOFTPROB, ("class",), revision=REFRESH),
            Case("statistics refreshed", "gaps", revision=REFRESH | {"refresh_leaf": 0}),
            Case("pruned", "gaps", revision=REFRESH | {"updater": "prune", "gamma": 6}),
            Case("both", "gaps", revision=REFRESH | {"updater": "refresh,prune", "gamma": 2}),
        ),
    ],
    "dropout": [
        *shallow(
            Case("none dropped", "gaps", {"booster": "dart"}),
            Case("all skipped", "gaps", DROP_ALL | {"skip_drop": 1}),
            Case("all dropped", "gaps", DROP_ALL, weight="weight", base_margin=("margin",)),
            Case("under the name gbtree", "gaps", DROP_ALL | {"booster": "gbtree", "eta": 0.7}),
            Case("as a forest", "gaps", DROP_ALL | AS_FOREST | LOGISTIC, ("binary",)),
            Case("the only tree", "full", {"one_drop": 1}, rounds=2),
            Case("classes", "full", DROP_ALL | SOFTPROB, ("class",)),
            Case("parallel trees", "full", DROP_ALL | AS_FOREST | FOREST),
            Case("vector leaves", "full", DROP_ALL | VECTOR, TWO_LABELS),
            *by_chance(
                Case("uniform", "gaps", {"rate_drop": 0.3}, rounds=12),
                Case("weighted", "gaps", WEIGHTED | {"rate_drop": 0.3}, rounds=12),
                Case("one", "full", WEIGHTED | AS_FOREST | {"one_drop": 1}, rounds=8),
                Case("some skipped", "full", {"rate_drop": 0.6, "skip_drop": 0.5}, rounds=10),
            ),
        ),
    ],
    "linear": [
        Case("the defaults", "full", {"booster": "gblinear"}),
        Case("shotgun", "gaps", NET | {"updater": "shotgun", "eta": 0.9}),
        Case("weights and base margin", "gaps", NET, weight="weight", base_margin=("margin",)),
        Case("logistic", "gaps", NET | LOGISTIC, ("binary",), "weight"),
        Case("5% stored", "very_sparse", LINEAR | {"alpha": 0.005}),
        Case("60% stored", "half_sparse", NET, weight="weight"),
        Case("two targets", "full", SEVERAL, TWO_LABELS),
        Case("classes", "gaps", SEVERAL | SOFTPROB, ("class",)),
        Case("greedy", "gaps", GREEDY),
        Case("greedy, sparse", "very_sparse", GREEDY | {"alpha": 0, "top_k": 20}),
        Case("thrifty", "gaps", THRIFTY),
        Case("thrifty classes", "full", THRIFTY | SEVERAL | SOFTPROB, ("class",)),
        Case("tolerance", "gaps", LINEAR | {"tolerance": 0.01}, rounds=12),
        *by_chance(
            Case("shuffle", "half_sparse", LINEAR | {"feature_selector": "shuffle"}, rounds=2),
            Case("random", "half_sparse", LINEAR | {"feature_selector": "random"}, rounds=2),
        ),
    ],
}
