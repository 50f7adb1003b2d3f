"""Data to train on or to score."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _features, _files, _native, _pandas, _targets
from ._native import XGBoostError
from ._params import as_threads
from ._rows import Categories, Notes, Rows

_BOUNDS = ("label_lower_bound", "label_upper_bound")
_FLOAT_FIELDS = ("label", "weight", "base_margin", "feature_weights", *_BOUNDS)
_UINT_FIELDS = ("group", "group_ptr")


class DMatrix:
    """A float32 copy of some features, with their labels.

    It is binned when first trained on, and later jobs with the same `max_bin` reuse the bins.

    Args:
        data: A 2-D NumPy array; a pandas, Polars or PyArrow table; a SciPy sparse matrix; a dict of
            one row's values or of columns; or a file's path. Text and categorical columns are
            categorical features. What a sparse matrix does not store is missing, not zero.
        label: A number or a class name for each row, or several numbers.
        weight: How much each row counts, or with `group` or `qid`, each query.
        base_margin: The margins from which the rows start, in place of the model's intercept.
        missing: A value that marks a missing number, besides NaN.
        silent: Unused, since nothing is printed.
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

    _dataset: _native.Dataset
    # What training on it takes where the parameters are silent.
    _default_params: Sequence[tuple[str, str]] = ()
    _types: list[str] | None = None
    # One end of the survival times, until the other is set too.
    _lone_bound: tuple[str, NDArray[np.float32]] | None = None

    def __init__(
        self,
        data: Any,
        label: Any = None,
        weight: Any = None,
        base_margin: Any = None,
        missing: float | None = None,
        *,
        silent: bool = False,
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
        if (label_lower_bound is None) != (label_upper_bound is None):
            raise XGBoostError("give both label_lower_bound and label_upper_bound, or neither")
        info = {
            "label": label,
            "weight": weight,
            "base_margin": base_margin,
            "group": group,
            "qid": qid,
            "label_lower_bound": label_lower_bound,
            "label_upper_bound": label_upper_bound,
            "feature_names": feature_names,
            "feature_types": feature_types,
            "feature_weights": feature_weights,
        }
        self._fill(data, missing, info, enable_categorical, as_threads(nthread))

    def set_info(
        self,
        *,
        label: Any = None,
        weight: Any = None,
        base_margin: Any = None,
        group: Any = None,
        qid: Any = None,
        label_lower_bound: Any = None,
        label_upper_bound: Any = None,
        feature_names: Sequence[str] | None = None,
        feature_types: Sequence[str] | None = None,
        feature_weights: Any = None,
    ) -> None:
        """Replaces whatever is given, which is as for `DMatrix`. The features are not copied."""
        info = {name: value for name, value in locals().items() if name != "self"}
        self._amend(info)

    def set_label(self, label: Any) -> None:
        """Replaces the labels."""
        self.set_info(label=label)

    def set_weight(self, weight: Any) -> None:
        """Replaces the weights, of the rows or of the queries."""
        self.set_info(weight=weight)

    def set_base_margin(self, margin: Any) -> None:
        """Replaces the margins from which the rows start."""
        self.set_info(base_margin=margin)

    def set_group(self, group: Any) -> None:
        """Replaces the number of rows in each query."""
        self.set_info(group=group)

    def set_float_info(self, field: str, data: Any) -> None:
        """Replaces one of the things that `get_float_info` gives."""
        self._amend({_known(field, _FLOAT_FIELDS): data})

    set_float_info_npy2d = set_float_info

    def set_uint_info(self, field: str, data: Any) -> None:
        """Replaces the queries: by their sizes as "group", or by their starts as "group_ptr"."""
        self.set_group(data if _known(field, _UINT_FIELDS) == "group" else np.diff(data))

    def get_label(self) -> NDArray[np.float32]:
        """The labels, rows by labels if there are several. A class is given by its number."""
        labels = self._dataset.labels()
        return labels if labels.shape[1] > 1 else labels.reshape(-1)

    def get_weight(self) -> NDArray[np.float32]:
        """The weight of each row, or with queries of each query; or nothing, if all count alike."""
        weights, starts = self._dataset.weights(), self.get_uint_info("group_ptr")
        return weights[starts[:-1]] if len(weights) and len(starts) else weights

    def get_base_margin(self) -> NDArray[np.float32]:
        """The margins from which the rows start, rows by outputs if there are several."""
        margins = self._dataset.base_margin()
        return margins.reshape(self.num_row(), -1) if len(margins) > self.num_row() else margins

    def get_group(self) -> NDArray[np.uint32]:
        """The number of rows in each query."""
        return self._dataset.group_sizes().astype(np.uint32)

    def get_float_info(self, field: str) -> NDArray[np.float32]:
        """The argument of this name as one flat array, which is empty if it was not given."""
        if _known(field, _FLOAT_FIELDS) in _BOUNDS:
            if self._lone_bound and self._lone_bound[0] == field:
                return self._lone_bound[1].copy()
            return self._dataset.time_bounds()[:, _BOUNDS.index(field)].copy()
        if field == "feature_weights":
            return self._dataset.feature_weights()
        values: NDArray[np.float32] = getattr(self, f"get_{field}")()
        return values.reshape(-1)

    def get_uint_info(self, field: str) -> NDArray[np.uint32]:
        """For "group_ptr", each query's first row and then the number of rows."""
        sizes = self.get_group()
        if _known(field, _UINT_FIELDS) == "group" or not len(sizes):
            return sizes
        return np.concatenate([[0], np.cumsum(sizes)]).astype(np.uint32)

    def get_data(self) -> Any:
        """The features as a SciPy CSR matrix. Binned ones have the lowest value of their bin."""
        from scipy.sparse import csr_matrix

        rows, columns, values = self._dataset.cells()
        return csr_matrix((values, (rows, columns)), (self.num_row(), self.num_col()))

    def num_row(self) -> int:
        """The number of rows."""
        return self._dataset.n_rows

    def num_col(self) -> int:
        """The number of features."""
        return self._dataset.n_features

    def num_nonmissing(self) -> int:
        """The number of cells that have a value."""
        return self._dataset.n_present()

    def slice(self, rindex: Any, allow_groups: bool = False) -> "DMatrix":
        """A copy of the rows at these positions. It has no queries, as `allow_groups` confirms."""
        if len(self.get_group()) and not allow_groups:
            raise XGBoostError("a slice has no queries; pass allow_groups=True, and set them again")
        rows = np.asarray(rindex).reshape(-1)
        if len(rows) and (rows.dtype.kind not in "iu" or rows.min() < 0):
            raise XGBoostError("rindex must hold the positions of rows, from 0")
        part = DMatrix._of(self._dataset.select(rows.astype(np.uintp)))
        part._types, part._default_params = self._types, self._default_params
        return part

    @property
    def feature_names(self) -> list[str] | None:
        """The features' names, if they have any."""
        return self._dataset.feature_names

    @feature_names.setter
    def feature_names(self, names: Sequence[str] | None) -> None:
        if names is None:
            self._dataset = self._dataset.without_names()
        self.set_info(feature_names=names)

    @property
    def feature_types(self) -> list[str] | None:
        """The features' types, if they are known. A feature that is "c" stays so."""
        return _features.shown_types(self._types, self.num_col(), self._dataset.categories)

    @feature_types.setter
    def feature_types(self, types: Sequence[str] | None) -> None:
        self.set_info(feature_types=types)
        self._types = None if types is None else self._types

    def __repr__(self) -> str:
        return f"<hedgerow.{type(self).__name__}: {self.num_row()} rows, {self.num_col()} columns>"

    @staticmethod
    def _of(dataset: _native.Dataset) -> "DMatrix":
        matrix = DMatrix.__new__(DMatrix)
        matrix._dataset = dataset
        return matrix

    def _fill(
        self,
        data: Any,
        missing: float | None,
        info: dict[str, Any],
        enable_categorical: bool,
        n_threads: int,
    ) -> None:
        if isinstance(data, str | os.PathLike):
            self._dataset = _files.read_file(data, missing, n_threads)
            return self._amend(info)
        rows = _features.read_features(data, missing)
        if not enable_categorical:
            _features.refuse_categories(rows)
        if _pandas.is_pandas(data):
            self._types = _pandas.feature_types(_pandas.as_frame(data))
        self._types = _note(rows, info, rows.shape, rows.categories) or self._types
        self._dataset = self._keep(rows, n_threads)

    def _keep(self, rows: Rows, n_threads: int) -> _native.Dataset:
        return _native.Dataset(rows, None, n_threads)

    def _amend(self, info: dict[str, Any]) -> None:
        given, lone_bound = [name for name in _BOUNDS if info.get(name) is not None], None
        if len(given) == 1:
            (other,) = set(_BOUNDS) - set(given)
            if len(other_end := self.get_float_info(other)):
                info = info | {other: other_end}
            else:
                lone_bound = given[0], _targets.read_column(info.pop(given[0]), given[0]).copy()
        notes, shape = Notes(), (self.num_row(), self.num_col())
        types = _note(notes, info, shape, self._dataset.categories)
        self._dataset, self._types = self._dataset.amended(notes), types or self._types
        self._lone_bound = lone_bound if given else self._lone_bound


def _note(
    notes: Notes, info: dict[str, Any], shape: tuple[int, int], categories: Categories
) -> list[str] | None:
    """Adds the arguments of `DMatrix` in `info` to the `notes`. Gives any feature types."""
    given = {name: value for name, value in info.items() if value is not None}
    if "group" in given and "qid" in given:
        raise XGBoostError("give either group or qid, not both")
    if "feature_names" in given:
        notes.feature_names = _features.as_names(given["feature_names"])
    if "label" in given:
        notes.labels, notes.classes = _targets.read_labels(given["label"])
    if "weight" in given:
        notes.weights = _targets.read_column(given["weight"], "weight")
    if "base_margin" in given:
        notes.base_margin = _targets.read_base_margin(given["base_margin"], shape[0])
    if "group" in given:
        notes.group_sizes = _targets.read_group_sizes(given["group"])
    if "qid" in given:
        notes.query_ids = _targets.read_query_ids(given["qid"])
    if _BOUNDS[0] in given:
        lower, upper = (_targets.read_column(given[name], name) for name in _BOUNDS)
        notes.time_bounds = lower, upper
    if "feature_weights" in given:
        notes.feature_weights = _targets.read_column(given["feature_weights"], "feature_weights")
    if "feature_types" not in given:
        return None
    types = _features.as_types(given["feature_types"], shape[1], categories)
    declared = (idx for idx, kind in enumerate(types) if kind == _features.CATEGORICAL)
    notes.categories |= {idx: None for idx in declared if idx not in categories}
    return types


def _known(field: str, fields: Sequence[str]) -> str:
    if field not in fields:
        raise XGBoostError(f"field is {field!r}; expected one of {', '.join(fields)}")
    return field


def dataset_of(matrix: DMatrix, what: str) -> _native.Dataset:
    """The native data of an argument that has to be a `DMatrix`."""
    if not isinstance(matrix, DMatrix):
        raise TypeError(f"{what} is a {type(matrix).__name__}; expected a DMatrix")
    return matrix._dataset
