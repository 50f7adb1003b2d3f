"""`XGBModel`, the base of every estimator, and `XGBRegressor`."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date, time, timedelta
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import RegressorMixin, is_classifier, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_array, validate_data

from .. import _pandas
from .._booster import Booster, Metric, ModelSource, Objective
from .._dmatrix import DMatrix
from .._features import ReadFor
from .._native import StagedMargins, XGBoostError
from .._outputs import Output, with_left_out
from .._params import Path
from .._quantile import QuantileDMatrix
from .._report import Report
from .._scores import EvalsResult
from .._warnings import warn
from ._attributes import get_entry, keep_classes, set_entry
from ._functions import as_objective, split_metrics
from ._holdout import hold_out
from ._settings import Settings

if TYPE_CHECKING:
    from typing import Self

Rounds = tuple[int, int] | None
_KIND = "_estimator_type"


class XGBModel(Settings):
    """The base of the estimators. A parameter that is None keeps hedgerow's default.

    `hedgerow plugins` and docs/parameters.md describe the parameters of training, any of which may
    be given as a further keyword. These are the estimator's own:

    Args:
        n_estimators: The number of rounds, by default 100.
        objective: Its name, or a function of the labels and the margins that returns the gradients
            and the hessians.
        eval_metric: Names, or functions of the labels and the predictions, to score `eval_set` by.
        early_stopping_rounds: Stop after so many rounds with no better score on the last of
            `eval_set`. Predictions then use the rounds up to the best.
        validation_fraction: The share of the rows to keep out of training and use as `eval_set`.
            Each class gives its share, and queries stay whole.
        intervals: The share of labels, such as 0.9, for `predict_interval` or `predict_set` to
            hold. As in `hedgerow.train`, some rows are kept out of training to calibrate on.
        maximize: Whether early stopping takes higher to be better. By default the metric's name
            says, as for `hedgerow.callback.EarlyStopping`.
        callbacks: What to call around each round; see `hedgerow.callback`.
        importance_type: The measure of `feature_importances_`, by default "gain".
        missing, enable_categorical, feature_types, feature_weights: As for `DMatrix`.
    """

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        base_margin: Any = None,
        eval_set: Sequence[tuple[Any, Any]] | None = None,
        verbose: bool | int | None = True,
        xgb_model: "Booster | ModelSource | XGBModel | None" = None,
        sample_weight_eval_set: Sequence[Any] | None = None,
        base_margin_eval_set: Sequence[Any] | None = None,
        feature_weights: Any = None,
    ) -> "Self":
        """Trains a model.

        Args:
            X: The features: an array, a sparse matrix or a frame, which may hold text.
            y: The labels.
            sample_weight: How much each row counts.
            base_margin: The margins from which the rows start.
            eval_set: Pairs of features and labels to score after each round.
            verbose: Whether to print those scores, or every how many rounds.
            xgb_model: A model to add the rounds to.
            sample_weight_eval_set: The weights of each of `eval_set`.
            base_margin_eval_set: The same for margins.
            feature_weights: In place of the parameter of that name.
        """
        own = {"weight": sample_weight, "base_margin": base_margin}
        others = {"weight": sample_weight_eval_set, "base_margin": base_margin_eval_set}
        tables = by_set((X, y, own), eval_set, others)
        return self._fit(tables, verbose, xgb_model, feature_weights)

    def predict(
        self,
        X: Any,
        output_margin: bool = False,
        validate_features: bool = True,
        base_margin: Any = None,
        iteration_range: Rounds = None,
    ) -> Any:
        """A prediction for each row. The arguments are those of `Booster.inplace_predict`."""
        output: Output = "margin" if output_margin else "value"
        values = self._predict(X, output, validate_features, base_margin, iteration_range)
        # scikit-learn asks this of a regressor with several outputs.
        return values.astype(np.float64) if values.ndim > 1 and is_regressor(self) else values

    def staged_predict(self, X: Any, base_margin: Any = None) -> Iterator[Any]:
        """What `predict` would give after each round, up to the last that it uses."""
        return self._stages(X, "value", base_margin)

    def predict_interval(self, X: Any, base_margin: Any = None) -> NDArray[np.float32]:
        """As `Booster.predict_interval`: each row's prediction, and its interval's two ends."""
        return self.get_booster().predict_interval(self._matrix(X, base_margin=base_margin))

    def calibrate_intervals(
        self,
        X: Any,
        y: Any,
        coverage: float = 0.9,
        *,
        sample_weight: Any = None,
        base_margin: Any = None,
    ) -> "Self":
        """As `Booster.calibrate_intervals`, on rows that `fit` has not seen."""
        data = self._matrix(X, **self._targets(y), weight=sample_weight, base_margin=base_margin)
        self.get_booster().calibrate_intervals(data, coverage)
        return self

    def report(self, X: Any = None, y: Any = None, *, title: str | None = None) -> Report:
        """As `Booster.report`. `X` and `y` are best rows that the model was not trained on."""
        booster, history = self.get_booster(), getattr(self, "evals_result_", None)
        data = None if X is None else self._matrix(X, **({} if y is None else self._targets(y)))
        return booster.report(data, evals_result=history, title=title)

    def apply(self, X: Any, iteration_range: Rounds = None) -> Any:
        """For each row and tree, the number of the node that the row ends at."""
        return self._predict(X, "leaf", True, None, iteration_range)

    def explain(self, X: Any, base_margin: Any = None) -> Any:
        """As `Booster.explain`, of the rounds that `predict` uses."""
        booster, rows = self.get_booster(), self._checked(X, is_new=False)
        return booster.explain(
            rows, missing=self.missing, base_margin=base_margin, iteration_range=self._rounds(None)
        )

    def to_shap(self) -> dict[str, Any]:
        """As `Booster.to_shap`."""
        return self.get_booster().to_shap()

    def get_booster(self) -> Booster:
        """The fitted model."""
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(
                f"this {type(self).__name__} has no model; "
                "you need to call fit or load_model beforehand"
            )
        return self._Booster

    def evals_result(self) -> EvalsResult:
        """The scores of `eval_set`, as `{"validation_0": {metric: [one for each round]}}`."""
        if not getattr(self, "evals_result_", None):
            raise XGBoostError("No evaluation result, since fit was not given an eval_set")
        return self.evals_result_

    def save_model(self, fname: Path) -> None:
        """As `Booster.save_model`. The file has the classes, but not the parameters."""
        booster = self.get_booster().copy()
        set_entry(booster, _KIND, self.__sklearn_tags__().estimator_type)
        booster.save_model(fname)

    def load_model(self, fname: ModelSource) -> None:
        """Takes the model in a file or in bytes, as if it had been fitted."""
        booster = Booster({"n_jobs": self.n_jobs}, model_file=fname)
        own_kind = self.__sklearn_tags__().estimator_type
        kind = get_entry(booster, _KIND) or own_kind
        if own_kind and kind != own_kind:
            raise TypeError(
                "Loading an estimator with different type: "
                f"the model is a {kind}'s, and this is a {own_kind}"
            )
        self._adopt(as_booster(booster))

    @property
    def best_iteration(self) -> int:
        """The round, counted from 0, that early stopping found best."""
        return self.get_booster().best_iteration

    @property
    def best_score(self) -> float:
        """The validation score of `best_iteration`."""
        return self.get_booster().best_score

    @property
    def feature_importances_(self) -> NDArray[np.float32]:
        """Each feature's share of the importance. For a linear model, of the coefficients' sum."""
        booster = self.get_booster()
        if booster._model.coefficients is None:
            scores = booster.get_score(importance_type=self.importance_type or "gain")
            names = booster.feature_names or [f"f{idx}" for idx in range(booster.num_features())]
            values = np.array([scores.get(name, 0.0) for name in names], np.float32)
        elif self.importance_type not in (None, "weight"):
            raise XGBoostError("gblinear only has `weight` defined for feature importance")
        else:
            values = self.coef_.T.astype(np.float32)
        return values / values.sum() if values.sum() else values

    @property
    def coef_(self) -> NDArray[np.float64]:
        """A linear model's coefficients: outputs by features, if there are several outputs."""
        model = self.get_booster()._model
        if (weights := model.coefficients) is None:
            raise AttributeError(f"Coefficients are not defined for Booster type {model.booster}")
        kept = model.schema.feature_columns or range(model.schema.n_columns)
        coefficients = np.zeros((len(weights), len(kept)))
        coefficients[:, model.listed_features] = np.array(weights)[:, :-1]
        return with_left_out(coefficients[0 if len(weights) == 1 else ...], model.schema, 0)

    @property
    def intercept_(self) -> NDArray[np.floating]:
        """For each output, a linear model's margin where every feature is 0; else `base_score`."""
        model = self.get_booster()._model
        if model.coefficients is None:
            return np.array(model.base_score, np.float32)
        biases = [own[-1] for own in model.coefficients]
        intercept = np.add(model.intercept, biases, dtype=np.float32)
        # The model counts a feature from its origin, and the difference needs 64 bits.
        for column, origin in model.schema.origins.items():
            intercept = intercept - origin * np.atleast_2d(self.coef_)[:, column]
        return intercept

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_Booster" not in state or "n_features_in_" in state:
            return super().__setstate__(state)  # type: ignore[no-any-return]
        # XGBoost's pickles may lack some parameters, and never have what `fit` learns here.
        self.__dict__.update(vars(Settings()) | state)
        self.__dict__.pop("n_classes_", None)
        self._adopt(as_booster(state["_Booster"]))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_Booster")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.target_tags.required = True
        return tags

    def _fit(
        self,
        tables: list["Table"],
        verbose: bool | int | None,
        start: "Booster | ModelSource | XGBModel | None",
        feature_weights: Any,
    ) -> "Self":
        (X, y, more), *others = tables
        features, more = self._checked_for_fit(X, y, more)
        params, obj, metric = self._params_and_functions()
        start = None if start is None else as_booster(start)
        params |= self._learn_labels(y, start)
        shared: dict[str, Any] = {
            "missing": self.missing,
            "nthread": self.n_jobs,
            "feature_types": self.feature_types,
            "enable_categorical": self.enable_categorical,
        }
        weights = self.feature_weights if feature_weights is None else feature_weights
        own = {"feature_weights": weights, **self._targets(y), **more, **shared}
        like = None if start is None else start._schema
        fraction = self.validation_fraction
        if fraction is not None and others:
            fraction = None
            warn("validation_fraction is unused, since eval_set is given")
        is_whole = fraction is None and self.intervals is None
        if start is None and is_whole and _needs_only_bins(params):
            dtrain: DMatrix = QuantileDMatrix(ReadFor(features, None), max_bin=self.max_bin, **own)
        else:
            dtrain = DMatrix(ReadFor(features, like), **own)

        def matrix(table: Table) -> DMatrix:
            if table[0] is X and table[1] is y and all(table[2][k] is v for k, v in more.items()):
                return dtrain
            rows = ReadFor(self._checked(table[0], is_new=False), like or dtrain._dataset.schema)
            return DMatrix(rows, **self._targets(table[1]), **table[2], **shared)

        sets = [matrix(table) for table in others]
        if fraction is not None:
            seed = params.get("random_state") or params.get("seed") or 0
            dtrain, held_out = hold_out(dtrain, fraction, int(seed), is_classifier(self))
            sets, verbose = [held_out], False
        # Looked up now, since MLflow's autologging replaces it there.
        from . import train

        history: EvalsResult = {}
        self._Booster = train(
            params,
            dtrain,
            self.get_num_boosting_rounds(),
            [(data, f"validation_{idx}") for idx, data in enumerate(sets)],
            obj,
            evals_result=history,
            verbose_eval=verbose,
            xgb_model=start,
            custom_metric=metric,
            intervals=self.intervals,
            **self._stopping_arguments(),
        )
        self.evals_result_ = history
        return self

    def _params_and_functions(self) -> tuple[dict[str, Any], Objective | None, Metric | None]:
        """The parameters for `train`, and its `obj` and `custom_metric`."""
        params = self.get_xgb_params()
        obj = as_objective(params.pop("objective")) if callable(self.objective) else None
        params["eval_metric"], metric = split_metrics(self.eval_metric)
        return params, obj, metric

    def _checked_for_fit(self, X: Any, y: Any, more: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        """The features to train on, and the further arguments of their `DMatrix`."""
        features = self._checked(X, is_new=True)
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        if more["weight"] is not None and not np.any(np.asarray(more["weight"])):
            raise ValueError("every sample weight is zero")
        return features, more

    def _learn_labels(self, y: Any, start: Booster | None) -> dict[str, Any]:
        """Records what it needs of the training labels, and gives the parameters that follow."""
        return {}

    def _targets(self, y: Any) -> dict[str, Any]:
        """The arguments of `DMatrix` that stand for some labels."""
        return {"label": check_array(y, ensure_2d=False, input_name="y")}

    def _adopt(self, booster: Booster) -> None:
        self._Booster, self.n_features_in_ = booster, booster.num_features()
        if booster.feature_names:
            self.feature_names_in_ = np.array(booster.feature_names, object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_

    def _checked(self, X: Any, is_new: bool) -> Any:
        """`X`, held to scikit-learn's rules. Frames and text stay as they are."""
        if not is_new and (isinstance(X, Mapping) or self._is_as_fitted(X)):
            return X
        if hasattr(X, "to_frame"):
            X = X.to_frame()
        elif isinstance(X, np.matrix):
            X = np.asarray(X)
        elif _pandas.is_pandas(X) and _has_mixed_names(X):
            X = X.set_axis(_pandas.column_names(X), axis="columns")
        if not is_new and self.__sklearn_is_fitted__() and self._has_offsets_beside_features(X):
            return X
        is_whole = hasattr(X, "columns") or _holds_text_or_times(X)
        rules: dict[str, Any] = {
            "accept_sparse": True,
            "ensure_all_finite": False,
        }
        rules["ensure_min_samples"] = 1 if is_new else 0
        return validate_data(self, X, reset=is_new, skip_check_array=is_whole, **rules)

    def _is_as_fitted(self, X: Any) -> bool:
        """Whether `X` plainly passes scikit-learn's checks, which are slower than scoring."""
        names = getattr(self, "feature_names_in_", None)
        if type(X) is np.ndarray:
            has_rows = X.dtype.kind == "f" and X.ndim == 2 and len(X) > 0
            return has_rows and names is None and X.shape[1] == getattr(self, "n_features_in_", 0)
        if names is None or not _pandas.is_pandas(X) or X.ndim != 2:
            return False
        return bool(_pandas.column_names(X) == names.tolist())

    def _has_offsets_beside_features(self, X: Any) -> bool:
        """Whether a frame passes scikit-learn's checks but for the model's own offset columns."""
        offsets = self.get_booster()._model.schema.offset_columns
        names = getattr(X, "column_names" if hasattr(X, "num_columns") else "columns", ())
        others = [name for name in names if name not in offsets]
        return bool(offsets) and others == list(getattr(self, "feature_names_in_", [None]))

    def _rounds(self, asked: Rounds) -> tuple[int, int]:
        booster = self.get_booster()
        if asked and asked[1]:
            return asked
        stops_early = booster.attr("best_iteration") and booster._model.booster != "gblinear"
        return asked[0] if asked else 0, booster.best_iteration + 1 if stops_early else 0

    def _matrix(self, X: Any, **more: Any) -> DMatrix:
        """Rows that are read as the fitted model's were."""
        rows = ReadFor(self._checked(X, is_new=False), self.get_booster()._schema)
        return DMatrix(rows, missing=self.missing, feature_types=self.feature_types, **more)

    def _stages(self, X: Any, output: Output, base_margin: Any) -> Iterator[Any]:
        """An output after each round. Each walks only that round's trees."""
        booster = self.get_booster()
        if not booster._model.has_separate_rounds:
            raise XGBoostError(f"a {booster._model.booster} model does not keep its earlier rounds")
        data = self._matrix(X, base_margin=base_margin)._read_for(booster._schema)
        margins = StagedMargins(booster._model, data)
        ends = range(1, 1 + (self._rounds(None)[1] or booster.num_boosted_rounds()))
        stages = (margins.predict(end, output, booster._n_threads) for end in ends)
        return (values[:, 0] if values.shape[1] == 1 else values for values in stages)

    def _predict(
        self, X: Any, output: Output, validate_features: bool, base_margin: Any, rounds: Rounds
    ) -> Any:
        booster = self.get_booster()
        X = self._checked(X, is_new=False) if validate_features else X
        rows = booster._rows(X, self.missing, validate_features, base_margin)
        return booster._predict(rows, output, self._rounds(rounds), strict_shape=False)


class XGBRegressor(RegressorMixin, XGBModel):
    """Predicts a number, or several. The parameters are those of `XGBModel`."""

    def __init__(self, objective: Any = "reg:squarederror", **kwargs: Any) -> None:
        super().__init__(objective=objective, **kwargs)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


Table = tuple[Any, Any, dict[str, Any]]
"""Features, labels, and further arguments of `DMatrix`."""


def by_set(
    training: Table,
    eval_set: Sequence[tuple[Any, Any]] | None,
    lists: dict[str, Sequence[Any] | None],
) -> list[Table]:
    """The training table, and then each of `eval_set` with its item of each of `lists`."""
    pairs = list(eval_set or ())
    for name, items in lists.items():
        if items is not None and len(items) != len(pairs):
            raise XGBoostError(
                f"the {name} list's length does not equal `eval_set`'s length: "
                f"{len(items)} and {len(pairs)}"
            )

    def own(idx: int) -> dict[str, Any]:
        return {name: None if items is None else items[idx] for name, items in lists.items()}

    return [training, *((X, y, own(idx)) for idx, (X, y) in enumerate(pairs))]


def as_booster(model: Booster | ModelSource | XGBModel) -> Booster:
    """A copy of a model, as an estimator keeps it."""
    booster = Booster(model_file=model.get_booster() if isinstance(model, XGBModel) else model)
    set_entry(booster, _KIND, None)
    keep_classes(booster, get_entry(booster, "classes"))
    return booster


def _has_mixed_names(frame: Any) -> bool:
    """Whether only some of the column names are strings, which scikit-learn refuses."""
    return len({type(name) is str for name in frame.columns}) > 1


def _holds_text_or_times(X: Any) -> bool:
    cells = np.array(X, object) if isinstance(X, list | tuple) else X
    if not isinstance(cells, np.ndarray) or cells.ndim != 2 or cells.dtype.kind not in "OUTmM":
        return False
    kinds = (str, date, time, timedelta, np.datetime64, np.timedelta64)
    return any(isinstance(cell, kinds) for cell in cells.flat)


def _needs_only_bins(params: dict[str, Any]) -> bool:
    is_hist = params["tree_method"] in (None, "auto", "hist") and "updater" not in params
    return is_hist and params["booster"] != "gblinear"
