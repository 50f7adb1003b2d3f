"""Data to train on or to score."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _features, _files, _native, _pandas, _targets
from ._categories import Categories
from ._features import ReadFor
from ._info import BOUNDS, add_info
from ._native import XGBoostError
from ._params import Path, as_threads
from ._rows import MetaInfo
from ._source import Source, is_plain, snapshot
from ._warnings import warn

_FLOAT_FIELDS = ("label", "weight", "base_margin", "feature_weights", *BOUNDS)
_UINT_FIELDS = ("group", "group_ptr")


class DMatrix:
    """A float32 copy of some features, with their labels.

    It is binned when first trained on, and later jobs with the same `max_bin` reuse the bins.

    Args:
        data: A 2-D NumPy array; a pandas, Polars or PyArrow table; a SciPy sparse matrix; a dict of
            one row's values or of columns; a file's path; or a `DataIter`, which is kept as
            `ExtMemQuantileDMatrix` keeps it. Text, dates and booleans are read as
            in a file. What a sparse matrix does not store is missing, not zero.
        label: A number or a class name for each row, or several numbers.
        weight: How much each row counts, or with `group` or `qid`, each query.
        base_margin: The margins from which the rows start, in place of the model's intercept.
        missing: A value that marks a missing number, besides NaN. The model remembers it.
        silent: Unused, since nothing is printed.
        feature_names: A name for each column, by default a frame's own. A model finds named
            columns by name.
        feature_types: For each column, "c" if it holds categories, as text or as codes (whole
            numbers from 0), and otherwise "q", "float", "int" or "i".
        nthread: The most threads to build it with. By default, one for every core.
        group: For ranking, the number of rows in each query, in the order of the rows.
        qid: In place of `group`, each row's query, as a number or as text. A query's rows must be
            next to each other.
        label_lower_bound: For `survival:aft`, the earliest that each row's event can have
            happened, or 0 if that is unknown.
        label_upper_bound: The latest, or infinity if it has yet to happen.
        feature_weights: How likely column sampling is to draw each feature.
        enable_categorical: Whether to accept a frame's text and categorical columns.
        positive_class: Which of the labels' two classes a model gives the probability of.
        data_split_mode: Must be 0.
    """

    _dataset: _native.Dataset
    # Default parameters for training on this matrix.
    _default_params: Sequence[tuple[str, str]] = ()
    _types: list[str] | None = None
    # One end of the survival times, until the other is set too.
    _lone_bound: tuple[str, NDArray[np.float32]] | None = None
    # Too few weights for the rows, until there are queries for them to be of.
    _query_weights: NDArray[np.float32] | None = None
    # Whether its columns are known to be a model's, though they may have no names.
    _is_for_a_model = False
    _positive_class: Any = None
    _max_bin_kept: int | None = None
    _source: Source | None = None
    # The latest reading of the source for a model.
    _reread: _native.Dataset | None = None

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
        positive_class: Any = None,
        data_split_mode: int = 0,
    ) -> None:
        if data_split_mode:
            raise XGBoostError("Only row-wise data split is supported here; see dsplit=col")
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
            "positive_class": positive_class,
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
        positive_class: Any = None,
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
        if self._query_weights is not None:
            return self._query_weights.copy()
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
        if _known(field, _FLOAT_FIELDS) in BOUNDS:
            if self._lone_bound and self._lone_bound[0] == field:
                return self._lone_bound[1].copy()
            return self._dataset.time_bounds()[:, BOUNDS.index(field)].copy()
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

        values: NDArray[np.floating]
        rows, columns, values = self._dataset.cells()
        if (kept := self._dataset.schema.feature_columns) is not None:
            columns = np.array(kept, np.uintp)[columns]
        if origins := self._dataset.schema.origins:
            shifts = np.array([origins.get(idx, 0) for idx in range(self.num_col())], np.float64)
            values = values + shifts[columns]
        return csr_matrix((values, (rows, columns)), (self.num_row(), self.num_col()))

    def get_quantile_cut(self) -> tuple[NDArray[np.uint64], NDArray[np.float32]]:
        """Where each column's edges start, and the edges of all the bins, each first one at -inf.

        A categorical column has its codes. The bins are those last trained on, or the default ones.
        """
        schema = self._dataset.schema
        columns, origins = schema.feature_columns or range(schema.n_columns), schema.origins
        known = {columns[idx]: edges for idx, edges in self._dataset.cuts().items()}
        cuts = [
            np.add(known.get(idx, [-np.inf, np.inf]), origins.get(idx, 0))
            for idx in range(schema.n_columns)
        ]
        starts = np.cumsum([0, *map(len, cuts)], dtype=np.uint64)
        return starts, np.concatenate([[], *cuts]).astype(np.float32)

    def get_categories(self, export_to_arrow: bool = False) -> Categories:
        """Each column's categories. `export_to_arrow` is unused, since they can always be."""
        return Categories(self._dataset.schema)

    def save_binary(self, fname: Path, silent: bool = True) -> None:
        """Saves it in hedgerow's own format, for `DMatrix(fname)`. Not for a `QuantileDMatrix`."""
        training_data(self, None).save(fname)

    def num_row(self) -> int:
        """The number of rows."""
        return self._dataset.n_rows

    def num_col(self) -> int:
        """The number of columns, with any identifiers that were left out."""
        return self._dataset.schema.n_columns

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
        rows = rows.astype(np.uintp)
        part = DMatrix._of(self._dataset.select(rows))
        for name in ("_types", "_default_params", "_positive_class", "_is_for_a_model"):
            setattr(part, name, getattr(self, name))
        part._source = self._source and self._source.select(rows)
        return part

    @property
    def feature_names(self) -> list[str] | None:
        """The features' names, if they have any."""
        return self._dataset.schema.names

    @feature_names.setter
    def feature_names(self, names: Sequence[str] | None) -> None:
        if names is None:
            self._dataset = self._dataset.without_names()
        self.set_info(feature_names=names)

    @property
    def feature_types(self) -> list[str] | None:
        """The features' types, if they are known. A feature that is "c" stays so."""
        return _features.shown_types(self._types, self._dataset.schema)

    @feature_types.setter
    def feature_types(self, types: Sequence[str] | None) -> None:
        self.set_info(feature_types=types)
        self._types = None if types is None else self._types

    def __repr__(self) -> str:
        return f"<hedgerow.{type(self).__name__}: {self.num_row()} rows, {self.num_col()} columns>"

    @staticmethod
    def _of(dataset: _native.Dataset) -> "DMatrix":
        matrix = DMatrix.__new__(DMatrix)
        matrix._dataset, matrix._is_for_a_model = dataset, True
        return matrix

    def _fill(
        self,
        data: Any,
        missing: float | None,
        info: dict[str, Any],
        enable_categorical: bool,
        n_threads: int,
    ) -> None:
        from ._batches import DataIter, read_batches

        self._is_for_a_model = is_for_a_model = isinstance(data, ReadFor)
        data, like = data if is_for_a_model else (data, None)
        if isinstance(data, str | os.PathLike):
            self._dataset = _files.read_file(data, missing, n_threads)
            return self._amend(info)
        if isinstance(data, DataIter):
            refuse_beside_batches(info)
            self._dataset = read_batches(data, like, missing, n_threads, enable_categorical)
            return None
        rows = _features.read_features(data, missing, by_columns=like is not None)
        info = info if is_for_a_model else self._without_query_weights(info, rows.shape[0], False)
        types = add_info(rows, info, rows.shape)
        self._positive_class = info["positive_class"]
        needs_reader = like is None and not is_plain(rows)
        if needs_reader:
            _features.split_columns(rows)
        if is_for_a_model or not needs_reader:
            self._dataset = _native.Dataset(rows, like, self._max_bin_kept, n_threads, warn)
        else:
            self._source = Source(snapshot(data, rows), missing, n_threads)
            self._dataset = self._source.read_without_model(rows, self._max_bin_kept)
        if not enable_categorical:
            _features.refuse_categories(self._dataset.schema)
        if like is None and types:
            _features.as_types(types, rows.shape[1], self._dataset.schema.categorical)
        if like is None and _pandas.is_pandas(data):
            types = types or _pandas.feature_types(_pandas.as_frame(data))
        self._types = types if types and len(types) == self.num_col() else None

    def _by_position(self) -> "DMatrix":
        """The same data, with no names for its columns."""
        unnamed = DMatrix._of(self._dataset.without_names())
        unnamed._source = self._source
        return unnamed

    def _read_for(self, schema: _native.Schema) -> _native.Dataset:
        if self._source is None or self._dataset.schema.reads_as(schema):
            return self._dataset
        reread = self._reread
        if reread is None or not reread.schema.reads_as(schema):
            reread = self._source.read_for(schema, self.feature_names)
            reread = self._reread = reread.with_targets_of(self._dataset)
        return reread

    def _without_query_weights(
        self, info: dict[str, Any], n_rows: int, has_queries: bool
    ) -> dict[str, Any]:
        """Holds back weights that can only be queries', until there are queries."""
        weights = info.get("weight")
        weights = (
            self._query_weights if weights is None else _targets.read_column(weights, "weight")
        )
        has_queries = has_queries or any(info.get(name) is not None for name in ("group", "qid"))
        waits = weights is not None and 0 < len(weights) < n_rows and not has_queries
        self._query_weights = weights.copy() if waits and weights is not None else None
        return info | {"weight": None if waits else weights}

    def _amend(self, info: dict[str, Any]) -> None:
        earlier = self._query_weights
        try:
            self._replace(
                self._without_query_weights(info, self.num_row(), len(self.get_group()) > 0)
            )
        except Exception:
            self._query_weights = earlier
            raise

    def _replace(self, info: dict[str, Any]) -> None:
        given, lone_bound = [name for name in BOUNDS if info.get(name) is not None], None
        if len(given) == 1:
            (other,) = set(BOUNDS) - set(given)
            if len(other_end := self.get_float_info(other)):
                info = info | {other: other_end}
            else:
                lone_bound = given[0], _targets.read_column(info.pop(given[0]), given[0]).copy()
        positive_class = info.get("positive_class")
        positive_class = self._positive_class if positive_class is None else positive_class
        if info.get("label") is not None:
            info = info | {"positive_class": positive_class}
        meta = MetaInfo()
        if types := add_info(meta, info, (self.num_row(), self.num_col())):
            _features.as_types(types, self.num_col(), self._dataset.schema.categorical)
        self._dataset, self._types = self._dataset.amended(meta), types or self._types
        self._positive_class, self._reread = positive_class, None
        self._lone_bound = lone_bound if given else self._lone_bound


def dataset_for(schema: _native.Schema | None, data: Any, **arguments: Any) -> _native.Dataset:
    """The native data for some arguments of `DMatrix`, with a frame read for any `schema`."""
    return DMatrix(ReadFor(data, schema), **arguments)._dataset


def refuse_beside_batches(info: dict[str, Any]) -> None:
    if given := [name for name, value in info.items() if value is not None]:
        raise XGBoostError(f"with a DataIter, {given[0]} should be specified as batch argument")


def _known(field: str, fields: Sequence[str]) -> str:
    if field not in fields:
        raise XGBoostError(f"field is {field!r}; expected one of {', '.join(fields)}")
    return field


def dataset_of(matrix: DMatrix, what: str, schema: _native.Schema | None = None) -> _native.Dataset:
    """The native data of an argument that has to be a `DMatrix`, for a model of any `schema`."""
    if not isinstance(matrix, DMatrix):
        raise TypeError(
            f"{what} is a {type(matrix).__name__}. Expecting data to be a DMatrix object"
        )
    if (weights := matrix._query_weights) is not None:
        raise XGBoostError(
            f"got {len(weights)} weights for {matrix.num_row()} rows that have no queries"
        )
    if schema is None:
        return matrix._dataset
    if schema.has_names and not (matrix._is_for_a_model or matrix._dataset.schema.has_names):
        raise XGBoostError(
            f"feature_names mismatch: in {what}, the data did not contain feature names, but the "
            f"following fields are expected: {', '.join((schema.names or [])[:20])}. "
            "Name its columns, or to go by position pass validate_features=False"
        )
    return matrix._read_for(schema)


def training_data(dtrain: DMatrix, start: _native.Model | None) -> _native.Dataset:
    """The native data for a new model, or for more rounds of `start`."""
    data = dataset_of(dtrain, "dtrain", None if start is None else start.schema)
    if start is None and dtrain._source:
        dtrain._source.report_for_new_model()
    return data
