"""Data to train on or to score."""

from collections.abc import Sequence
from typing import Any

from . import _features, _native, _targets
from ._native import XGBoostError
from ._params import as_count, as_threads
from ._rows import Rows

_DEFAULT_MAX_BIN = 256


class DMatrix:
    """A float32 copy of some features, with their labels.

    It is binned when first trained on, and later jobs with the same `max_bin` reuse the bins.

    Args:
        data: A 2-D NumPy array, a pandas frame or a SciPy sparse matrix. A frame's text and
            categorical columns are categorical features. What a sparse matrix does not store is
            missing, not zero.
        label: A number or a class name for each row, or several numbers.
        weight: How much each row counts, or with `group` or `qid`, each query.
        base_margin: The margins from which the rows start, in place of the model's intercept.
        missing: A value that marks a missing number, besides NaN.
        feature_names: A name for each column, by default a frame's own. A model finds named
            columns by name.
        feature_types: For each column, "c" if it holds category codes (whole numbers from 0),
            and otherwise "q", "float", "int" or "i".
        nthread: The most threads to build it with. By default, one for every core.
        group: For ranking, the number of rows in each query, in the order of the rows.
        qid: In place of `group`, each row's query, as a number or as text. A query's rows must be
            next to each other.
        label_lower_bound: For `survival:aft`, the earliest that each row's event can have
            happened, or 0 if that is unknown.
        label_upper_bound: The latest, or infinity if it has yet to happen.
        feature_weights: How likely column sampling is to draw each feature.
        enable_categorical: Whether to accept a frame's text and categorical columns.
    """

    # What training on it takes where the parameters are silent.
    _default_params: Sequence[tuple[str, str]] = ()

    def __init__(
        self,
        data: Any,
        label: Any = None,
        weight: Any = None,
        base_margin: Any = None,
        missing: float | None = None,
        *,
        feature_names: Sequence[str] | None = None,
        feature_types: Sequence[str] | None = None,
        nthread: int | None = None,
        group: Any = None,
        qid: Any = None,
        label_lower_bound: Any = None,
        label_upper_bound: Any = None,
        feature_weights: Any = None,
        enable_categorical: bool = True,
    ) -> None:
        rows = _features.read_features(data, missing)
        if not enable_categorical:
            _features.refuse_categories(rows)
        if feature_names is not None:
            _features.declare_names(rows, feature_names)
        if feature_types is not None:
            _features.declare_types(rows, feature_types)
        if label is not None:
            rows.labels, rows.classes = _targets.read_labels(label)
        if weight is not None:
            rows.weights = _targets.read_column(weight, "weight")
        if base_margin is not None:
            rows.base_margin = _targets.read_base_margin(base_margin, rows.shape[0])
        if group is not None and qid is not None:
            raise XGBoostError("give either group or qid, not both")
        if group is not None:
            rows.group_sizes = _targets.read_group_sizes(group)
        if qid is not None:
            rows.query_ids = _targets.read_query_ids(qid)
        if label_lower_bound is not None or label_upper_bound is not None:
            rows.time_bounds = _targets.read_time_bounds(label_lower_bound, label_upper_bound)
        if feature_weights is not None:
            rows.feature_weights = _targets.read_column(feature_weights, "feature_weights")
        self._dataset = self._keep(rows, as_threads(nthread))

    def num_row(self) -> int:
        """The number of rows."""
        return self._dataset.n_rows

    def num_col(self) -> int:
        """The number of features."""
        return self._dataset.n_features

    @property
    def feature_names(self) -> list[str] | None:
        """The features' names, if they have any."""
        return self._dataset.feature_names

    def __repr__(self) -> str:
        return f"<hedgerow.{type(self).__name__}: {self.num_row()} rows, {self.num_col()} columns>"

    @staticmethod
    def _of(dataset: _native.Dataset) -> "DMatrix":
        matrix = DMatrix.__new__(DMatrix)
        matrix._dataset = dataset
        return matrix

    def _keep(self, rows: Rows, n_threads: int) -> _native.Dataset:
        return _native.Dataset(rows, None, n_threads)


class QuantileDMatrix(DMatrix):
    """Training data that is binned at once, and keeps only the bins.

    Float32 arrays and CSR matrices are read where they lie, so this takes the least memory. The
    arguments are those of `DMatrix`, and:

    Args:
        max_bin: The most bins that a feature gets, by default 256. Training cannot change it.
        ref: The training data, if this is for validation. Such a matrix keeps its values, as a
            `DMatrix` does, so that its scores are exact.
    """

    def __init__(
        self,
        data: Any,
        label: Any = None,
        weight: Any = None,
        base_margin: Any = None,
        missing: float | None = None,
        *,
        feature_names: Sequence[str] | None = None,
        feature_types: Sequence[str] | None = None,
        nthread: int | None = None,
        max_bin: int | None = None,
        ref: DMatrix | None = None,
        group: Any = None,
        qid: Any = None,
        label_lower_bound: Any = None,
        label_upper_bound: Any = None,
        feature_weights: Any = None,
        enable_categorical: bool = True,
    ) -> None:
        self._max_bin: int = _DEFAULT_MAX_BIN if max_bin is None else as_count("max_bin", max_bin)
        self._has_ref = ref is not None
        if ref is not None:
            dataset_of(ref, "ref")
        if isinstance(ref, QuantileDMatrix):
            if max_bin not in (None, ref._max_bin):
                raise XGBoostError(f"max_bin is {max_bin}, but that of ref is {ref._max_bin}")
            self._max_bin = ref._max_bin
        super().__init__(
            data,
            label,
            weight,
            base_margin,
            missing,
            feature_names=feature_names,
            feature_types=feature_types,
            nthread=nthread,
            group=group,
            qid=qid,
            label_lower_bound=label_lower_bound,
            label_upper_bound=label_upper_bound,
            feature_weights=feature_weights,
            enable_categorical=enable_categorical,
        )

    def _keep(self, rows: Rows, n_threads: int) -> _native.Dataset:
        return _native.Dataset(rows, None if self._has_ref else self._max_bin, n_threads)


def dataset_of(matrix: DMatrix, what: str) -> _native.Dataset:
    """The native data of an argument that has to be a `DMatrix`."""
    if not isinstance(matrix, DMatrix):
        raise TypeError(f"{what} is a {type(matrix).__name__}; expected a DMatrix")
    return matrix._dataset
