"""Training."""

from collections.abc import Iterable
from typing import Any

from . import _native
from ._booster import Booster, ModelSource
from ._dmatrix import DMatrix, dataset_of
from ._job import Job, stopping_rule
from ._native import XGBoostError
from ._params import Params, Path, as_count, as_pairs, inherit
from ._scores import ScoreLog


def train(
    params: Params,
    dtrain: DMatrix,
    num_boost_round: int = 10,
    evals: Iterable[tuple[DMatrix, str]] | None = None,
    *,
    maximize: bool | None = None,
    early_stopping_rounds: int | None = None,
    evals_result: dict[str, Any] | None = None,
    verbose_eval: bool | int | None = True,
    xgb_model: Booster | ModelSource | None = None,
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
        maximize: Whether early stopping takes higher to be better. By default, the metric says.
        early_stopping_rounds: Stop after this many rounds in which the last metric on the last of
            `evals` has not improved. The model keeps those rounds: see `Booster.best_iteration`.
        evals_result: A dict to fill with the scores, as `{name: {metric: [one for each round]}}`.
        verbose_eval: Whether to print the scores, or every how many rounds.
        xgb_model: A model to add the rounds to, which is not changed. A `Booster` also supplies
            the parameters that `params` leaves out.
        checkpoint: A folder in which to save the job as it goes. The same call made again resumes
            from there, and gives the model that an unbroken run would have.
        log: A file to write each round's time and scores to, as JSON Lines.
        intervals: The share of labels, such as 0.9, for `Booster.predict_interval` to hold. A fifth
            of the rows, and at most 10,000, are kept out of training to calibrate that on, so
            `dtrain` cannot be a `QuantileDMatrix`.
    """
    data, start = dataset_of(dtrain, "dtrain"), None
    pairs = inherit(dtrain._default_params, as_pairs(params))
    if xgb_model is not None:
        earlier = xgb_model if isinstance(xgb_model, Booster) else Booster(model_file=xgb_model)
        pairs, start = inherit(earlier._params, pairs), earlier._loaded
    scores = ScoreLog(period=as_count("verbose_eval", verbose_eval or 0))
    job = Job(
        pairs,
        as_count("num_boost_round", num_boost_round),
        scores.record,
        stopping_rule(early_stopping_rounds, maximize),
        checkpoint,
        log,
        intervals,
        _validation_sets(evals or (), data),
        start,
    )
    booster = Booster._of(_native.train(data, job), pairs)
    scores.print_latest()
    if evals_result is not None:
        evals_result.update(scores.history)
    return booster


def _validation_sets(
    evals: Iterable[tuple[DMatrix, str]], training: _native.Dataset
) -> list[tuple[str, _native.Dataset]]:
    sets: dict[str, _native.Dataset] = {}
    for pair in evals:
        match pair:
            case (DMatrix() as matrix, str() as name):
                data = dataset_of(matrix, name)
            case _:
                raise TypeError("evals must be a list of (DMatrix, name) pairs")
        if name in sets:
            raise XGBoostError(f'two of evals are named "{name}"; rename one')
        if data.is_binned and data is not training:
            raise XGBoostError(
                f'the validation set "{name}" is a QuantileDMatrix with bins of its own; '
                "make it with ref=dtrain, or as a DMatrix"
            )
        sets[name] = data
    return list(sets.items())
