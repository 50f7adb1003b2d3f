"""An estimator's parameters, as scikit-learn and as training see them."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import BaseEstimator

from ..callback import EarlyStopping, TrainingCallback

if TYPE_CHECKING:
    from typing import Self

_DEFAULT_N_ESTIMATORS = 100
_NOT_FOR_TRAINING = {
    "callbacks",
    "class_weight",
    "early_stopping_rounds",
    "enable_categorical",
    "feature_types",
    "feature_weights",
    "importance_type",
    "intervals",
    "maximize",
    "missing",
    "n_estimators",
    "validation_fraction",
}


class Settings(BaseEstimator):
    # The values for an estimator whose pickle lacks these parameters.
    validation_fraction: float | None = None
    intervals: float | None = None

    def __init__(
        self,
        *,
        max_depth: int | None = None,
        max_leaves: int | None = None,
        max_bin: int | None = None,
        grow_policy: str | None = None,
        learning_rate: float | None = None,
        n_estimators: int | None = None,
        verbosity: int | None = None,
        objective: str | Callable[..., Any] | None = None,
        booster: str | None = None,
        tree_method: str | None = None,
        n_jobs: int | None = None,
        gamma: float | None = None,
        min_child_weight: float | None = None,
        max_delta_step: float | None = None,
        subsample: float | None = None,
        sampling_method: str | None = None,
        colsample_bytree: float | None = None,
        colsample_bylevel: float | None = None,
        colsample_bynode: float | None = None,
        reg_alpha: float | None = None,
        reg_lambda: float | None = None,
        scale_pos_weight: float | None = None,
        base_score: float | Sequence[float] | None = None,
        random_state: int | np.random.RandomState | np.random.Generator | None = None,
        missing: float = np.nan,
        num_parallel_tree: int | None = None,
        monotone_constraints: str | Sequence[int] | Mapping[str, int] | None = None,
        interaction_constraints: str | Sequence[Sequence[int | str]] | None = None,
        importance_type: str | None = None,
        device: str | None = None,
        validate_parameters: bool | None = None,
        enable_categorical: bool = True,
        feature_types: Sequence[str] | None = None,
        feature_weights: Sequence[float] | None = None,
        max_cat_to_onehot: int | None = None,
        max_cat_threshold: int | None = None,
        multi_strategy: str | None = None,
        eval_metric: str | Callable[..., float] | Sequence[Any] | None = None,
        early_stopping_rounds: int | None = None,
        callbacks: Sequence[TrainingCallback] | None = None,
        validation_fraction: float | None = None,
        intervals: float | None = None,
        **kwargs: Any,
    ) -> None:
        self.max_depth = max_depth
        self.max_leaves = max_leaves
        self.max_bin = max_bin
        self.grow_policy = grow_policy
        self.learning_rate = learning_rate
        self.n_estimators = n_estimators
        self.verbosity = verbosity
        self.objective = objective
        self.booster = booster
        self.tree_method = tree_method
        self.n_jobs = n_jobs
        self.gamma = gamma
        self.min_child_weight = min_child_weight
        self.max_delta_step = max_delta_step
        self.subsample = subsample
        self.sampling_method = sampling_method
        self.colsample_bytree = colsample_bytree
        self.colsample_bylevel = colsample_bylevel
        self.colsample_bynode = colsample_bynode
        self.reg_alpha = reg_alpha
        self.reg_lambda = reg_lambda
        self.scale_pos_weight = scale_pos_weight
        self.base_score = base_score
        self.random_state = random_state
        self.missing = missing
        self.num_parallel_tree = num_parallel_tree
        self.monotone_constraints = monotone_constraints
        self.interaction_constraints = interaction_constraints
        self.importance_type = importance_type
        self.device = device
        self.validate_parameters = validate_parameters
        self.enable_categorical = enable_categorical
        self.feature_types = feature_types
        self.feature_weights = feature_weights
        self.max_cat_to_onehot = max_cat_to_onehot
        self.max_cat_threshold = max_cat_threshold
        self.multi_strategy = multi_strategy
        self.eval_metric = eval_metric
        self.early_stopping_rounds = early_stopping_rounds
        self.callbacks = callbacks
        self.validation_fraction = validation_fraction
        self.intervals = intervals
        if kwargs:
            self.kwargs = kwargs

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Every parameter, those given as further keywords too."""
        return {**super().get_params(deep), **getattr(self, "kwargs", {})}

    def set_params(self, **params: Any) -> "Self":
        """Sets parameters. A name that is not listed is kept for training, as in `__init__`."""
        named = self._get_param_names()
        for name, value in params.items():
            if name in named:
                setattr(self, name, value)
            else:
                self.kwargs = getattr(self, "kwargs", {}) | {name: value}
        if hasattr(self, "_Booster") and params.keys() & {"n_jobs", "nthread"}:
            self._Booster.set_param("nthread", params.get("n_jobs", params.get("nthread")) or 0)
        return self

    def get_xgb_params(self) -> dict[str, Any]:
        """The parameters that go to `train`."""
        params = {
            k: v for k, v in self.get_params(deep=False).items() if k not in _NOT_FOR_TRAINING
        }
        if isinstance(source := self.random_state, np.random.RandomState | np.random.Generator):
            params["random_state"] = int.from_bytes(source.bytes(3), "little")
        return params

    def get_num_boosting_rounds(self) -> int:
        """The most rounds that `fit` trains."""
        return _DEFAULT_N_ESTIMATORS if self.n_estimators is None else self.n_estimators

    def _stopping_arguments(self) -> dict[str, Any]:
        """The arguments of `train` for early stopping and callbacks."""
        params, callbacks = self.get_params(deep=False), list(self.callbacks or ())
        patience, maximize = self.early_stopping_rounds, params.get("maximize")
        drops_trees = any(params.get(name) for name in ("rate_drop", "one_drop"))
        if patience and (self.booster == "gblinear" or drops_trees):
            # Later rounds change what these learned earlier, so predict could not cut them back.
            stopping = EarlyStopping(patience, maximize=maximize, save_best=True)
            return {"callbacks": [*callbacks, stopping]}
        return {"callbacks": callbacks, "early_stopping_rounds": patience, "maximize": maximize}

    @classmethod
    def _get_param_names(cls) -> list[str]:
        return cls._param_names_up_to(Settings)

    @classmethod
    def _param_names_up_to(cls, base: type) -> list[str]:
        """A subclass of `base` that takes further keywords has its parent's parameters too."""
        names: set[str] = set()
        for owner in (one for one in cls.__mro__ if "__init__" in vars(one)):
            params = list(inspect.signature(vars(owner)["__init__"]).parameters.values())[1:]
            variadic = [one for one in params if one.kind in (one.VAR_KEYWORD, one.VAR_POSITIONAL)]
            names.update(one.name for one in params if one not in variadic)
            if owner is base or not variadic:
                break
        return sorted(names)
