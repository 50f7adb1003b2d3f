"""Repeated k-fold cross-validation."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._booster import Booster
from ._dmatrix import DMatrix, training_data
from ._params import Pairs, Params, Path, as_count, inherit, with_defaults, with_positions
from ._scores import EvalsResult, ScoreLog
from ._train_args import TrainArgs, stopping_rule


class CrossValidation:
    """What `cross_validate` produced.

    Attributes:
        scores: For each metric, each fold's score on its own held-out rows.
        mean: For each metric, the mean of those scores.
        std: Their standard deviation, with the number of folds as its divisor.
        history: The folds' mean scores after each round, as `{"train" or "test": {metric: [...]}}`.
        boosters: Each fold's model, repeat by repeat. Early stopping cuts all at the best round.
        held_out: The positions of the rows that each of those was not trained on.
    """

    def __init__(self, result: _native.CrossValidated, params: Pairs, history: EvalsResult) -> None:
        self._result, self._params = result, params
        folds, scores = result.folds(), result.scores()
        self.scores: dict[str, list[float]] = {metric: each for metric, each, _, _ in scores}
        self.mean: dict[str, float] = {metric: mean for metric, _, mean, _ in scores}
        self.std: dict[str, float] = {metric: std for metric, _, _, std in scores}
        self.history = history
        self.boosters: list[Booster] = [Booster._of(model, params) for model, _ in folds]
        self.held_out: list[NDArray[np.intp]] = [rows for _, rows in folds]

    def ensemble(self) -> Booster:
        """One model whose margins are the mean of those of `boosters`."""
        return Booster._of(self._result.ensemble(), self._params)

    def out_of_fold(
        self, predict_type: Literal["value", "margin", "class", "probability"] = "value"
    ) -> NDArray[np.float32]:
        """For each row, the prediction of the model that was not trained on it.

        With repeats, it is that of those models' mean margin.
        """
        values = self._result.out_of_fold(predict_type)
        return values.reshape(-1) if values.shape[1] == 1 else values

    def __repr__(self) -> str:
        cells = (f", {name} {mean:.5f} ± {self.std[name]:.5f}" for name, mean in self.mean.items())
        return f"<hedgerow.CrossValidation: {len(self.boosters)} folds{''.join(cells)}>"


def cross_validate(
    params: Params,
    dtrain: DMatrix,
    num_boost_round: int = 10,
    nfold: int = 5,
    *,
    repeats: int = 1,
    maximize: bool | None = None,
    early_stopping_rounds: int | None = None,
    verbose_eval: bool | int | None = None,
    checkpoint: Path | None = None,
    log: Path | None = None,
    intervals: float | None = None,
) -> CrossValidation:
    """Trains a model on all but each fold of the rows, and scores it on that fold.

    The parameter `seed` chooses the folds. Each gets its share of each class, or of survival data's
    events, and groups stay whole. The arguments that are not listed are those of `train`.

    Args:
        dtrain: The rows, which cannot be a `QuantileDMatrix`.
        nfold: The number of folds.
        repeats: How many times to split the rows, each time differently.
        early_stopping_rounds: Stop after this many rounds in which the folds' mean of the last
            metric has not improved.
        intervals: As for `train`, but the ensemble gets them, from the out-of-fold predictions.
    """
    data, pairs = training_data(dtrain, None), with_positions(params, dtrain.feature_names)
    pairs = with_defaults(inherit(dtrain._default_params, pairs))
    scores = ScoreLog(period=as_count("verbose_eval", verbose_eval or 0))
    n_rounds = as_count("num_boost_round", num_boost_round)
    rule = stopping_rule(early_stopping_rounds, maximize)
    args = TrainArgs(pairs, n_rounds, rule, checkpoint, log, intervals, record_scores=scores.record)
    n_folds, n_repeats = as_count("nfold", nfold), as_count("repeats", repeats)
    result = _native.cross_validate(data, args, n_folds, n_repeats)
    scores.print_latest()
    return CrossValidation(result, pairs, scores.history)
