"""Records XGBoost's contributions, interactions and importances of fixed models.

    pip install xgboost==3.4.1 scipy scikit-learn
    python tests/golden/record_explanations.py

It rewrites `explanations/`: the answers, and one model deeper than any under `tests/models`.
"""

import sys
from typing import Any

import numpy as np
import xgboost as xgb
from numpy.typing import NDArray
from record import HERE, XGBOOST_VERSION, numbers, write

TESTS = HERE.parent
FOLDER = HERE / "explanations"
FIXTURES = TESTS / "models" / "xgboost"
MODELS = (
    "binary",
    "categorical",
    "dart",
    "forest",
    "gblinear",
    "multi-output",
    "multiclass",
    "pruned",
    "vector-leaf",
)
IMPORTANCES = ("weight", "gain", "cover", "total_gain", "total_cover")
N_INTERACTION_ROWS = 3


def main() -> None:
    """Writes the deep model, and the answers for it and for each fixture."""
    if xgb.__version__ != XGBOOST_VERSION:
        sys.exit(f"the reference is XGBoost {XGBOOST_VERSION}, but this is {xgb.__version__}")
    FOLDER.mkdir(exist_ok=True)
    inputs = {FOLDER / "deep.ubj": train_deep_model()}
    for name in MODELS:
        table = "input-categorical.csv" if name == "categorical" else "input.csv"
        rows = np.genfromtxt(FIXTURES / table, delimiter=",", dtype=np.float32)
        # Backwards, to start with the row in which every value is missing.
        inputs[FIXTURES / "3.4.1" / f"{name}.json"] = rows[::-5]
    answers = {
        path.relative_to(TESTS).as_posix(): answer(xgb.Booster(model_file=path), rows, path.stem)
        for path, rows in inputs.items()
    }
    write(FOLDER / "answers.json", answers)


def train_deep_model() -> NDArray[np.float32]:
    """Saves lopsided trees on 16 features, with gaps and 100 categories. Returns a few rows."""
    rng = np.random.default_rng(0)
    features = rng.exponential(size=(3000, 16)).round(2).astype(np.float32)
    features[:, 0] = rng.integers(100, size=len(features))
    labels = (features[:, 1:] > 3).any(axis=1) + 0.1 * np.sin(features[:, 0])
    features[rng.random(features.shape) < 0.1] = np.nan
    data = xgb.DMatrix(features, labels, feature_types=["c"] + ["q"] * 15, enable_categorical=True)
    params = {"grow_policy": "lossguide", "max_depth": 0, "max_leaves": 40, "nthread": 1}
    xgb.train(params, data, 3).save_model(FOLDER / "deep.ubj")
    return features[:8]


def answer(model: xgb.Booster, rows: NDArray[np.float32], name: str) -> dict[str, Any]:
    """The rows, and each thing that XGBoost can say of them and of the model."""

    def predicted(n_rows: int = len(rows), **options: Any) -> list[float | None]:
        data = xgb.DMatrix(rows[:n_rows], feature_types=model.feature_types)
        return numbers(model.predict(data, **options))

    def importance(measure: str) -> dict[str, list[float | None]]:
        scores = model.get_score(importance_type=measure)
        return {feature.removeprefix("f"): numbers(score) for feature, score in scores.items()}

    is_linear = name == "gblinear"
    fields = {
        "rows": numbers(rows),
        "contributions": predicted(pred_contribs=True),
        "importances": {each: importance(each) for each in IMPORTANCES[: 1 if is_linear else None]},
    }
    if not is_linear:
        fields["interactions"] = predicted(N_INTERACTION_ROWS, pred_interactions=True)
        fields["first_round"] = predicted(pred_contribs=True, iteration_range=(0, 1))
    if name != "vector-leaf":
        fields["approximate"] = predicted(pred_contribs=True, approx_contribs=True)
    return fields


if __name__ == "__main__":
    main()
