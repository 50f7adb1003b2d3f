"""XGBoost's `cv`: its folds, callbacks and table of scores. `cross_validate` offers more."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._booster import Booster, Metric, Objective
from ._booster.session import validation_data
from ._dmatrix import DMatrix, dataset_of, training_data
from ._hooks import Hooks, ModelInputs, UserCode
from ._native import XGBoostError
from ._params import Pairs, Params, as_count, as_items
from ._train_args import TrainArgs, stopping_rule
from .callback import TrainingCallback

Split: TypeAlias = tuple[NDArray[Any], NDArray[Any]]


@dataclass
class Fold:
    """Callbacks know these fields by XGBoost's names."""

    dtrain: DMatrix
    dtest: DMatrix
    bst: Booster

    @property
    def watchlist(self) -> list[tuple[DMatrix, str]]:
        return [(self.dtrain, "train"), (self.dtest, "test")]


@dataclass
class Folds:
    """What a callback is given in place of a `Booster`."""

    cvfolds: list[Fold]

    def set_attr(self, **kwargs: Any) -> None:
        for fold in self.cvfolds:
            fold.bst.set_attr(**kwargs)

    def set_param(self, params: Params | str, value: Any = None) -> None:
        for fold in self.cvfolds:
            fold.bst.set_param(params, value)

    def __getattr__(self, name: str) -> Any:
        if name in ("attr", "best_iteration", "best_score", "num_boosted_rounds", "_is_maximized"):
            return getattr(self.cvfolds[0].bst, name)
        raise AttributeError(f"the folds together have no {name}; see each one's bst in cvfolds")


def cv(
    params: Params,
    dtrain: DMatrix,
    num_boost_round: int = 10,
    nfold: int = 3,
    *,
    stratified: bool = False,
    folds: Any = None,
    metrics: str | Collection[str] = (),
    obj: Objective | None = None,
    maximize: bool | None = None,
    early_stopping_rounds: int | None = None,
    fpreproc: Callable[[DMatrix, DMatrix, Any], tuple[DMatrix, DMatrix, Params]] | None = None,
    as_pandas: bool = True,
    verbose_eval: bool | int | None = None,
    show_stdv: bool = True,
    seed: int = 0,
    callbacks: Iterable[TrainingCallback] | None = None,
    shuffle: bool = True,
    custom_metric: Metric | None = None,
) -> Any:
    """Cross-validates on the folds that XGBoost makes, and gives each round's mean and deviation.

    With early stopping, the table ends at the best round. The arguments that are not listed are
    those of `train`.

    Args:
        dtrain: The rows, which cannot be a `QuantileDMatrix`. Queries stay whole.
        nfold: The number of folds.
        stratified: Whether each fold gets its share of each class. It needs scikit-learn.
        folds: In their place, a scikit-learn splitter, or pairs of training and test positions.
        metrics: The metrics, in place of the parameter `eval_metric`.
        fpreproc: Given a fold's training data, test data and parameters, it returns those to use.
        as_pandas: Whether to return a frame, if pandas is installed, in place of a dict of lists.
        show_stdv: Whether printed scores have their deviations.
        seed: The seed of the shuffle.
        shuffle: Whether the rows are shuffled before they are split.
    """
    dataset_of(dtrain, "dtrain")
    items = [item for item in as_items(params) if not (metrics and item[0] == "eval_metric")]
    items += [("eval_metric", metrics)] if metrics else []

    def make_fold(split: Split) -> Fold:
        parts, own = [_part(dtrain, rows) for rows in split], items
        if fpreproc is not None:
            *parts, changed = fpreproc(parts[0], parts[1], dict(items))
            own = as_items(changed)
        return Fold(parts[0], parts[1], Booster(own, parts))

    splits = _splits(dtrain, as_count("nfold", nfold), stratified, folds, seed, shuffle)
    period, stopping = (
        as_count("verbose_eval", verbose_eval or 0),
        stopping_rule(early_stopping_rounds, maximize),
    )
    code = UserCode(list(callbacks or ()), obj, custom_metric)
    container = code.container(period, stopping, show_stdv=show_stdv, is_cv=True)
    model = container.before_training(Folds([make_fold(split) for split in splits]))
    inputs = [ModelInputs(fold.bst, fold.dtrain, fold.watchlist) for fold in model.cvfolds]
    hooks = Hooks(code, container, model, inputs)
    with hooks.added_to(TrainArgs([], as_count("num_boost_round", num_boost_round))) as args:
        _native.cross_validate_on([_for_native(fold, obj is None) for fold in model.cvfolds], args)
    has_best = hooks.has_stopped and model.attr("best_iteration") is not None
    n_kept = model.best_iteration + 1 if has_best else None
    container.after_training(model)
    columns = [(name, metric) for name, of_set in container.history.items() for metric in of_set]
    # As in XGBoost, the columns of a metric in Python come after all the others.
    columns.sort(key=lambda column: column[1] in hooks.metric_names)
    table = {
        f"{name}-{metric}-{part}": [pair[idx] for pair in container.history[name][metric][:n_kept]]
        for name, metric in columns
        if metric in hooks.directions
        for idx, part in enumerate(("mean", "std"))
    }
    return _as_frame(table) if as_pandas else table


def _for_native(
    fold: Fold, fits_intercept: bool
) -> tuple[_native.Dataset, _native.Dataset, Pairs, _native.Model | None]:
    params, start = fold.bst._starting_point(fold.dtrain, fits_intercept)
    train = training_data(fold.dtrain, start)
    return train, validation_data(fold.dtest, "test", train, (start or train).schema), params, start


def _splits(
    data: DMatrix, n_folds: int, stratified: bool, folds: Any, seed: int, shuffle: bool
) -> list[Split]:
    if folds is None and stratified:
        from sklearn.model_selection import StratifiedKFold

        folds = StratifiedKFold(n_folds, shuffle=shuffle, random_state=seed if shuffle else None)
    if folds is not None:
        pairs = _split_by(folds, data) if hasattr(folds, "split") else folds
        return [(np.asarray(train), np.asarray(test)) for train, test in pairs]
    starts = data.get_uint_info("group_ptr")
    n_units = len(starts) - 1 if len(starts) else data.num_row()
    if not 2 <= n_folds <= n_units:
        raise XGBoostError(f"nfold is {n_folds}; expected from 2 to {n_units}")
    order = np.random.RandomState(seed).permutation(n_units) if shuffle else np.arange(n_units)
    held = np.array_split(order, n_folds)
    if len(starts):
        held = [np.concatenate([np.arange(starts[i], starts[i + 1]) for i in own]) for own in held]
    return [(np.concatenate(held[:idx] + held[idx + 1 :]), held[idx]) for idx in range(n_folds)]


def _split_by(splitter: Any, data: DMatrix) -> Any:
    """A scikit-learn splitter's folds. The queries, if there are any, are its groups."""
    labels, starts = data.get_label(), data.get_uint_info("group_ptr")
    rows = np.arange(data.num_row())
    groups = {"groups": np.searchsorted(starts, rows, side="right")} if len(starts) else {}
    return splitter.split(rows, labels, **groups)


def _part(data: DMatrix, rows: NDArray[Any]) -> DMatrix:
    part, starts = data.slice(rows, allow_groups=True), data.get_uint_info("group_ptr")
    if len(starts):
        part.set_info(qid=np.searchsorted(starts, rows, side="right"))
    return part


def _as_frame(table: dict[str, list[float]]) -> Any:
    try:
        import pandas as pd
    except ImportError:
        return table
    return pd.DataFrame(table)
