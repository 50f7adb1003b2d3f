"""The callbacks that the arguments of `train` and `cv` stand for."""

from collections.abc import Iterable

from ._booster import Metric, Objective
from .callback import CallbackContainer, EarlyStopping, EvaluationMonitor, TrainingCallback


def watchers(
    callbacks: Iterable[TrainingCallback] | None,
    period: int,
    stopping: tuple[int, bool | None] | None,
    obj: Objective | None,
    metric: Metric | None,
    show_stdv: bool = False,
) -> CallbackContainer:
    """A metric in Python sees margins if the objective is in Python too, and else predictions."""
    every = list(callbacks or ())
    if period:
        every.append(EvaluationMonitor(period=period, show_stdv=show_stdv))
    if stopping:
        every.append(EarlyStopping(stopping[0], maximize=stopping[1]))
    return CallbackContainer(every, metric, output_margin=obj is not None)
