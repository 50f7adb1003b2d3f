"""A `Booster`'s predictions and metrics."""

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from .. import _native, _outputs
from .._dmatrix import DMatrix, dataset_of
from .._features import read_features
from .._native import XGBoostError
from .._params import as_count
from .._rows import Rows
from .._targets import read_base_margin
from .state import State


class Predicting(State):
    def predict(
        self,
        data: DMatrix,
        output_margin: bool = False,
        pred_leaf: bool = False,
        pred_contribs: bool = False,
        approx_contribs: bool = False,
        pred_interactions: bool = False,
        *,
        validate_features: bool = True,
        training: bool = False,
        iteration_range: tuple[int, int] = (0, 0),
        strict_shape: bool = False,
    ) -> NDArray[np.float32]:
        """The predictions for a `DMatrix`: one for each row, or rows by outputs if there are more.

        Named columns are matched by name and categories by their text. A category that training
        did not see is scored as missing, with a warning.

        Args:
            data: The rows to score. `inplace_predict` takes arrays and frames.
            output_margin: Whether to give margins, which have not been through the link function.
            pred_leaf: Whether to give, for each tree, the number of the node that the row ends at.
            pred_contribs: Whether to give each feature's SHAP value and then the bias, which add
                up to the margin: rows by features + 1, or rows by outputs by features + 1.
            approx_contribs: With `pred_contribs`, whether to credit each split on the row's own
                path instead. With `pred_interactions`, those credits fill the diagonal.
            pred_interactions: Whether to give SHAP interaction values: as `pred_contribs`, but
                with a square in place of each list. It overrides `pred_contribs`.
            validate_features: Whether to match columns by name, and not by position. A model that
                has names then refuses a matrix that has none.
            training: Whether to give the margins at which the next round's gradients are taken,
                which under dropout leave some trees out.
            iteration_range: The first round to use and the one to stop before, where 0 is the end.
                After early stopping, `(0, best_iteration + 1)` gives the best model.
            strict_shape: Whether to keep the axis of outputs even if there is one. Leaves are then
                rows by rounds by outputs by `num_parallel_tree`.
        """
        output = _outputs.choose(
            output_margin, pred_leaf, pred_contribs, approx_contribs, pred_interactions
        )
        rows = dataset_of(data, "data", self._schema if validate_features else None)
        is_by_name = validate_features or data.feature_names == self.feature_names
        if output in ("value", "margin") and is_by_name and not iteration_range[0]:
            cached = self._from_cached_margins(
                data, iteration_range[1], output == "margin", training
            )
            if cached is not None:
                return cached if strict_shape or cached.shape[1] > 1 else cached.reshape(-1)
        rows = rows if validate_features else data._by_position()._read_for(self._schema)
        values = self._predict(rows, output, iteration_range, strict_shape)
        return _outputs.on_diagonals(values) if pred_interactions and approx_contribs else values

    def inplace_predict(
        self,
        data: Any,
        iteration_range: tuple[int, int] = (0, 0),
        predict_type: Literal["value", "margin"] = "value",
        missing: float | None = np.nan,
        *,
        validate_features: bool = True,
        base_margin: Any = None,
        strict_shape: bool = False,
    ) -> NDArray[np.float32]:
        """As `predict`, for an array, a table, a sparse matrix, or a dict of one row.

        Float32 arrays and CSR matrices are read where they lie. `missing` and `base_margin` are
        as for `DMatrix`.
        """
        if predict_type not in ("value", "margin"):
            raise XGBoostError(f'predict_type is {predict_type!r}; expected "value" or "margin"')
        # One row takes less time to score than to read in the general way.
        if type(data) is np.ndarray and missing is np.nan and base_margin is None and self._loaded:
            is_margin = predict_type == "margin"
            values = self._loaded.predict_row(data, is_margin, iteration_range, strict_shape)
            if values is not None:
                return values
        rows = self._rows(data, missing, validate_features, base_margin)
        return self._predict(rows, predict_type, iteration_range, strict_shape)

    def predict_interval(self, data: Any, *, base_margin: Any = None) -> NDArray[np.float32]:
        """Rows by 3: the prediction, and the lower and upper end of its interval.

        With several labels it is rows by labels by 3. The model needs `train(intervals=...)` or
        `calibrate_intervals`. `data` is a `DMatrix`, or whatever one can be made from.
        """
        values = self._predict_whole(data, base_margin, "interval")
        n_rows, n_columns = values.shape
        return values if n_columns == 3 else values.reshape(n_rows, n_columns // 3, 3)

    def predict_set(self, data: Any, *, base_margin: Any = None) -> NDArray[np.bool_]:
        """Rows by classes: whether each class is in the row's conformal set, which is never empty.

        The classifier needs `train(intervals=...)` or `calibrate_intervals`.
        """
        return self._predict_whole(data, base_margin, "class_set").astype(np.bool_)

    def predict_survival(
        self, data: Any, times: Iterable[float], *, base_margin: Any = None
    ) -> NDArray[np.float32]:
        """Rows by `times`: the chance that a survival model gives each row of outlasting each."""
        return self._predict_whole(data, base_margin, "survival", times)

    def predict_median_time(self, data: Any, *, base_margin: Any = None) -> NDArray[np.float32]:
        """When each row's survival curve falls to one half, or infinity if it never does."""
        return self._predict_whole(data, base_margin, "median_time").reshape(-1)

    def calibrate_intervals(self, data: DMatrix, coverage: float = 0.9) -> None:
        """Gives the model intervals that hold this share of the labels, going by held-out rows.

        A classifier gets sets of classes. Training and early stopping must not have seen the rows.
        """
        self._end_session()
        rows = dataset_of(data, "data", self._schema)
        self._loaded = self._model_with_attributes().calibrated(rows, coverage, self._n_threads)

    def evaluate(
        self, data: DMatrix, metrics: str | Iterable[str] = (), *, times: Iterable[float] = ()
    ) -> dict[str, float]:
        """Some metrics on labelled rows, at the best round if early stopping found one.

        Args:
            data: The rows to score.
            metrics: Their names. By default, the objective's own and those that suit the model:
                an error rate, the C-index and integrated Brier score, or its intervals' coverage.
            times: The times over which the Brier score is integrated.
        """
        names = [metrics] if isinstance(metrics, str) else list(metrics)
        rows, model = dataset_of(data, "data", self._schema), self._model_with_attributes()
        return dict(model.evaluate(rows, names, list(times), False, self._n_threads))

    def _rows(
        self,
        data: Any,
        missing: float | None,
        validate_features: bool = True,
        base_margin: Any = None,
    ) -> Rows:
        """Features that the native module reads for this model as it predicts."""
        rows = read_features(data, missing, by_columns=self._model.has_categories)
        if rows.feature_names and not validate_features:
            rows.feature_names = self.feature_names
        if base_margin is not None:
            rows.base_margin = read_base_margin(base_margin, rows.shape[0])
        return rows

    def _rows_or_dataset(
        self, data: Any, missing: float | None = None, base_margin: Any = None
    ) -> _native.Dataset | Rows:
        if not isinstance(data, DMatrix):
            return self._rows(data, missing, base_margin=base_margin)
        if base_margin is not None:
            raise XGBoostError("a DMatrix has its own base_margin; give it to the DMatrix")
        return data._read_for(self._schema)

    def _from_cached_margins(
        self, matrix: DMatrix, end: int, is_margin: bool, training: bool
    ) -> NDArray[np.float32] | None:
        """The predictions of the rounds before `end`, walking only trees new to `matrix`.

        That suits a model in training, and a loop over the lengths of a finished one.
        """
        end, n_rounds = as_count("the end of iteration_range", end), self.num_boosted_rounds()
        if self._session is not None and end in (0, n_rounds):
            return self._session.predict(matrix, is_margin, training)
        if not 0 < end <= n_rounds or not (model := self._model).has_separate_rounds:
            return None
        data, staged = matrix._read_for(self._schema), self._staged.get(matrix)
        if staged is None or staged.model is not model or staged.data is not data:
            staged = self._staged[matrix] = _native.StagedMargins(model, data)
        return staged.predict(end, "margin" if is_margin else "value", self._n_threads)

    def _predict(
        self,
        data: _native.Dataset | Rows,
        output: _outputs.Output,
        iteration_range: tuple[int, int],
        strict_shape: bool,
    ) -> NDArray[np.float32]:
        model = self._model
        first, end = iteration_range
        rounds = (
            as_count("the start of iteration_range", first),
            as_count("the end of iteration_range", end) or model.n_rounds,
        )
        values = model.predict(data, output, rounds, [], self._n_threads)
        return _outputs.shaped(values, output, model, rounds[1] - rounds[0], strict_shape)

    def _predict_whole(
        self, data: Any, base_margin: Any, output: str, times: Iterable[float] = ()
    ) -> NDArray[np.float32]:
        """An output that only the rounds that it was fitted to can give."""
        rows = self._rows_or_dataset(data, base_margin=base_margin)
        return self._model_with_attributes().predict(
            rows, output, None, list(times), self._n_threads
        )
