"""Golden cases for the tree updaters, the constraints and vector leaves."""

from cases import LOGISTIC, SOFTPROB, Case, Params, shallow, under_each_policy

APPROX: Params = {"updater": "grow_histmaker"}
EXACT: Params = {"tree_method": "exact"}
VECTOR: Params = {"multi_strategy": "multi_output_tree"}
MONOTONE: Params = {"monotone_constraints": "(1,-1,0,1)"}
GROUPS: Params = {"interaction_constraints": "[[0,1],[1,2,3]]"}
TWO_LABELS = ("real", "other_real")

FAMILIES: dict[str, list[Case]] = {
    "updaters": [
        *under_each_policy(
            Case("approx", "gaps", {"tree_method": "approx"}, weight="weight"),
            Case("approx, logistic", "category_gaps", APPROX | LOGISTIC, ("binary",)),
            Case("approx, sparse", "very_sparse", APPROX),
        ),
        *shallow(
            Case("exact", "full", EXACT),
            Case("exact, gaps and weights", "gaps", EXACT, weight="weight"),
            Case("exact, logistic", "gaps", EXACT | LOGISTIC, ("binary",), "weight"),
            Case("exact, sparse", "very_sparse", EXACT),
            Case("exact, many values", "400_values", EXACT),
            Case("exact, pruned", "gaps", EXACT | {"gamma": 4, "max_depth": 5}),
            Case("exact, penalties", "gaps", EXACT | {"alpha": 2, "min_child_weight": 9}),
            Case("exact, missing left", "gaps", EXACT | {"default_direction": "left"}),
            Case("exact, missing right", "gaps", EXACT | {"default_direction": "right"}),
            Case("exact, dense enough", "gaps", EXACT | {"opt_dense_col": 0.5}),
            Case("refreshed", "gaps", {"updater": "grow_colmaker,refresh,prune", "gamma": 3}),
            Case("hist, refreshed", "gaps", {"updater": "grow_quantile_histmaker,refresh"}),
        ),
    ],
    "constraints": [
        *under_each_policy(
            Case("monotone", "full", MONOTONE),
            Case("monotone, gaps", "gaps", MONOTONE, weight="weight"),
            Case("interactions", "gaps", GROUPS),
        ),
        *shallow(
            Case("both, approx", "full", APPROX | MONOTONE | GROUPS),
            Case("monotone, exact", "full", EXACT | MONOTONE),
            Case("interactions, exact", "gaps", EXACT | GROUPS),
        ),
    ],
    "vector_leaves": [
        *under_each_policy(
            Case("two targets", "full", VECTOR, TWO_LABELS, "weight"),
            Case("classes, gaps", "gaps", VECTOR | SOFTPROB, ("class",), "weight"),
        ),
        *shallow(
            Case("penalties", "full", VECTOR | {"min_child_weight": 20, "alpha": 1}, TWO_LABELS),
            Case("monotone", "full", VECTOR | MONOTONE, TWO_LABELS),
            Case("categories", "category_gaps", VECTOR, ("real", "binary")),
            Case("sparse", "very_sparse", VECTOR, ("real", "binary")),
        ),
    ],
}
