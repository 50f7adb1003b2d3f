"""SHAP values with their names."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._outputs import with_left_out
from ._rows import Floats


@dataclass
class Explanation:
    """The fields of a `shap.Explanation`. With several outputs, the first two have an axis more.

    Attributes:
        values: Rows by features: what each adds to the row's margin.
        base_values: For each row, the margin from which they start.
        data: Rows by features: the values as the model saw them, with categories as codes.
        display_data: The same with categories by name, if any has one.
        feature_names: A name for each feature.
        output_names: The classes of a model that has an output for each, if they have names.
    """

    values: NDArray[np.float32]
    base_values: NDArray[np.float32]
    data: Floats
    display_data: NDArray[np.object_] | None
    feature_names: list[str]
    output_names: list[str] | None


def explanation(
    model: _native.Model, contributions: NDArray[np.float32], data: NDArray[Any]
) -> Any:
    """`contributions` are rows by outputs by features and the bias."""
    by_feature = contributions[:, 0] if model.n_outputs == 1 else contributions.transpose(0, 2, 1)
    schema = model.schema
    data = with_left_out(data, schema, np.nan)
    if origins := schema.origins:
        data = data + np.array([origins.get(idx, 0) for idx in range(schema.n_columns)], np.float64)
    classes = schema.classes if model.n_outputs > 1 else None
    own = Explanation(
        values=by_feature[:, :-1],
        base_values=by_feature[:, -1],
        data=data,
        display_data=_with_names(schema.levels, data),
        feature_names=schema.names or [f"f{idx}" for idx in range(schema.n_columns)],
        output_names=classes and list(map(str, classes)),
    )
    try:
        import shap
    except ImportError:
        return own
    return shap.Explanation(**vars(own))


def _with_names(named: dict[int, list[str]], data: Floats) -> NDArray[np.object_] | None:
    if not named:
        return None
    shown = data.astype(object)
    for feature_idx, names in named.items():
        is_known = ~np.isnan(codes := data[:, feature_idx])
        shown[is_known, feature_idx] = np.array(names, object)[codes[is_known].astype(np.intp)]
    return shown
