"""A model's parameters in the layout of XGBoost's `save_config`."""

import json
from collections.abc import Iterator
from typing import Any

from .. import _native
from .._native import XGBoostError
from .._params import Pairs, inherit

_GENERIC = ("nthread", "seed", "validate_parameters")
# The sections of a tree booster, and the plugin whose parameters each shows.
_TREES = {
    "tree_train_param": "grow_quantile_histmaker",
    "gbtree_train_param": "gbtree",
    "gbtree_model_param": "gbtree",
    "dart_train_param": "dart",
}
_LINEAR = {"gblinear_train_param": "gblinear", "linear_train_param": "shotgun"}
# The values that XGBoost shows for parameters that hedgerow leaves unset.
_UNSET = {"max_bin": "256", "num_parallel_tree": "1", "monotone_constraints": "()"}
# The parameters as they were given, which XGBoost ignores.
_GIVEN = "hedgerow_params"


def describe_config(params: Pairs, model: _native.Model | None) -> dict[str, Any]:
    given = dict(params)
    booster = model.booster if model else given.get("booster", "gbtree")
    objective, own = model.objective if model else (given.get("objective", "reg:squarederror"), [])
    general = _section(_native.param_defaults(None), given)
    sections = _LINEAR if booster == "gblinear" else _TREES
    shown = {name: _section(_native.param_defaults(one), given) for name, one in sections.items()}
    metrics = ",".join(value for name, value in params if name == "eval_metric").strip("[]")
    learner: dict[str, Any] = {
        "generic_param": {name: general[name] for name in (*_GENERIC, "n_jobs", "random_state")}
        | {"device": given.get("device", "cpu")},
        "gradient_booster": {"name": booster, **shown},
        "learner_train_param": {
            "booster": booster,
            "disable_default_eval_metric": general["disable_default_eval_metric"],
            "multi_strategy": given.get("multi_strategy", "one_output_per_tree"),
            "objective": objective,
        },
        "metrics": [{"name": name.strip("[]")} for name in metrics.split(",") if name],
        "objective": {"name": objective, "params": _section(own, given)},
    }
    if model:
        is_multiclass = "num_class" in dict(own)
        learner["objective"] = json.loads(model.objective_config or "{}") | learner["objective"]
        if counts := shown.get("gbtree_model_param"):
            counts["num_trees"] = str(len(model.tree_outputs))
        learner["learner_model_param"] = {
            "base_score": json.dumps(model.base_score),
            "num_class": str(model.n_outputs if is_multiclass else 0),
            "num_feature": str(model.schema.n_columns),
            "num_target": str(1 if is_multiclass else model.n_outputs),
        }
    return {"learner": learner, "version": [3, 4, 1], _GIVEN: params}


def read_config(text: str) -> Pairs:
    try:
        config = json.loads(text)
        if _GIVEN in config:
            return [(str(name), str(value)) for name, value in config[_GIVEN]]
        learner = config["learner"]
        shown = dict(_leaves({**learner, "learner_model_param": {}}))
        plugins = [
            shown["objective"],
            *(_LINEAR if shown["booster"] == "gblinear" else _TREES).values(),
        ]
        metrics = [("eval_metric", metric["name"]) for metric in learner["metrics"]]
    except (KeyError, TypeError, ValueError) as error:
        raise XGBoostError(f"expected what save_config gives: {error!r}") from None
    # Only what differs from the defaults, since the rest would be reported as unused.
    defaults = {
        name: value for one in [None, *plugins] for name, value in _native.param_defaults(one)
    }
    defaults["updater"] = shown.get("updater", "")
    known = [
        (name, shown[name], _shown(name, own)) for name, own in defaults.items() if name in shown
    ]
    return inherit(
        metrics, [(name, value) for name, value, own in known if not _is_same(value, own)]
    )


def _section(defaults: Pairs, given: dict[str, str]) -> dict[str, str]:
    """Each parameter's value under every name that it goes by."""
    spellings = {names[0]: names for names in _native.param_spellings()}
    section: dict[str, str] = {}
    for name, default in defaults:
        value = next((given[one] for one in reversed(spellings[name]) if one in given), default)
        section |= dict.fromkeys(spellings[name], _shown(name, value))
    return section


def _shown(name: str, value: str) -> str:
    return {"true": "1", "false": "0", "": _UNSET.get(name, "")}.get(value.lower(), value)


def _is_same(value: str, default: str) -> bool:
    try:
        return abs(float(value) - float(default)) <= 1e-7 * abs(float(default))
    except ValueError:
        return value == default


def _leaves(tree: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for name, value in tree.items():
        if isinstance(value, dict):
            yield from _leaves(value)
        elif isinstance(value, str):
            yield name, value
