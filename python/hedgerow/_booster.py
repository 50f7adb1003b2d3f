"""A trained model."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native, _outputs
from ._dmatrix import DMatrix, dataset_of
from ._features import read_features
from ._native import XGBoostError
from ._params import Pairs, Params, Path, as_count, as_pairs, threads_of
from ._report import Report
from ._rows import Rows
from ._targets import read_base_margin
from ._warnings import warn

ModelSource: TypeAlias = Path | bytes | bytearray | memoryview


class Booster:
    """A model, from `train` or from a file. Many threads may predict with it at once.

    Args:
        params: `nthread` sets the threads that predict. The others are defaults for a job that
            continues this model.
        cache: Unused, since training keeps the margins that it needs by itself.
        model_file: What to pass to `load_model`.
    """

    def __init__(
        self,
        params: Params | None = None,
        cache: Sequence[DMatrix] | None = None,
        model_file: ModelSource | None = None,
    ) -> None:
        self._params = as_pairs(params)
        self._n_threads = threads_of(self._params)
        self._loaded: _native.Model | None = None
        if cache:
            warn("cache is unused, since training keeps the margins that it needs by itself")
        if model_file is not None:
            self.load_model(model_file)

    def predict(
        self,
        data: DMatrix,
        output_margin: bool = False,
        pred_leaf: bool = False,
        pred_contribs: bool = False,
        approx_contribs: bool = False,
        pred_interactions: bool = False,
        *,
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
                with a square in place of each list.
            iteration_range: The first round to use and the one to stop before, where 0 is the end.
                After early stopping, `(0, best_iteration + 1)` gives the best model.
            strict_shape: Whether to keep the axis of outputs even if there is one. Leaves are then
                rows by rounds by outputs by `num_parallel_tree`.
        """
        output = _outputs.choose(
            output_margin, pred_leaf, pred_contribs, approx_contribs, pred_interactions
        )
        values = self._predict(dataset_of(data, "data"), output, iteration_range, strict_shape)
        return _outputs.on_diagonals(values) if pred_interactions and approx_contribs else values

    def inplace_predict(
        self,
        data: Any,
        iteration_range: tuple[int, int] = (0, 0),
        predict_type: Literal["value", "margin"] = "value",
        missing: float | None = np.nan,
        *,
        base_margin: Any = None,
        strict_shape: bool = False,
    ) -> NDArray[np.float32]:
        """As `predict`, for whatever a `DMatrix` can be made from.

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
        rows = read_features(data, missing)
        if base_margin is not None:
            rows.base_margin = read_base_margin(base_margin, rows.shape[0])
        return self._predict(rows, predict_type, iteration_range, strict_shape)

    def predict_interval(self, data: Any) -> NDArray[np.float32]:
        """Rows by 3: the prediction, and the lower and upper end of its interval.

        With several labels it is rows by labels by 3. The model needs `train(intervals=...)` or
        `calibrate_intervals`. `data` is a `DMatrix`, or whatever one can be made from.
        """
        values = self._predict_whole(data, "interval")
        n_rows, n_columns = values.shape
        return values if n_columns == 3 else values.reshape(n_rows, n_columns // 3, 3)

    def predict_survival(self, data: Any, times: Iterable[float]) -> NDArray[np.float32]:
        """Rows by `times`: the chance that a survival model gives each row of outlasting each."""
        return self._predict_whole(data, "survival", times)

    def predict_median_time(self, data: Any) -> NDArray[np.float32]:
        """When each row's survival curve falls to one half, or infinity if it never does."""
        return self._predict_whole(data, "median_time").reshape(-1)

    def calibrate_intervals(self, data: DMatrix, coverage: float = 0.9) -> None:
        """Gives the model intervals that hold this share of the labels, going by held-out rows.

        Neither training nor early stopping may have seen those rows.
        """
        self._loaded = self._model.calibrated(dataset_of(data, "data"), coverage, self._n_threads)

    def evaluate(
        self, data: DMatrix, metrics: str | Iterable[str] = (), *, times: Iterable[float] = ()
    ) -> dict[str, float]:
        """Some metrics on labelled rows.

        Args:
            data: The rows to score.
            metrics: Their names. By default, the objective's own and those that suit the model:
                an error rate, the C-index and integrated Brier score, or its intervals' coverage.
            times: The times over which the Brier score is integrated.
        """
        names = [metrics] if isinstance(metrics, str) else list(metrics)
        rows = dataset_of(data, "data")
        return dict(self._model.evaluate(rows, names, list(times), self._n_threads))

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
        rows = None if data is None else dataset_of(data, "data")
        return Report(_native.report(self._model, rows, curves, title, self._n_threads))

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

    def save_model(self, fname: Path) -> None:
        """Saves the model in the format of the extension. A failure leaves an old file as it was.

        `.json` and `.ubj` are XGBoost's, `.bin` and `.bs64` its old binary, and `.onnx` is ONNX.
        Any other, by convention `.hedgerow`, is hedgerow's own, which can hold every model.
        """
        self._model.save(fname)

    def save_raw(self, raw_format: str = "ubj") -> bytearray:
        """The model as bytes: XGBoost's "ubj", "json" or "deprecated" binary, or "hedgerow"."""
        return bytearray(self._model.to_bytes_as(raw_format))

    def load_model(self, fname: ModelSource) -> None:
        """Replaces the model with that in a file or in bytes, whose format their content tells."""
        if isinstance(fname, bytes | bytearray | memoryview):
            self._loaded = _native.Model.from_bytes(bytes(fname))
        else:
            self._loaded = _native.Model.load(fname)

    def num_boosted_rounds(self) -> int:
        """The number of rounds trained, including any after the best."""
        return self._model.n_rounds

    def num_features(self) -> int:
        """The number of features that it was trained on."""
        return self._model.n_features

    @property
    def feature_names(self) -> list[str] | None:
        """The names of the features, if they had any."""
        return self._model.feature_names

    @property
    def class_names(self) -> list[str] | None:
        """If the labels were text, the class that each of 0, 1, 2 and so on stands for."""
        return self._model.classes

    @property
    def best_iteration(self) -> int:
        """The round, counted from 0, that early stopping found best."""
        return int(self._noted_by_early_stopping("best_iteration"))

    @property
    def best_score(self) -> float:
        """The validation score of `best_iteration`."""
        return float(self._noted_by_early_stopping("best_score"))

    def __getitem__(self, rounds: int | slice) -> "Booster":
        """A model of one round, or of `booster[start:stop:step]`, with the same intercept.

        Rounds count from 0, and a `stop` of 0 is the end. The slice has no `best_iteration`.
        """
        n_rounds = self._model.n_rounds
        if isinstance(rounds, slice):
            start = as_count("the start of a slice", rounds.start or 0)
            stop = as_count("the end of a slice", rounds.stop or n_rounds)
            step = as_count("the step of a slice", 1 if rounds.step is None else rounds.step)
        else:
            start = as_count("the round", rounds)
            stop, step = start + 1, 1
        if stop > n_rounds:
            raise IndexError(f"asked for round {stop - 1}, but the model has {n_rounds}")
        return Booster._of(self._model.slice(start, stop, step), self._params)

    def __iter__(self) -> Iterator["Booster"]:
        """A model of each round."""
        return (self[round_idx] for round_idx in range(self._model.n_rounds))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_loaded": self._loaded and self._loaded.to_bytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        raw = state["_loaded"]
        vars(self).update(state, _loaded=raw and _native.Model.from_bytes(raw))

    @staticmethod
    def _of(model: _native.Model, params: Pairs) -> "Booster":
        booster = Booster(params)
        booster._loaded = model
        return booster

    @property
    def _model(self) -> _native.Model:
        if self._loaded is None:
            raise XGBoostError("this Booster has no model; call load_model, or get one from train")
        return self._loaded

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
        self, data: Any, output: str, times: Iterable[float] = ()
    ) -> NDArray[np.float32]:
        """An output that only all the rounds together can give."""
        rows = data._dataset if isinstance(data, DMatrix) else read_features(data, None)
        model = self._model
        return model.predict(rows, output, (0, model.n_rounds), list(times), self._n_threads)

    def _noted_by_early_stopping(self, name: str) -> str:
        if self._loaded is None or name not in self._loaded.attributes:
            raise AttributeError(f"{name} exists only after training with early_stopping_rounds")
        return self._loaded.attributes[name]
