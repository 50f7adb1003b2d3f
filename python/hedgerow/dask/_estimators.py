"""The scikit-learn estimators, on Dask arrays and frames."""

from collections.abc import Callable
from functools import partial
from typing import Any

import dask
import numpy as np
from distributed import Client, get_client

from .._booster import Booster
from .._native import XGBoostError
from .._warnings import warn
from ..sklearn import (
    XGBClassifier,
    XGBModel,
    XGBRanker,
    XGBRegressor,
    XGBRFClassifier,
    XGBRFRegressor,
)
from ..sklearn._model import Rounds, Table, as_booster
from ._data import DaskDMatrix, align, is_frame
from ._prediction import map_parts
from ._training import train


class OnDask(XGBModel):
    """Fits on the cluster, and predicts lazily. Data that is not Dask's is predicted at once."""

    _client: Client | None = None

    @property
    def client(self) -> Client:
        """The cluster's client, by default the current one. It is not pickled."""
        return self._client or get_client()

    @client.setter
    def client(self, client: Client | None) -> None:
        self._client = client

    def predict(
        self,
        X: Any,
        output_margin: bool = False,
        validate_features: bool = True,
        base_margin: Any = None,
        iteration_range: Rounds = None,
    ) -> Any:
        """As for one process, but a Dask collection for a Dask collection."""
        options = {"output_margin": output_margin, "validate_features": validate_features}
        return self._lazily(
            super().predict, X, base_margin, iteration_range=iteration_range, **options
        )

    def apply(self, X: Any, iteration_range: Rounds = None) -> Any:
        """As for one process, but a Dask collection for a Dask collection."""
        return self._lazily(super().apply, X, None, iteration_range=iteration_range)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_client"}

    def _lazily(self, method: Callable[..., Any], X: Any, base_margin: Any, **options: Any) -> Any:
        collections = {"data": X, "base_margin": base_margin}
        score = partial(_score, getattr(method, "__func__", method), options)
        if not hasattr(X, "npartitions"):
            return score(self, {name: own for name, own in collections.items() if own is not None})
        return map_parts(self, align(collections), score, is_frame(X))

    def _fit(self, tables: list[Table], verbose: Any, start: Any, feature_weights: Any) -> Any:
        for name in ("class_weight", "intervals", "validation_fraction"):
            if getattr(self, name, None) is not None:
                raise XGBoostError(
                    f"{name} needs all the rows in one process; leave it out on Dask"
                )
        params, obj, metric = self._params_and_functions()
        coll_cfg = params.pop("coll_cfg", None)
        if params.pop("allow_group_split", False):
            warn("allow_group_split is unused, since queries are always kept whole")
        start = None if start is None else as_booster(start)
        params |= self._learn_dask_labels(tables[0][1], start)

        def matrix(table: Table, **more: Any) -> DaskDMatrix:
            X, y, own = table
            spread = DaskDMatrix(
                self.client,
                X.drop(columns="qid") if "qid" in own and "qid" in getattr(X, "columns", ()) else X,
                y,
                missing=self.missing,
                feature_types=self.feature_types,
                enable_categorical=self.enable_categorical,
                **(more | own),
            )
            return self._labelled(spread)

        weights = self.feature_weights if feature_weights is None else feature_weights
        result = train(
            self.client,
            params,
            matrix(tables[0], feature_weights=weights),
            self.get_num_boosting_rounds(),
            evals=[(matrix(table), f"validation_{idx}") for idx, table in enumerate(tables[1:])],
            xgb_model=start,
            verbose_eval=verbose,
            obj=obj,
            custom_metric=metric,
            coll_cfg=coll_cfg,
            **self._stopping_arguments(),
        )
        XGBModel._adopt(self, result["booster"])
        self.evals_result_ = result["history"]
        return self

    def _learn_dask_labels(self, y: Any, start: Booster | None) -> dict[str, Any]:
        return {}

    def _labelled(self, matrix: DaskDMatrix) -> DaskDMatrix:
        return matrix


class ClassifiesOnDask(OnDask, XGBClassifier):
    def predict_proba(
        self,
        X: Any,
        validate_features: bool = True,
        base_margin: Any = None,
        iteration_range: Rounds = None,
    ) -> Any:
        """As for one process, but a Dask collection for a Dask collection."""
        options = {"validate_features": validate_features, "iteration_range": iteration_range}
        return self._lazily(super().predict_proba, X, base_margin, **options)

    def _learn_dask_labels(self, y: Any, start: Booster | None) -> dict[str, Any]:
        each = [
            dask.delayed(np.unique)(block) for block in np.ravel(np.array(y.to_delayed(), object))
        ]
        classes = np.unique(np.concatenate(self.client.compute(each, sync=True)))
        return self._learn_classes(classes, start)

    def _labelled(self, matrix: DaskDMatrix) -> DaskDMatrix:
        matrix._read_labels = self._label_reader()
        return matrix

    def _fit(self, *arguments: Any) -> Any:
        super()._fit(*arguments)
        self._share_classes()
        return self


class DaskXGBRegressor(OnDask, XGBRegressor):
    """`XGBRegressor` on Dask."""


class DaskXGBClassifier(ClassifiesOnDask):
    """`XGBClassifier` on Dask."""


class DaskXGBRanker(OnDask, XGBRanker):
    """`XGBRanker` on Dask. It takes `qid`, and not `group`."""


class DaskXGBRFRegressor(OnDask, XGBRFRegressor):
    """`XGBRFRegressor` on Dask."""


class DaskXGBRFClassifier(ClassifiesOnDask, XGBRFClassifier):
    """`XGBRFClassifier` on Dask."""


def _score(function: Callable[..., Any], options: dict[str, Any], model: Any, part: Any) -> Any:
    """scikit-learn refuses no rows, so a partition that has none takes the shape of one row's."""
    more = {name: values for name, values in part.items() if name != "data"}
    if part["data"].shape[0]:
        return function(model, part["data"], **more, **options)
    names = getattr(model, "feature_names_in_", [f"f{idx}" for idx in range(model.n_features_in_)])
    return function(model, dict.fromkeys(names, np.nan), **options)[:0]
