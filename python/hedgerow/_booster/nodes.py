"""The nodes of a model's JSON dump, as a table."""

from collections.abc import Iterator
from typing import Any, TypeAlias

from .. import _native

Node: TypeAlias = dict[str, Any]

_COLUMNS = {
    "Tree": "Int64",
    "Target": "Int64",
    "Node": "Int64",
    "ID": "string",
    "Feature": "string",
    "Split": "Float64",
    "Yes": "string",
    "No": "string",
    "Missing": "string",
    "Gain": "Float64",
    "Cover": "Float64",
    "Category": "object",
}


def in_order(root: Node) -> list[Node]:
    """In the order of their node numbers."""
    found = [root]
    for node in found:
        found.extend(node.get("children", ()))
    return sorted(found, key=lambda node: node["nodeid"])


def as_frame(model: _native.Model, trees: list[Node]) -> Any:
    import pandas as pd

    rows = [
        row
        for tree_idx, (tree, target) in enumerate(zip(trees, model.tree_outputs, strict=True))
        for node in in_order(tree)
        for row in _rows(node, tree_idx, target)
    ]
    columns = {
        name: pd.Series([row.get(name) for row in rows], dtype=kind)
        for name, kind in _COLUMNS.items()
    }
    return pd.DataFrame(columns)


def _rows(node: Node, tree_idx: int, target: int | None) -> Iterator[dict[str, Any]]:
    """A node's row, or one for each output of a vector leaf, whose tree has no `target`."""
    number = node["nodeid"]
    row = {"Tree": tree_idx, "Target": target, "Node": number, "ID": f"{tree_idx}-{number}"}
    row["Cover"] = node.get("cover")
    if "leaf" in node:
        values = enumerate(node["leaf"]) if target is None else [(target, node["leaf"])]
        yield from (row | {"Feature": "Leaf", "Target": idx, "Gain": x} for idx, x in values)
        return
    row |= {
        way.title(): f"{tree_idx}-{node.get(way, node['no'])}" for way in ("yes", "no", "missing")
    }
    condition = node.get("split_condition")
    row["Category" if isinstance(condition, list) else "Split"] = condition
    yield row | {"Feature": node["split"], "Gain": node["gain"]}
