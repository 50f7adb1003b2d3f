"""Has LightGBM train small models on synthetic data, and records them with its predictions.

    python tests/peers/record_lightgbm.py [FOLDER]

The files in tests/models/lightgbm/ came from LightGBM 4.7.
"""

import sys
from pathlib import Path
from typing import Any

import lightgbm as lgb
import numpy as np
import pandas as pd
from numpy.typing import NDArray

N_ROWS, N_SCORED = 400, 60
SOILS = ["clay", "loam", "sand", "tourbe séchée"]
COMMON = {"num_leaves": 7, "learning_rate": 0.3, "min_data_in_leaf": 5, "min_data_per_group": 5}
COMMON |= {"num_threads": 1, "deterministic": True, "verbose": -1, "seed": 1, "cat_smooth": 1}

# For each model: its kind of label, and its parameters.
MODELS: dict[str, tuple[str, dict[str, Any]]] = {
    "regression": ("real", {}),
    "no-missing": ("real", {"use_missing": False}),
    "zero-as-missing": ("real", {"zero_as_missing": True, "num_leaves": 15}),
    "categorical": ("real", {}),
    "frame": ("real", {}),
    "forest": ("binary", {"boosting": "rf", "bagging_fraction": 0.6, "bagging_freq": 1}),
    "dart": ("real", {"boosting": "dart", "drop_rate": 0.5, "skip_drop": 0}),
    "stump": ("real", {"min_data_in_leaf": N_ROWS}),
    "binary": ("binary", {"sigmoid": 0.7}),
    "multiclass": ("class", {"objective": "multiclass", "num_class": 3}),
    "one-against-all": ("class", {"objective": "multiclassova", "num_class": 3, "sigmoid": 2}),
    "cross-entropy": ("binary", {"objective": "cross_entropy"}),
    "tweedie": ("positive", {"objective": "tweedie", "tweedie_variance_power": 1.2}),
    "quantile": ("real", {"objective": "quantile", "alpha": 0.8}),
    "ranking": ("class", {"objective": "lambdarank"}),
}


def make_rows(rng: np.random.Generator, n_rows: int) -> NDArray[np.float32]:
    """Numbers with gaps, with zeros, with both and with neither; then few codes, and many."""
    rows = np.round(rng.normal(size=(n_rows, 6)), 2)
    rows[:, 1:3][rng.random((n_rows, 2)) < 0.25] = 0
    rows[:, 4] = rng.integers(len(SOILS), size=n_rows)
    rows[:, 5] = rng.integers(40, size=n_rows)
    for column in (0, 2, 4):
        rows[rng.random(n_rows) < 0.15, column] = np.nan
    return rows.astype(np.float32)


def make_labels(rows: NDArray[np.float32]) -> dict[str, NDArray[Any]]:
    x = np.nan_to_num(rows, nan=2.0)
    # Zeros go with the low values of one column and with the high values of another.
    signal = np.sin(x[:, 0]) + 2 * (x[:, 1] > 0.6) + 2 * (x[:, 1] == 0) + 0.5 * x[:, 3]
    signal += 2 * ((x[:, 2] < -0.5) | (x[:, 2] == 0)) + x[:, 4] % 2 + (x[:, 5] % 3 == 0)
    signal += 2 * np.isnan(rows[:, 0])
    classes = np.digitize(signal, np.quantile(signal, [0.3, 0.7]))
    return {"real": signal, "binary": classes == 2, "class": classes, "positive": signal**2}


def as_frame(rows: NDArray[np.float32]) -> pd.DataFrame:
    frame = pd.DataFrame(rows, columns=["a", "b", "c", "d", "soil", "plot"])
    for name, categories in (("soil", SOILS), ("plot", range(100, 140))):
        frame[name] = pd.Categorical.from_codes(frame[name].fillna(-1).astype(int), categories)
    return frame


def train(name: str, rows: NDArray[np.float32]) -> lgb.Booster:
    kind, own = MODELS[name]
    params = COMMON | {"objective": "binary" if kind == "binary" else "regression"} | own
    data = lgb.Dataset(
        as_frame(rows) if name == "frame" else rows,
        make_labels(rows)[kind],
        group=[20] * (len(rows) // 20) if name == "ranking" else None,
        categorical_feature=[4, 5] if name == "categorical" else "auto",
    )
    return lgb.train(params, data, 3)


def rows_to_score(rng: np.random.Generator, boosters: list[lgb.Booster]) -> NDArray[np.float32]:
    """New rows, with gaps in every column, and rows on either side of some thresholds."""
    rows = make_rows(rng, N_SCORED)
    rows[rng.random(rows.shape) < 0.05] = np.nan
    rows[:5, :4] = np.array([1e-35, -1e-35, -0.0, np.inf, -np.inf])[:, None]
    rows[5:7, 5] = [77, -3]
    splits = pd.concat([booster.trees_to_dataframe() for booster in boosters])
    splits = splits[(splits.decision_type == "<=") & splits.split_feature.str.match("Column_[0-3]")]
    near = []
    for split in splits.sort_values("node_depth", kind="stable").head(30).itertuples():
        threshold = np.float32(min(split.threshold, 1e30))
        for value in (np.nextafter(threshold, -np.inf), threshold, np.nextafter(threshold, np.inf)):
            near.append(make_rows(rng, 1))
            near[-1][0, int(split.split_feature[-1])] = value
    return np.concatenate([rows, *near])


def write_csv(path: Path, values: NDArray[Any]) -> None:
    rows = np.asarray(values, np.float32).reshape(len(values), -1)
    lines = (",".join("" if np.isnan(x) else str(x) for x in row) for row in rows)
    path.write_text("\n".join(lines) + "\n")


def record_typed_categories(folder: Path) -> None:
    """A frame with ordered, boolean and fractional categories, and a space in a name."""
    rng = np.random.default_rng(1)

    def column(levels: list[Any], ordered: bool = False) -> pd.Categorical:
        return pd.Categorical(rng.choice(levels, N_ROWS), levels, ordered)

    frame = pd.DataFrame(
        {
            "body mass": rng.random(N_ROWS).round(2),
            "is wild": rng.integers(2, size=N_ROWS),
            "size": column(["lo", "mid", "hi"], ordered=True),
            "tagged": column([False, True]),
            "stars": column([5, 3, 2, 1], ordered=True),
            "dose": column([0.5, 1.0, 2.5]),
        }
    )
    label = frame.apply(lambda own: own.cat.codes if own.dtype == "category" else own).sum(axis=1)
    booster = lgb.train(COMMON | {"num_leaves": 31}, lgb.Dataset(frame, label), 2)
    booster.save_model(folder / "typed.txt")
    frame[:N_SCORED].to_csv(folder / "typed.csv", index=False)
    write_csv(folder / "typed.pred.csv", booster.predict(frame[:N_SCORED]))


def record(folder: Path) -> None:
    rng = np.random.default_rng(0)
    rows = make_rows(rng, N_ROWS)
    boosters = {name: train(name, rows) for name in MODELS}
    scored = rows_to_score(rng, [boosters["regression"], boosters["zero-as-missing"]])
    write_csv(folder / "input.csv", scored)
    for name, booster in boosters.items():
        booster.save_model(folder / f"{name}.txt")
        write_csv(folder / f"{name}.pred.csv", booster.predict(scored))
    record_typed_categories(folder)


if __name__ == "__main__":
    record(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "models/lightgbm")
