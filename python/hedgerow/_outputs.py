"""The kinds of prediction, and the shape that XGBoost gives each."""

from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._native import XGBoostError

Output: TypeAlias = Literal[
    "value",
    "margin",
    "probability",
    "leaf",
    "contributions",
    "approximate_contributions",
    "interactions",
]
Values: TypeAlias = NDArray[np.float32]


def choose(
    margin: bool, leaf: bool, contributions: bool, approximate: bool, interactions: bool
) -> Output:
    """What the flags of `Booster.predict` ask the native module for."""
    if leaf and (contributions or interactions):
        raise XGBoostError("One type of prediction at a time: give pred_leaf, or else the others")
    if leaf:
        return "leaf"
    if approximate and (contributions or interactions):
        return "approximate_contributions"
    if contributions or interactions:
        return "interactions" if interactions else "contributions"
    return "margin" if margin else "value"


def shaped(
    values: Values, output: Output, model: _native.Model, n_rounds: int, strict_shape: bool
) -> Values:
    """`values`, which are rows by columns, in the shape of their kind."""
    n_rows, n_columns = values.shape
    if output in ("value", "margin", "leaf") and not strict_shape:
        return values.reshape(-1) if n_columns == 1 else values
    if output in ("value", "margin", "probability"):
        return values
    if output == "leaf":
        return values.reshape(n_rows, n_rounds, *_forest_shape(model, n_rounds, n_columns))
    outputs = (model.n_outputs,) if strict_shape or model.n_outputs > 1 else ()
    schema, axes = model.schema, (-1, -2) if output == "interactions" else (-1,)
    kept = schema.feature_columns
    side = (schema.n_columns if kept is None else len(kept)) + 1
    values = values.reshape(n_rows, *outputs, *(side for _ in axes))
    for axis in axes:
        values = with_left_out(values, schema, 0, axis)
    return values


def with_left_out(
    values: NDArray[Any], schema: _native.Schema, fill: float, axis: int = -1
) -> NDArray[Any]:
    """`values`, which are by feature, with `fill` in the place of each column that was left out."""
    if (kept := schema.feature_columns) is None:
        return values
    left_out = np.setdiff1d(np.arange(schema.n_columns), kept)
    return np.insert(values, np.searchsorted(kept, left_out), fill, axis)


def on_diagonals(contributions: Values) -> Values:
    """Approximate interactions, which credit no pair of features."""
    diagonal = np.arange(contributions.shape[-1])
    interactions = np.zeros((*contributions.shape, len(diagonal)), np.float32)
    interactions[..., diagonal, diagonal] = contributions
    return interactions


def _forest_shape(model: _native.Model, n_rounds: int, n_trees: int) -> tuple[int, int]:
    """A round's outputs, and its trees for each."""
    forest_size = model.forest_size
    if forest_size is None:
        raise XGBoostError(
            "with strict_shape, leaves come by round and output, but this model's "
            f"{n_trees} trees in {n_rounds} rounds have vector leaves or forests of several sizes; "
            "leave strict_shape out"
        )
    return model.n_outputs, forest_size
