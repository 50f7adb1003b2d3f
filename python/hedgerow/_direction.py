"""Whether higher or lower is better, for a metric in Python whose user has not said."""

from functools import cache

from . import _native
from ._warnings import warn

# Usual names that no built-in metric has, and on which the ending `_score` is silent or wrong.
_IS_MAXIMIZED = {
    "average_precision": True,
    "matthews_corrcoef": True,
    "roc_auc": True,
    "brier_score": False,
    "integrated_brier_score": False,
}
_XGBOOST_MAXIMIZED_PREFIXES = ("auc", "pre", "map", "ndcg")


def is_maximized(metric: str) -> bool:
    """Goes by the exact name. A name that says nothing is minimized, as in XGBoost."""
    return bool(_direction_of(metric))


def warn_if_xgboost_differs(metric: str) -> None:
    """Warns about an unknown name that XGBoost maximizes because of how it starts."""
    if _direction_of(metric) is None and metric.startswith(_XGBOOST_MAXIMIZED_PREFIXES):
        warn(
            f'early stopping takes lower "{metric}" to be better, and XGBoost would take higher; '
            "pass maximize=True or maximize=False to say which"
        )


@cache
def _direction_of(metric: str) -> bool | None:
    name = metric.lower()
    if (known := _IS_MAXIMIZED.get(name, _native.is_maximized(name))) is not None:
        return known
    if name.endswith(("_error", "_loss", "_deviance")):
        return False
    return True if name.endswith("_score") else None
