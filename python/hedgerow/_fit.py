"""Runs the native training loop for one `Booster`, in this process or on a worker."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from . import _native
from ._booster import Booster
from ._booster.session import validation_data
from ._dmatrix import DMatrix, training_data
from ._hooks import Hooks, ModelInputs, UserCode
from ._membership import as_member
from ._scores import EvalsResult, ScoreLog
from ._train_args import TrainArgs


def fit(
    booster: Booster,
    dtrain: DMatrix,
    evals: Sequence[tuple[DMatrix, str]],
    args: TrainArgs,
    code: UserCode,
    print_period: int,
    show: Callable[..., None] = print,
    link: _native.Link | None = None,
) -> tuple[Booster, EvalsResult]:
    """Adds rounds to `booster`, which supplies the parameters. A worker gives its `link`."""

    def train(booster: Booster, args: TrainArgs) -> _native.Model:
        params, start = booster._starting_point(dtrain, fits_intercept=code.objective is None)
        data = training_data(dtrain, start)
        schema = (start or data).schema
        sets = [(name, validation_data(matrix, name, data, schema)) for matrix, name in evals]
        return _native.train(data, replace(args, params=params, start=start, validation=sets))

    if not code:
        scores = ScoreLog(0 if link and link.rank else print_period, show)
        booster._take(train(booster, replace(args, record_scores=scores.record)))
        scores.print_latest()
        return booster, scores.history

    callbacks = code.container(
        print_period, args.early_stopping, lambda line: show(line, end="", flush=True)
    )
    with as_member(link):
        booster = callbacks.before_training(booster)
    hooks = Hooks(code, callbacks, booster, [ModelInputs(booster, dtrain, evals)], link)
    with hooks.added_to(args) as hooked:
        model = train(booster, hooked)
    hooks.model._take(model)
    return hooks.model, callbacks.history
