"""Records XGBoost's answers to the golden cases, so that the Rust tests need no Python.

    pip install xgboost==3.4.1 scipy
    python tests/golden/record.py

It rewrites `tables/` and `answers/`, with a line for each column or case so that diffs are short.
"""

import json
import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import xgboost as xgb
from cases import FAMILIES, Case
from numpy.typing import ArrayLike
from scipy.sparse import csr_matrix
from synthetic import N_VALID, Table, tables

XGBOOST_VERSION = "3.4.1"
HERE = Path(__file__).parent


def main() -> None:
    """Trains every case, and writes the tables and the answers."""
    if xgb.__version__ != XGBOOST_VERSION:
        sys.exit(f"the reference is XGBoost {XGBOOST_VERSION}, but this is {xgb.__version__}")
    all_cases = [case for cases in FAMILIES.values() for case in cases]
    shared = {
        name: trimmed(table, [case for case in all_cases if case.table == name])
        for name, table in tables().items()
    }
    for name, table in shared.items():
        write(HERE / "tables" / f"{name}.json", table_json(table))
    for family, cases in FAMILIES.items():
        answers = {case.name: answer_json(case, shared[case.table]) for case in cases}
        if len(answers) < len(cases):
            sys.exit(f"two cases of {family} share a name")
        write(HERE / "answers" / f"{family}.json", answers)


def trimmed(table: Table, cases: list[Case]) -> Table:
    """The table with only the columns that the cases use, rounded to keep its file small."""
    used = {name for case in cases for name in (*case.labels, case.weight, *case.base_margin)}
    columns = {name: values.round(4) for name, values in table.columns.items() if name in used}
    return replace(table, columns=columns)


def matrix(case: Case, table: Table, rows: slice) -> xgb.DMatrix:
    """Some rows of a table, with the case's labels, weights and base margins."""

    def stack(names: tuple[str, ...]) -> ArrayLike | None:
        return np.column_stack([table.columns[name][rows] for name in names]) if names else None

    features = table.features[rows]
    stored = np.nonzero(~np.isnan(features))
    return xgb.DMatrix(
        csr_matrix((features[stored], stored), shape=features.shape) if table.sparse else features,
        label=stack(case.labels),
        weight=table.columns[case.weight][rows] if case.weight else None,
        base_margin=stack(case.base_margin),
        feature_types=["c" if i in table.categorical else "q" for i in range(features.shape[1])],
        enable_categorical=True,
    )


def answer_json(case: Case, table: Table) -> dict[str, Any]:
    """A case, and what XGBoost makes of it."""
    train = matrix(case, table, slice(None, -N_VALID))
    valid = matrix(case, table, slice(-N_VALID, None))
    params = [("nthread", 1), *case.params.items(), *(("eval_metric", m) for m in case.metrics)]
    history: dict[str, Any] = {}
    booster = xgb.train(
        params,
        train,
        case.rounds,
        evals=[(valid, "valid")],
        evals_result=history,
        verbose_eval=False,
    )
    learner = json.loads(booster.save_raw("json"))["learner"]
    trees = learner["gradient_booster"]["model"].get("trees", [])
    job = asdict(replace(case, params={name: str(value) for name, value in case.params.items()}))
    del job["name"]
    return {
        "job": job,
        "base_score": numbers(json.loads(learner["learner_model_param"]["base_score"])),
        "node_counts": [len(tree["left_children"]) for tree in trees],
        "history": {metric: numbers(values) for metric, values in history["valid"].items()},
        "predictions": numbers(booster.predict(train)),
    }


def table_json(table: Table) -> dict[str, Any]:
    """A table. Dense features are one list; a sparse row is its indices and then its values."""
    present = [np.flatnonzero(~np.isnan(row)) for row in table.features]
    if table.sparse:
        pairs = zip(table.features, present, strict=True)
        features: dict[str, Any] = {"sparse": [[at.tolist(), numbers(x[at])] for x, at in pairs]}
    else:
        features = {"dense": numbers(table.features)}
    return {
        "n_train": len(table.features) - N_VALID,
        "n_features": table.features.shape[1],
        "categorical": table.categorical,
        "features": features,
        "columns": {name: numbers(values) for name, values in table.columns.items()},
    }


def numbers(values: ArrayLike) -> list[float | None]:
    """The values in row order, each in the fewest digits that name its 32-bit float."""

    def shortest(value: np.float32) -> float | None:
        if np.isnan(value):
            return None
        return int(value) if value == int(value) else float(str(value))

    return [shortest(value) for value in np.asarray(values, dtype=np.float32).ravel()]


def write(path: Path, fields: dict[str, Any]) -> None:
    """Writes a JSON object with a line for each field."""
    lines = [
        f"{json.dumps(name)}: {json.dumps(value, separators=(',', ':'))}"
        for name, value in fields.items()
    ]
    path.parent.mkdir(exist_ok=True)
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
