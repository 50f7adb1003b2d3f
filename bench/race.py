#!/usr/bin/env python3
"""Race hedgerow against its peers on the same data, taking turns, in one process.

    race.py train dense flights       # from the raw table to the model, binning included
    race.py predict dense             # also: row (one row a call), shap

A ratio is the peer's median time over hedgerow's. Test loss is printed beside each time,
since a speed counts only at equal quality. A library that is not installed is left out.
"""

import argparse
import importlib
import importlib.util
import json
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

import numpy as np
from sklearn.metrics import log_loss, root_mean_squared_error

import workloads


class XGBoostLike:
    """XGBoost, and hedgerow through the same calls."""

    def __init__(self, module: str, threads: int, **extra: Any) -> None:
        self.lib, self.threads = importlib.import_module(module), threads
        self.extra = extra | {"nthread": threads}

    def fit(self, x: Any, y: np.ndarray, params: dict[str, Any], rounds: int) -> None:
        data = self.lib.QuantileDMatrix(x, y, enable_categorical=True, nthread=self.threads)
        self.model = self.lib.train(params | self.extra, data, rounds)

    def predict(self, x: Any) -> np.ndarray:
        return self.model.inplace_predict(x)

    def shap(self, x: Any) -> np.ndarray:
        data = self.lib.DMatrix(x, enable_categorical=True)
        return self.model.predict(data, pred_contribs=True)


class Hessboost(XGBoostLike):
    """The strongest Rust peer. It has its own call for a single row."""

    def fit(self, x: Any, y: np.ndarray, params: dict[str, Any], rounds: int) -> None:
        self.model = self.lib.train(params | self.extra, self.lib.DMatrix(x, y), rounds)

    def predict(self, x: Any) -> np.ndarray:
        if isinstance(x, np.ndarray) and len(x) == 1:
            return self.model.predict_row(x[0])
        return self.model.predict(x)

    def shap(self, x: Any) -> np.ndarray:
        return self.model.predict(x, pred_contribs=True)


class LightGBM:
    """LightGBM set to grow trees of the same size under the same penalties."""

    OBJECTIVES: ClassVar = {
        "binary:logistic": "binary",
        "reg:squarederror": "l2",
        "multi:softprob": "multiclass",
    }

    def __init__(self, module: str, threads: int, **extra: Any) -> None:
        self.lib, self.threads, self.extra = importlib.import_module(module), threads, extra

    def fit(self, x: Any, y: np.ndarray, params: dict[str, Any], rounds: int) -> None:
        own = {
            "objective": self.OBJECTIVES[params["objective"]],
            "num_class": params.get("num_class", 1),
            "max_depth": params["max_depth"] or -1,
            "num_leaves": params.get("max_leaves") or 2 ** params["max_depth"],
            "learning_rate": params["eta"],
            "lambda_l2": 1,
            "min_data_in_leaf": 1,
            "min_sum_hessian_in_leaf": 1,
            "num_threads": self.threads,
            "verbose": -1,
        }
        self.model = self.lib.train(own | self.extra, self.lib.Dataset(x, y), rounds)

    def predict(self, x: Any) -> np.ndarray:
        return self.model.predict(x, num_threads=self.threads)

    def shap(self, x: Any) -> np.ndarray:
        return self.model.predict(x, pred_contrib=True, num_threads=self.threads)


class CatBoost:
    """CatBoost's symmetric trees: another model family, shown but never the yardstick."""

    OBJECTIVES: ClassVar = {
        "binary:logistic": "Logloss",
        "reg:squarederror": "RMSE",
        "multi:softprob": "MultiClass",
    }

    def __init__(self, module: str, threads: int) -> None:
        self.lib, self.threads = importlib.import_module(module), threads

    def pool(self, x: Any, y: np.ndarray | None = None) -> Any:
        text = list(x.select_dtypes("category")) if hasattr(x, "select_dtypes") else None
        return self.lib.Pool(x, y, cat_features=text)

    def fit(self, x: Any, y: np.ndarray, params: dict[str, Any], rounds: int) -> None:
        loss = self.OBJECTIVES[params["objective"]]
        self.kind = "RawFormulaVal" if loss == "RMSE" else "Probability"
        own = {"loss_function": loss, "depth": params["max_depth"] or 7, "iterations": rounds}
        own |= {"learning_rate": params["eta"], "thread_count": self.threads}
        self.model = self.lib.CatBoost(own | {"verbose": 0, "allow_writing_files": False})
        self.model.fit(self.pool(x, y))

    def predict(self, x: Any) -> np.ndarray:
        return self.model.predict(x, self.kind, thread_count=self.threads)

    def shap(self, x: Any) -> np.ndarray:
        return self.model.get_feature_importance(self.pool(x), type="ShapValues")


RUNNERS: dict[str, tuple[str, Callable[[str, int], Any]]] = {
    "hedgerow": ("hedgerow", XGBoostLike),
    "xgboost": ("xgboost", XGBoostLike),
    "hessboost": ("hessboost", Hessboost),
    "hessboost-quantized": ("hessboost", partial(Hessboost, use_quantized_grad=True)),
    "lightgbm": ("lightgbm", LightGBM),
    "lightgbm-quantized": (
        "lightgbm",
        partial(LightGBM, use_quantized_grad=True, num_grad_quant_bins=16),
    ),
    "catboost": ("catboost", CatBoost),
}


def race(job: str, name: str, args: argparse.Namespace) -> dict[str, dict[str, float]]:
    work = workloads.load(name, args.seed, args.scale)
    x, y, x_test, y_test = work.split()
    runners = {
        label: make(module, args.threads)
        for label, (module, make) in RUNNERS.items()
        if label in args.libraries and importlib.util.find_spec(module)
    }
    rows = [x_test[i : i + 1] for i in range(500)] if job == "row" else []
    jobs: dict[str, Callable[[Any], Any]] = {
        "train": lambda runner: runner.fit(x, y, work.params, work.rounds),
        "predict": lambda runner: runner.predict(x),
        "row": lambda runner: [runner.predict(row) for row in rows],
        "shap": lambda runner: runner.shap(x[:2000]),
    }
    if job != "train":
        for runner in runners.values():
            jobs["train"](runner)
    times: dict[str, list[float]] = {label: [] for label in runners}
    for _ in range(args.repeats):
        for label, runner in runners.items():
            time.sleep(0.2)  # lets the previous library's spinning threads go to sleep
            start = time.perf_counter()
            jobs[job](runner)
            times[label].append(time.perf_counter() - start)
    loss = root_mean_squared_error if work.params["objective"].startswith("reg") else log_loss
    return {
        label: {
            "seconds": statistics.median(times[label]),
            "loss": float(loss(y_test, runner.predict(x_test))),
        }
        for label, runner in runners.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("job", choices=["train", "predict", "row", "shap"])
    parser.add_argument("workloads", nargs="*", default=list(workloads.WORKLOADS))
    parser.add_argument("--libraries", nargs="+", choices=list(RUNNERS), default=list(RUNNERS)[:-1])
    workloads.add_options(parser)
    parser.add_argument("--json", action="store_true", help="one JSON line a workload")
    args = parser.parse_args()
    for name in args.workloads:
        result = race(args.job, name, args)
        if args.json:
            print(json.dumps({"workload": name, **result}), flush=True)
            continue
        for label, figures in result.items():
            line = f"{name:11}{label:21}{figures['seconds']:9.4f} s  loss {figures['loss']:.5f}"
            if "hedgerow" in result:
                line += f"  {figures['seconds'] / result['hedgerow']['seconds']:6.2f}x"
            print(line, flush=True)


if __name__ == "__main__":
    main()
