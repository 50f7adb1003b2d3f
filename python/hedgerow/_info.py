"""The arguments of `DMatrix` besides the features, as the native module takes them."""

from typing import Any

import numpy as np

from . import _features, _targets
from ._native import XGBoostError
from ._rows import MetaInfo, Rows

BOUNDS = ("label_lower_bound", "label_upper_bound")


def add_info(meta: MetaInfo, info: dict[str, Any], shape: tuple[int, int]) -> list[str] | None:
    """Adds the arguments of `DMatrix` in `info` to `meta`. Returns any feature types."""
    given = {name: value for name, value in info.items() if value is not None}
    if "group" in given and "qid" in given:
        raise XGBoostError("Either one of `group` or `qid` should be None")
    if "feature_names" in given:
        meta.feature_names = _features.as_names(given["feature_names"])
    if "label" in given:
        meta.labels, meta.classes = _targets.read_labels(given["label"])
    if (positive := given.get("positive_class")) is not None:
        meta.positive_class = str(
            int(positive) if isinstance(positive, bool | np.bool_) else positive
        )
    if "weight" in given:
        meta.weights = _targets.read_column(given["weight"], "weight")
    if "base_margin" in given:
        meta.base_margin = _targets.read_base_margin(given["base_margin"], shape[0])
    if "group" in given:
        meta.group_sizes = _targets.read_group_sizes(given["group"])
    if "qid" in given:
        meta.query_ids = _targets.read_ids(given["qid"], "qid")
    if BOUNDS[0] in given:
        lower, upper = (_targets.read_column(given[name], name) for name in BOUNDS)
        meta.time_bounds = lower, upper
    if "feature_weights" in given:
        meta.feature_weights = _targets.read_column(given["feature_weights"], "feature_weights")
    if "feature_types" not in given:
        return None
    types = _features.as_types(given["feature_types"], shape[1])
    meta.categorical = [idx for idx, kind in enumerate(types) if kind == _features.CATEGORICAL]
    return types


def frame_of(arguments: dict[str, Any]) -> Rows:
    """The features among some arguments of `DMatrix`, as the table reader is to be given them."""
    rows = _features.read_features(arguments["data"], arguments.get("missing"), by_columns=True)
    described = {name: arguments.get(name) for name in ("feature_names", "feature_types")}
    add_info(rows, described, rows.shape)
    _features.split_columns(rows)
    return rows
