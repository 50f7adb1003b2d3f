"""A model as the dict of trees that the package shap takes from any library."""

import json
from typing import Any

import numpy as np

from .. import _native
from .nodes import Node, in_order

# shap's names for a loss, and for what the trees' sum is.
_OBJECTIVES = {
    "binary:logistic": ("binary_crossentropy", "log_odds"),
    "reg:logistic": ("binary_crossentropy", "log_odds"),
    "reg:squarederror": ("squared_error", "raw_value"),
}


def as_shap_model(model: _native.Model) -> dict[str, Any]:
    unnamed = model.with_feature_names(None)
    roots = map(json.loads, unnamed.dump((None, True, "json")))
    trees = zip(roots, model.tree_outputs, model.tree_weights, strict=True)
    objective, tree_output = _OBJECTIVES.get(model.objective[0], (None, None))
    return {
        "trees": [_arrays(root, output, weight, model.n_outputs) for root, output, weight in trees],
        "base_offset": model.intercept[0] if model.n_outputs == 1 else np.array(model.intercept),
        "objective": objective,
        "tree_output": tree_output,
        "input_dtype": np.float32,
        "internal_dtype": np.float64,
    }


def _arrays(root: Node, output: int | None, weight: float, n_outputs: int) -> dict[str, Any]:
    nodes = in_order(root)
    place_of = {node["nodeid"]: place for place, node in enumerate(nodes)}
    values = np.zeros((len(nodes), n_outputs))
    for row, node in zip(values, nodes, strict=True):
        row[slice(None) if output is None else output] = np.float32(node.get("leaf", 0))

    def children(way: str) -> Any:
        return np.array([place_of.get(node.get(way), -1) for node in nodes])

    thresholds = np.array([node.get("split_condition", 0) for node in nodes], np.float32)
    return {
        "children_left": children("yes"),
        "children_right": children("no"),
        "children_default": children("missing"),
        "features": np.array([int(node.get("split", "f-2")[1:]) for node in nodes]),
        # shap sends a value left if it is at most the threshold, and hedgerow if it is under it.
        "thresholds": np.nextafter(thresholds, np.float32(-np.inf)).astype(np.float64),
        "values": values * weight,
        "node_sample_weight": np.array([node["cover"] for node in nodes], np.float64),
    }
