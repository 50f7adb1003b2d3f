"""Wrote the files beside it, under the release whose models have format 1."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd

import hedgerow

FOLDER = Path(__file__).parent


def table():
    """Its strings were all categories then, whatever they spell."""
    row = np.arange(120)
    columns = {
        "size": np.where(row % 9 == 0, -999, row % 5),
        "member": np.array(["Yes", "No"])[row % 2],
        "zip": np.array(["007", "7", "12"])[row % 3],
        "day": np.array(["01/02/2024", "02/01/2024"])[row // 2 % 2],
        "zone": pd.Categorical(np.array([30, 4, 100])[row // 3 % 3]),
        "grade": pd.Categorical(np.array([-999, 1e-5, 0.5])[row // 4 % 3]),
        "is_old": pd.Categorical(row // 5 % 2 == 0),
        "band": pd.cut(row % 7, [-1, 2, 9]),
        "ticket": [f"T-{one}" for one in row],
    }
    frame = pd.DataFrame(columns)
    return frame, sum(pd.factorize(frame[name])[0] % 4 for name in frame)


def main():
    (x, y), settings = table(), {"n_estimators": 6, "max_depth": 3, "colsample_bynode": 0.3}
    stopped = {"early_stopping_rounds": 2, "missing": -999}
    models = {
        "regressor": hedgerow.XGBRegressor(**settings, **stopped).fit(
            x, y, eval_set=[(x, (y + 2 * y.mean()) / 3)], verbose=False
        ),
        "numbered-classes": hedgerow.XGBClassifier(**settings).fit(x, np.digitize(y, [6, 8]) + 1),
        "named-classes": hedgerow.XGBClassifier(**settings).fit(x, np.where(y > 6, "b", "a")),
        "boolean-classes": hedgerow.XGBClassifier(**settings).fit(x, y > 6),
        "offset": hedgerow.XGBRegressor(**settings).fit(x, y, base_margin=np.arange(120) % 2),
    }
    predictions = {}
    for name, model in models.items():
        (FOLDER / f"{name}.pickle").write_bytes(pickle.dumps(model))
        predictions[name] = {
            "estimator": model.predict(x).tolist(),
            "booster": model.get_booster().inplace_predict(x).tolist(),
        }
    for extension in ("hedgerow", "ubj"):
        models["numbered-classes"].save_model(FOLDER / f"numbered-classes.{extension}")
    models["regressor"].save_model(FOLDER / "regressor.hedgerow")
    (FOLDER / "predictions.json").write_text(json.dumps(predictions) + "\n")


if __name__ == "__main__":
    main()
