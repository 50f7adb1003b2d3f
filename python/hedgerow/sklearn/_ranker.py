"""The ranker."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from .._booster import Booster, ModelSource
from .._dmatrix import DMatrix
from .._features import ReadFor
from .._warnings import warn
from ._functions import split_metrics
from ._model import Table, XGBModel, by_set

if TYPE_CHECKING:
    from typing import Self


class XGBRanker(XGBModel):
    """Orders the rows of each query. The parameters are those of `XGBModel`.

    A frame's column named "qid" says which query each row is of, and is not a feature. That is how
    queries pass through scikit-learn's splitters.
    """

    def __init__(self, objective: Any = "rank:ndcg", **kwargs: Any) -> None:
        super().__init__(objective=objective, **kwargs)

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        group: Any = None,
        qid: Any = None,
        base_margin: Any = None,
        eval_set: Sequence[tuple[Any, Any]] | None = None,
        eval_group: Sequence[Any] | None = None,
        eval_qid: Sequence[Any] | None = None,
        verbose: bool | int | None = True,
        xgb_model: Booster | ModelSource | XGBModel | None = None,
        sample_weight_eval_set: Sequence[Any] | None = None,
        base_margin_eval_set: Sequence[Any] | None = None,
        feature_weights: Any = None,
    ) -> "Self":
        """As `XGBModel.fit`, with `group` or `qid` as for `DMatrix`, and weights by query."""
        own = {"weight": sample_weight, "base_margin": base_margin, "group": group, "qid": qid}
        others = {
            "weight": sample_weight_eval_set,
            "base_margin": base_margin_eval_set,
            "group": eval_group,
            "qid": eval_qid,
        }
        tables = [_with_queries(table) for table in by_set((X, y, own), eval_set, others)]
        return self._fit(tables, verbose, xgb_model, feature_weights)

    def score(self, X: Any, y: Any) -> float:
        """The last of `eval_metric`, or the objective's own, over the queries in X's "qid"."""
        booster = self.get_booster()
        end = self._rounds(None)[1]
        booster, queries = booster[:end] if end else booster, _with_queries((X, y, {}))[2]
        rows = ReadFor(self._checked(X, is_new=False), booster._schema)
        data = DMatrix(rows, y, missing=self.missing, feature_types=self.feature_types, **queries)
        own, custom = booster.reset()._scores(
            [(data, "")], split_metrics(self.eval_metric)[1], False
        )
        return (own + custom)[-1][2]

    def _checked(self, X: Any, is_new: bool) -> Any:
        if "qid" in getattr(X, "columns", ()):
            X = X[[name for name in X.columns if name != "qid"]]
        return super()._checked(X, is_new)


def _with_queries(table: Table) -> Table:
    X, y, more = table
    if more.get("group") is not None or more.get("qid") is not None:
        return table
    if "qid" in getattr(X, "columns", ()):
        return X, y, more | {"qid": X["qid"]}
    warn('all rows are ranked as one query; give group or qid, or a column named "qid"')
    return table
