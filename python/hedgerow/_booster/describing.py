"""A `Booster`'s importances, dumps, explanations and report."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .. import _native
from .._dmatrix import DMatrix, dataset_of
from .._explanation import explanation
from .._native import XGBoostError
from .._params import Path
from .._report import Report
from . import nodes
from .predicting import Predicting
from .shap_model import as_shap_model


class Describing(Predicting):
    def explain(
        self,
        data: Any,
        *,
        missing: float | None = None,
        base_margin: Any = None,
        iteration_range: tuple[int, int] = (0, 0),
    ) -> Any:
        """Each feature's SHAP value for each row, with the features' names and values.

        It is a `shap.Explanation`, which that package's plots take, or if shap is not installed a
        `hedgerow.Explanation` with the same fields. `data` is a `DMatrix`, or as for one.
        An offset, from `base_margin` or the model's offset column, is part of `base_values`.
        After early stopping, it explains the rounds up to the best.
        """
        rows, (first, end) = self._rows_or_dataset(data, missing, base_margin), iteration_range
        rounds = first, end or self._model_with_attributes().end_round
        contributions = self._predict(rows, "contributions", rounds, strict_shape=True)
        return explanation(self._model, contributions, self._model.features(rows))

    def to_shap(self) -> dict[str, Any]:
        """The trees as `shap.TreeExplainer` takes them, up to the best round, for any of its modes.

        Its features must all be plain numbers, in the order of training. `explain` takes any model.
        """
        model = self._model_with_attributes()
        if model.coefficients is not None or not model.schema.is_plain:
            raise XGBoostError(
                "shap takes only trees of plain numbers, with NaN alone for a missing one; use "
                "explain, which also takes categories, dates, markers and linear models"
            )
        is_cut = model.has_separate_rounds and model.end_round < model.n_rounds
        return as_shap_model(model.slice(0, model.end_round, 1) if is_cut else model)

    def report(
        self,
        data: DMatrix | None = None,
        *,
        evals_result: Mapping[str, Mapping[str, Sequence[float]]] | None = None,
        title: str | None = None,
    ) -> Report:
        """An HTML page that explains the model.

        Args:
            data: Rows for the SHAP plots and, if they have labels, for the scores and the plots
                that suit the task. Use rows that the model was not trained on.
            evals_result: What `train` filled in, for the learning curves.
            title: The page's title.
        """
        sets = (evals_result or {}).items()
        curves = [(name, key, list(x)) for name, scores in sets for key, x in scores.items()]
        rows = None if data is None else dataset_of(data, "data", self._schema)
        return Report(
            _native.report(self._model_with_attributes(), rows, curves, title, self._n_threads)
        )

    def get_score(
        self, fmap: Path = "", importance_type: str = "weight"
    ) -> dict[str, float | list[float]]:
        """The importance of each feature that some tree splits on, by name.

        Args:
            fmap: A feature map's file, whose names take the place of the model's own.
            importance_type: "weight" for the number of splits, "gain" or "cover" for their mean,
                and "total_gain" or "total_cover" for their sum. A linear model has only "weight":
                each feature's coefficient, or a list of one for each output.
        """
        scores = self._model.importance(importance_type, fmap or None)
        return {name: score[0] if len(score) == 1 else score for name, score in scores}

    def get_fscore(self, fmap: Path = "") -> dict[str, float | list[float]]:
        """The same as `get_score` by "weight"."""
        return self.get_score(fmap)

    def get_dump(
        self, fmap: Path = "", with_stats: bool = False, dump_format: str = "text"
    ) -> list[str]:
        """A description of each tree, for people to read. It cannot be loaded again.

        Args:
            fmap: A feature map's file, which gives the features' names and types.
            with_stats: Whether to show each split's gain and each node's cover.
            dump_format: "text", "json" or "dot", which is for Graphviz.
        """
        return self._model.dump((fmap or None, bool(with_stats), dump_format))

    def dump_model(
        self, fout: Path, fmap: Path = "", with_stats: bool = False, dump_format: str = "text"
    ) -> None:
        """Writes what `get_dump` gives to the file `fout`, as one document."""
        self._model.dump_to(fout, (fmap or None, bool(with_stats), dump_format))

    def trees_to_dataframe(self, fmap: Path = "") -> Any:
        """A pandas frame with a row for each node of each tree. A leaf has its value as "Gain"."""
        return nodes.as_frame(self._model, self._json_trees(fmap))

    def get_split_value_histogram(
        self, feature: str, fmap: Path = "", bins: int | None = None, as_pandas: bool = True
    ) -> Any:
        """How often a numeric feature is split in each range: its upper end, and the count."""
        splits = [node for tree in self._json_trees(fmap) for node in nodes.in_order(tree)]
        values = [node.get("split_condition") for node in splits if node.get("split") == feature]
        if any(isinstance(value, list) for value in values):
            raise XGBoostError(f"{feature} has only categorical splits, which have no values")
        n_distinct = len(set(values))
        counts, ends = np.histogram(
            np.array(values, float), max(min(n_distinct, bins or n_distinct), 1)
        )
        table = np.column_stack([ends[1:], counts])[counts > 0]
        if not as_pandas:
            return table
        import pandas as pd

        return pd.DataFrame(table, columns=["SplitValue", "Count"])

    def _json_trees(self, fmap: Path) -> list[nodes.Node]:
        if self._model.coefficients is not None:
            raise XGBoostError(
                "This method is not defined for Booster type gblinear, which has no trees"
            )
        return [json.loads(text) for text in self.get_dump(fmap, True, "json")]
