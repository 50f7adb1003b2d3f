"""XGBoost's `train`."""

from collections.abc import Iterable
from typing import Any

from ._booster import Booster, Metric, ModelSource, Objective
from ._dmatrix import DMatrix, dataset_of
from ._fit import fit
from ._hooks import UserCode
from ._native import XGBoostError
from ._params import Params, Path, as_count, inherit
from ._train_args import TrainArgs, stopping_rule
from .callback import TrainingCallback


def train(
    params: Params,
    dtrain: DMatrix,
    num_boost_round: int = 10,
    evals: Iterable[tuple[DMatrix, str]] | None = None,
    obj: Objective | None = None,
    *,
    maximize: bool | None = None,
    early_stopping_rounds: int | None = None,
    evals_result: dict[str, Any] | None = None,
    verbose_eval: bool | int | None = True,
    xgb_model: Booster | ModelSource | None = None,
    callbacks: Iterable[TrainingCallback] | None = None,
    custom_metric: Metric | None = None,
    checkpoint: Path | None = None,
    log: Path | None = None,
    intervals: float | None = None,
) -> Booster:
    """Trains a model. Other Python threads run meanwhile, and Ctrl-C stops it.

    Args:
        params: Parameters by XGBoost's names, as a dict or as pairs. A value of None leaves the
            default, and an unknown name draws a warning.
        dtrain: The training data.
        num_boost_round: The number of rounds to add.
        evals: Pairs of validation data and a name, to score after each round.
        obj: An objective in Python. Given the margins and `dtrain`, it returns the gradients and
            the hessians. As in XGBoost, `base_score` is then 0.5 unless it is given.
        maximize: Whether early stopping takes higher to be better. By default, the metric says.
        early_stopping_rounds: Stop after this many rounds in which the last metric on the last of
            `evals` has not improved. The model keeps those rounds: see `Booster.best_iteration`.
        evals_result: A dict to fill with the scores, as `{name: {metric: [one for each round]}}`.
        verbose_eval: Whether to print the scores, or every how many rounds.
        xgb_model: A model to add the rounds to, which is not changed. A `Booster` also supplies
            the parameters that `params` leaves out.
        callbacks: What to call around each round; see `hedgerow.callback`.
        custom_metric: A metric in Python. Given the predictions, or with `obj` the margins, and a
            set, it returns a name and a score.
        checkpoint: A folder in which to save the job as it goes. The same call made again resumes
            from there, and gives the model that an unbroken run would have. The state of your own
            callbacks and functions is not saved; they get the earlier scores in `evals_log`.
        log: A file to write each round's time and scores to, as JSON Lines.
        intervals: The share of labels, such as 0.9, for `Booster.predict_interval` to hold, or a
            classifier's `predict_set`. A fifth of the rows, and at most 10,000, are kept out of
            training to calibrate that on, so `dtrain` cannot be a `QuantileDMatrix`.
    """
    dataset_of(dtrain, "dtrain")
    sets = _validation_sets(evals or ())
    booster = Booster(params, [dtrain], xgb_model)
    booster.set_attr(best_iteration=None, best_score=None)
    if booster._loaded is None or booster.feature_names == dtrain.feature_names:
        booster._feature_types = booster._feature_types or dtrain.feature_types
    n_rounds = as_count("num_boost_round", num_boost_round)
    period = as_count("verbose_eval", verbose_eval or 0)
    stopping = stopping_rule(early_stopping_rounds, maximize)
    args = TrainArgs([], n_rounds, stopping, checkpoint, log, intervals)
    code = UserCode(list(callbacks or ()), obj, custom_metric)
    booster, history = fit(booster, dtrain, sets, args, code, period)
    booster._params = inherit(dtrain._default_params, booster._params)
    if evals_result is not None:
        evals_result.update(history)
    return booster


def _validation_sets(evals: Iterable[tuple[DMatrix, str]]) -> list[tuple[DMatrix, str]]:
    sets: dict[str, DMatrix] = {}
    for pair in evals:
        match pair:
            case (DMatrix(), str() as name) if name in sets:
                raise XGBoostError(f'two of evals are named "{name}"; rename one')
            case (DMatrix() as matrix, str() as name):
                sets[name] = matrix
            case _:
                raise TypeError(
                    "Invalid type for the `evals`; expected a list of (DMatrix, name) pairs"
                )
    return [(matrix, name) for name, matrix in sets.items()]
