"""Checks that the models which hedgerow writes predict the same in XGBoost and in onnxruntime.

    python tests/peers/check_exports.py target/debug/hedgerow

It trains a model of each booster and objective with that binary, converts it to every format that
the installed XGBoost reads, and prints the largest differences. Any release from 0.90 on will do:
the exports that it cannot read are counted as not checked.
"""

import csv
import json
import shutil
import subprocess
import sys
import tempfile
import warnings
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import xgboost as xgb
from numpy.typing import NDArray

# Of the larger of 1 and the expected value.
TOLERANCE = 1e-5
N_ROWS = 300
RELEASE = tuple(int(part) for part in xgb.__version__.split(".")[:2])
MODELS = Path(__file__).parents[1] / "models"
# In place of a label: the case is one of MODELS, which have six features.
IMPORTED = ""
NUMERIC = ["a", "b", "c", "d"]
# XGBoost 3.2 garbles the categories of a frame unless they are ASCII.
SOILS = ["clay", "loam", 'say "sand"', "éboulis" if RELEASE >= (3, 4) else "turf"]
PLOTS = [str(plot) for plot in range(5, 45)]


@dataclass(frozen=True)
class Case:
    label: str
    arguments: str
    # The first release of XGBoost that has all that the model needs.
    since: tuple[int, int] = (0, 90)
    # The formats that must refuse it.
    refused: str = ""
    # Its outputs start apart, which XGBoost's JSON can say only from 3.1.
    has_intercepts: bool = False
    has_categories: bool = False


LEVELS = "[0.4,0.5,0.6]"
VECTORS = "multi_strategy=multi_output_tree"
CASES = [
    Case("real", "objective=reg:squarederror"),
    Case("real", "objective=reg:squarederror --rounds 0"),
    Case("real", "tree_method=exact gamma=8"),
    Case("real", "grow_policy=lossguide max_depth=0 max_leaves=40"),
    Case("real", "num_parallel_tree=3 subsample=0.7"),
    Case("real", "booster=dart rate_drop=0.5"),
    Case("real", "booster=gblinear"),
    Case("real", "objective=reg:absoluteerror", (1, 7)),
    Case("real", "objective=reg:pseudohubererror huber_slope=2", (1, 6)),
    Case("real", "objective=reg:quantileerror quantile_alpha=0.3", (2, 0)),
    Case("real", f"objective=reg:quantileerror quantile_alpha={LEVELS}", (3, 4), refused="bin"),
    Case(
        "real",
        f"objective=reg:quantileerror quantile_alpha={LEVELS} quantile_crossing=true",
        (2, 0),
        refused="json ubj",
    ),
    Case("real", f"objective=reg:expectileerror expectile_alpha={LEVELS}", (3, 3), refused="bin"),
    Case("positive", "objective=reg:squaredlogerror", (1, 0)),
    Case("positive", "objective=count:poisson"),
    Case("positive", "objective=reg:gamma"),
    Case("positive", "objective=reg:tweedie tweedie_variance_power=1.3"),
    Case("positive", "objective=survival:cox"),
    Case("binary", "objective=binary:logistic scale_pos_weight=2"),
    Case("binary", "objective=binary:logistic booster=gblinear"),
    Case("binary", "objective=binary:logitraw"),
    Case("binary", "objective=binary:hinge base_score=0.3"),
    Case("binary", "objective=reg:logistic"),
    Case("binary", "objective=rank:map --group query"),
    Case("grade", "objective=rank:pairwise --group query"),
    Case("grade", "objective=rank:ndcg --group query lambdarank_unbiased=true"),
    Case("grade", "objective=multi:softmax", has_intercepts=True),
    Case("grade", "objective=multi:softprob", has_intercepts=True),
    Case("grade", "objective=multi:softprob num_parallel_tree=2", has_intercepts=True),
    Case("grade", "objective=multi:softprob booster=dart rate_drop=0.5", has_intercepts=True),
    Case("grade", "objective=multi:softprob booster=gblinear", has_intercepts=True),
    Case("grade", f"objective=multi:softprob {VECTORS}", (3, 2), refused="bin"),
    Case("tree", "max_depth=6", (3, 1), refused="bin", has_categories=True),
    # XGBoost 3.2 reads this one, but loses its categorical splits on saving it again.
    Case("tree", VECTORS, (3, 4), refused="bin", has_categories=True),
    Case("real", "booster=dart rate_drop=0.5", (3, 1), refused="bin", has_categories=True),
    Case(IMPORTED, "xgboost/1.3.3/aft.binf", (1, 1)),
    Case(IMPORTED, "xgboost/0.47/pruned.bs64"),
    Case(IMPORTED, "xgboost/1.0.2/logitraw.json"),
    Case(IMPORTED, "xgboost/2.1.4/vector-leaf.ubj", (3, 2), refused="bin"),
    Case(IMPORTED, "xgboost/3.4.1/multi-output.json", (1, 6), has_intercepts=True),
    Case(IMPORTED, "lightgbm/zero-as-missing.txt"),
    Case(IMPORTED, "lightgbm/categorical.txt", (1, 6), refused="bin"),
]


class Checker:
    def __init__(self, binary: Path, folder: Path) -> None:
        self.binary, self.folder = binary, folder
        self.differences: dict[str, list[float]] = defaultdict(list)
        self.unchecked: Counter[str] = Counter()
        rng = np.random.default_rng(0)
        rows = np.round(rng.normal(size=(N_ROWS, 6)), 1)
        rows[:, 4:] = rng.integers([len(SOILS), len(PLOTS)], size=(N_ROWS, 2))
        rows[rng.random(rows.shape) < 0.1] = np.nan
        self.rows = rows.astype(np.float32)
        x = np.nan_to_num(rows, nan=3.0)
        real = np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] / 3 + 3 * np.isnan(rows[:, 3])
        real += x[:, 4] % 2 + (x[:, 5] % 3 == 0)
        grade = np.digitize(real, np.quantile(real, [0.5, 0.8]))
        self.columns: dict[str, Any] = dict(zip(NUMERIC, rows.T[:4], strict=True))
        for name, categories, codes in (("soil", SOILS, rows[:, 4]), ("plot", PLOTS, rows[:, 5])):
            self.columns[name] = ["" if np.isnan(c) else categories[int(c)] for c in codes]
        self.columns |= {"real": real, "positive": np.exp(real / 3), "binary": 1 * (grade > 0)}
        self.columns |= {"grade": grade, "tree": np.array(["ash", "oak", "yew"])[grade]}
        self.columns["query"] = np.arange(N_ROWS) // 10

    def run(self, arguments: str, may_fail: bool = False) -> subprocess.CompletedProcess[str]:
        command = [str(self.binary), *arguments.split()]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, encoding="utf-8")
        assert may_fail or done.returncode == 0, f"{arguments}: {done.stderr}"
        return done

    def write_table(self, columns: dict[str, Any]) -> None:
        with open(self.folder / "data.csv", "w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])

    def make_model(self, case: Case) -> NDArray[np.float32]:
        """Writes own.hedgerow and data.csv, and gives the latter's features."""
        if case.label == IMPORTED:
            self.write_table({f"x{idx}": column for idx, column in enumerate(self.rows.T)})
            shutil.copy(MODELS / case.arguments, self.folder / "imported")
            self.run("convert imported own.hedgerow")
            return self.rows
        features = NUMERIC + ["soil", "plot"] * case.has_categories
        names = features + ["query"] * ("--group" in case.arguments) + [case.label]
        self.write_table({name: self.columns[name] for name in names})
        extra = "" if "--rounds" in case.arguments else "--rounds 6"
        extra += " --categorical plot" * case.has_categories
        self.run(f"train data.csv --label {case.label} -o own.hedgerow {extra} {case.arguments}")
        return self.rows[:, : len(features)].copy()

    def predict(self, model: str, output: str) -> NDArray[np.float64]:
        lines = self.run(f"predict {model} data.csv --output {output}").stdout.splitlines()
        return np.array([line.split(",") for line in lines[1:]], float)

    def compare(self, what: str, actual: NDArray[Any], expected: NDArray[Any]) -> None:
        errors = np.abs(actual.reshape(expected.shape) - expected) / np.maximum(1, np.abs(expected))
        assert errors.max() <= TOLERANCE, f"{what} is off by {errors.max():.2g}"
        self.differences[what].append(errors.max())

    def check(self, case: Case) -> None:
        rows = self.make_model(case)
        value, margin = (self.predict("own.hedgerow", output) for output in ("value", "margin"))
        for extension in ("json", "ubj", "bin", "onnx"):
            name = f"model.{extension}"
            done = self.run(f"convert own.hedgerow {name}", may_fail=True)
            assert ("cannot hold" in done.stderr) == (extension in case.refused), done.stderr
            if extension in case.refused:
                continue
            if extension == "onnx":
                outputs = run_onnx(self.folder / name, {"features": rows}, ["prediction", "margin"])
                for actual, expected in zip(outputs, (value, margin), strict=True):
                    self.compare("onnxruntime", actual, expected)
                if case.label == "tree":
                    (classes,) = run_onnx(self.folder / name, {"features": rows}, ["class"])
                    lines = self.run("predict own.hedgerow data.csv --output class").stdout
                    assert classes[:, 0].tolist() == lines.split()[1:]
            elif is_read(case, extension):
                booster = xgb.Booster({"nthread": 1}, model_file=str(self.folder / name))
                data = xgb.DMatrix(rows, feature_names=getattr(booster, "feature_names", None))
                # Before 1.0, dart drops trees in prediction too, unless given a limit.
                options = (
                    {"ntree_limit": 999} if RELEASE < (1, 0) and "dart" in case.arguments else {}
                )
                what = f"XGBoost {xgb.__version__} .{extension}"
                self.compare(what, booster.predict(data, **options), value)
                self.compare(what, booster.predict(data, output_margin=True, **options), margin)
                if case.has_categories:
                    self.check_names(booster, extension, value)
            else:
                self.unchecked[f".{extension}"] += 1

    def check_names(self, booster: xgb.Booster, extension: str, value: NDArray[Any]) -> None:
        """XGBoost finds the categories of a frame by name, and saves our schema again."""
        import pandas as pd

        frame = pd.DataFrame({name: self.columns[name] for name in NUMERIC})
        frame["soil"] = pd.Categorical([name or None for name in self.columns["soil"]], SOILS[::-1])
        plots = [int(name) if name else None for name in self.columns["plot"]]
        frame["plot"] = pd.Categorical(plots, [*map(int, PLOTS)][::-1])
        actual = booster.predict(xgb.DMatrix(frame, enable_categorical=True))
        self.compare(f"XGBoost {xgb.__version__} on a frame", actual, value)
        booster.save_model(self.folder / f"again.{extension}")
        own, again = (
            self.run(f"predict {name} data.csv").stdout
            for name in ("own.hedgerow", f"again.{extension}")
        )
        assert own == again, "the model changed when XGBoost saved it"
        assert "label_name" in json.loads(booster.attr("hedgerow_schema") or "{}")

    def check_meaning(self) -> None:
        """The missing marker, the offset, the best round and the classes' values."""
        rows = np.nan_to_num(self.rows[:, :4], nan=-999)
        offset = np.linspace(-1, 1, N_ROWS, dtype=np.float32)[:, None]
        features = dict(zip(NUMERIC, rows.T, strict=True))
        self.write_table(features | {"m": offset[:, 0], "y": 7 - 4 * self.columns["binary"]})
        options = "--missing=-999 --base-margin m --positive-class 3 --rounds 6"
        done = self.run(f"train data.csv --label y -o all.json {options}")
        # The marker is the one thing here that XGBoost's files cannot apply.
        assert "give XGBoost NaN" in done.stderr
        booster = xgb.Booster({"nthread": 1}, model_file=str(self.folder / "all.json"))
        booster.set_attr(best_iteration="2")
        booster.save_model(self.folder / "best.json")
        self.run("convert best.json model.onnx")
        for given in ({"offset": offset}, {}):
            self.write_table(features | ({"m": offset[:, 0]} if given else {}))
            value, classes = (self.predict("best.json", output) for output in ("value", "class"))
            assert set(classes.flat) == {3, 7}
            data = xgb.DMatrix(
                rows, missing=-999, base_margin=given.get("offset"), feature_names=NUMERIC
            )
            actual = booster.predict(data, iteration_range=(0, 3))
            self.compare(f"XGBoost {xgb.__version__} .json", actual, value)
            inputs = {"features": rows} | given
            outputs = run_onnx(self.folder / "model.onnx", inputs, ["prediction", "class"])
            for actual, expected in zip(outputs, (value, classes), strict=True):
                self.compare("onnxruntime", actual, expected)

    def check_continuing(self, label: str, params: dict[str, Any]) -> None:
        """Both libraries add the same rounds to a model of XGBoost's."""
        self.write_table({name: self.columns[name] for name in [*NUMERIC, label]})
        data = xgb.DMatrix(self.rows[:, :4].copy(), self.columns[label], feature_names=NUMERIC)
        params = params | {"tree_method": "hist", "max_depth": 3, "nthread": 1}
        first = xgb.train(params, data, 3)
        first.save_model(self.folder / "first.ubj")
        self.run(f"train data.csv --label {label} --from first.ubj --rounds 3 -o on max_depth=3")
        expected = xgb.train(params, data, 3, xgb_model=first).predict(data, output_margin=True)
        self.compare(
            f"XGBoost {xgb.__version__} continuing", self.predict("on", "margin"), expected
        )


def is_read(case: Case, extension: str) -> bool:
    """Whether the installed XGBoost is meant to read this model in this format."""
    if extension == "bin":
        return case.since <= RELEASE <= (3, 0)
    since = (3, 1) if case.has_intercepts else (1, 6)
    return max(since, case.since) <= RELEASE


def run_onnx(path: Path, inputs: dict[str, NDArray[Any]], outputs: list[str]) -> list[NDArray[Any]]:
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    return session.run(outputs, inputs)


def main() -> int:
    warnings.simplefilter("ignore")  # XGBoost calls the old binary and dart's name deprecated
    n_failed = 0
    with tempfile.TemporaryDirectory() as folder:
        checker = Checker(Path(sys.argv[1]).resolve(), Path(folder))
        for case in CASES:
            try:
                checker.check(case)
            except Exception as error:
                n_failed += 1
                print(f"FAILED {case.arguments}: {str(error)[:400]}")
        if RELEASE >= (3, 0):
            checker.check_meaning()
            checker.check_continuing("real", {})
            checker.check_continuing("binary", {"objective": "binary:logistic"})
            checker.check_continuing("grade", {"objective": "multi:softprob", "num_class": 3})
        else:
            print("not checked: the schema and continued training, which need XGBoost 3.0")
    for what, errors in checker.differences.items():
        print(f"{what}: {len(errors)} comparisons, largest difference {max(errors):.2g}")
    for extension, count in checker.unchecked.items():
        print(
            f"not checked: {count} {extension} files, which XGBoost {xgb.__version__} cannot read"
        )
    return int(n_failed > 0)


if __name__ == "__main__":
    sys.exit(main())
