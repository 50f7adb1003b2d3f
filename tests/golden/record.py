"""Records XGBoost's answers to the golden cases, so that the Rust tests need no Python.

    pip install xgboost==3.4.1 scipy scikit-learn
    python tests/golden/record.py [FAMILY]...

It rewrites `tables/` and `answers/`, with a line for each column or case so that diffs are short.
"""

import json
import sys
from collections.abc import Callable
from dataclasses import asdict, replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import xgboost as xgb
from cases import Case
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_matrix
from synthetic import N_VALID, Floats, Table, tables

XGBOOST_VERSION = "3.4.1"
HERE = Path(__file__).parent
# The fields of a case that its answer leaves out when they are empty.
OPTIONAL_FIELDS = ("query", "bounds", "seeds", "revision")


# A metric that XGBoost lacks: its value for some predictions of the rows of a matrix.
Reference = Callable[[NDArray[np.float32], xgb.DMatrix, Case], float]


def gathered(name: str) -> dict[str, Any]:
    """The union of the dictionaries of this name in the files of cases."""
    modules = [import_module(path.stem) for path in sorted(HERE.glob("*cases.py"))]
    items = [item for module in modules for item in getattr(module, name, {}).items()]
    if len(dict(items)) < len(items):
        sys.exit(f"two files of cases share a key of {name}")
    return dict(items)


def main(chosen: list[str]) -> None:
    """Trains the cases of these families, or of all, and writes their tables and answers."""
    if xgb.__version__ != XGBOOST_VERSION:
        sys.exit(f"the reference is XGBoost {XGBOOST_VERSION}, but this is {xgb.__version__}")
    families: dict[str, list[Case]] = gathered("FAMILIES")
    all_cases = [case for cases in families.values() for case in cases]
    shared = {
        name: trimmed(table, [case for case in all_cases if case.table == name])
        for name, table in (tables() | gathered("TABLES")).items()
    }
    references = gathered("REFERENCES")
    for family in chosen or families:
        cases = families[family]
        answers = {case.name: answer_json(case, shared[case.table], references) for case in cases}
        if len(answers) < len(cases):
            sys.exit(f"two cases of {family} share a name")
        for name in {case.table for case in cases}:
            write(HERE / "tables" / f"{name}.json", table_json(shared[name]))
        write(HERE / "answers" / f"{family}.json", answers)


def trimmed(table: Table, cases: list[Case]) -> Table:
    """The table with only the columns that the cases use, rounded to keep its file small."""
    used = {
        name
        for case in cases
        for name in (*case.labels, case.weight, *case.base_margin, case.query, *case.bounds)
    }
    columns = {name: values.round(4) for name, values in table.columns.items() if name in used}
    return replace(table, columns=columns)


def matrix(case: Case, table: Table, rows: slice) -> xgb.DMatrix:
    """Some rows of a table, with all that the case knows of them."""

    def column(name: str | None) -> Floats | None:
        return table.columns[name][rows] if name else None

    def stack(names: tuple[str, ...]) -> ArrayLike | None:
        return np.column_stack([table.columns[name][rows] for name in names]) if names else None

    features, weights, queries = table.features[rows], column(case.weight), column(case.query)
    if weights is not None and queries is not None:
        weights = weights[np.unique(queries, return_index=True)[1]]
    lower, upper = case.bounds or (None, None)
    stored = np.nonzero(~np.isnan(features))
    return xgb.DMatrix(
        csr_matrix((features[stored], stored), shape=features.shape) if table.sparse else features,
        label=stack(case.labels),
        weight=weights,
        base_margin=stack(case.base_margin),
        qid=queries,
        label_lower_bound=column(lower),
        label_upper_bound=column(upper),
        feature_types=["c" if i in table.categorical else "q" for i in range(features.shape[1])],
        enable_categorical=True,
    )


def answer_json(case: Case, table: Table, references: dict[str, Reference]) -> dict[str, Any]:
    """A case, and what XGBoost makes of it."""
    train = matrix(case, table, slice(None, -N_VALID))
    valid = matrix(case, table, slice(-N_VALID, None))
    job = asdict(replace(case, params={name: str(value) for name, value in case.params.items()}))
    job = {name: value for name, value in job.items() if value or name not in OPTIONAL_FIELDS}
    del job["name"]
    if case.revision:
        job["revision"] = {name: str(value) for name, value in case.revision.items()}
    if case.seeds:
        seeded = (replace(case, params=case.params | {"seed": seed}) for seed in range(case.seeds))
        runs = [run(each, train, valid, references)[1] for each in seeded]
        scores = {metric: numbers([history[metric][-1] for history in runs]) for metric in runs[0]}
        return {"job": job, "history": scores}
    booster, history = run(case, train, valid, references)
    if case.revision:
        booster = xgb.train(case.params | case.revision, valid, case.rounds, xgb_model=booster)
    learner = json.loads(booster.save_raw("json"))["learner"]
    model = learner["gradient_booster"]
    trees = model.get("gbtree", model)["model"].get("trees", [])
    return {
        "job": job,
        "base_score": numbers(json.loads(learner["learner_model_param"]["base_score"])),
        "node_counts": [
            len(tree["left_children"]) - int(tree["tree_param"]["num_deleted"]) for tree in trees
        ],
        "history": {metric: numbers(values) for metric, values in history.items()},
        "predictions": numbers(booster.predict(train)),
    }


def run(
    case: Case, train: xgb.DMatrix, valid: xgb.DMatrix, references: dict[str, Reference]
) -> tuple[xgb.Booster, dict[str, list[float]]]:
    """The model, and each metric on the validation rows after each round."""
    own_metrics = [("eval_metric", name) for name in case.metrics if name not in references]
    results: dict[str, Any] = {}
    booster = xgb.train(
        [("nthread", 1), *case.params.items(), *own_metrics],
        train,
        case.rounds,
        evals=[(valid, "valid")] if own_metrics or not case.metrics else [],
        evals_result=results,
        verbose_eval=False,
    )
    history = dict(results.get("valid", {}))
    for name in filter(references.__contains__, case.metrics):
        rounds = (booster.predict(valid, iteration_range=(0, n + 1)) for n in range(case.rounds))
        history[name] = [references[name](predictions, valid, case) for predictions in rounds]
    return booster, history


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
    """The values in row order, each in the fewest digits that name its 32-bit float.

    JSON lacks what is not finite, so a missing feature and an open upper bound are both null.
    """

    def shortest(value: np.float32) -> float | None:
        if not np.isfinite(value):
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
    main(sys.argv[1:])
