"""One awkward table in every form gives one model, which answers alike on every form."""

import json
from datetime import date, datetime, timedelta
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hedgerow

pytestmark = pytest.mark.filterwarnings(
    "ignore:.*which 32-bit floats keep only", "ignore:.*so all are read as text"
)

N_ROWS, N_ROUNDS, MARKER = 400, 30, -999
# Each column's values. They differ in their effect on the label, so no two may be confused.
VALUES = {
    "country": ["NA", "US", "DE", None],
    "agent": ["007", "7", "7b", "K9", "Q", None],
    "kg": [1.125, 2.25, 1125.0, 0.5, None],
    "depth": [MARKER, -5, 3, 40],
    "member": [True, False, None],
    "day": [date(2024, 1, 2), date(2024, 2, 1), date(1969, 12, 31), None],
    "seen": [datetime(2024, 3, 1, 6, 30), datetime(2024, 3, 1, 18), datetime(2024, 3, 2), None],
    "town": ["Zürich", "Århus", "New York", "Zug", "São Paulo"],
}
FILES = ["t.csv", "t.parquet", "t.arrow", "t.xlsx", "t.json", "t.jsonl"]
FRAMES = ["pandas", "pandas-nullable", "pandas-arrow", "polars", "pyarrow", "dict"]
CONTENT_TYPES = {
    "t.csv": "text/csv",
    "t.json": "application/json",
    "t.jsonl": "application/jsonlines",
}


@pytest.fixture(scope="module")
def columns():
    random = np.random.default_rng(0)
    picks = {name: random.integers(len(values), size=N_ROWS) for name, values in VALUES.items()}
    table = {name: [VALUES[name][idx] for idx in own] for name, own in picks.items()}
    return table | {"y": sum(10.0 * (own * 3 % 7) for own in picks.values()).tolist()}


@pytest.fixture(scope="module")
def folder(columns, tmp_path_factory):
    folder, table = tmp_path_factory.mktemp("forms"), pa.table(columns)
    records = table.to_pylist()
    pd.DataFrame(columns).to_csv(folder / "t.csv", index=False)
    pyarrow.parquet.write_table(table, folder / "t.parquet", row_group_size=150)
    with pa.ipc.new_file(folder / "t.arrow", table.schema) as file:
        file.write_table(table, max_chunksize=150)
    book = openpyxl.Workbook()
    for row in [columns, *(record.values() for record in records)]:
        book.active.append(list(row))
    book.save(folder / "t.xlsx")
    lines = [json.dumps(record, default=lambda moment: moment.isoformat()) for record in records]
    (folder / "t.json").write_text(f"[{','.join(lines)}]")
    (folder / "t.jsonl").write_text("\n".join(lines))
    return folder


@pytest.fixture(scope="module")
def frames(columns):
    features = {name: columns[name] for name in VALUES}
    frame = pd.DataFrame(features).astype({"day": "datetime64[s]"})
    return {
        "pandas": frame,
        "pandas-nullable": frame.convert_dtypes(),
        "pandas-arrow": pa.table(features).to_pandas(types_mapper=pd.ArrowDtype),
        "polars": pl.DataFrame(features),
        "pyarrow": pa.table(features),
        "dict": features,
    }


@pytest.fixture(scope="module")
def reference(columns):
    """A model of the values that the table stands for, typed by hand, and its predictions."""

    def number(value):
        if isinstance(value, datetime):
            return (value - datetime(1970, 1, 1)) / timedelta(seconds=1)
        if isinstance(value, date):
            return (value - date(1970, 1, 1)).days
        return np.nan if value in (None, MARKER) else value

    def column(name):
        if isinstance(VALUES[name][0], str):
            levels = sorted(value for value in VALUES[name] if value)
            return "c", [levels.index(cell) if cell else np.nan for cell in columns[name]]
        return "q", [number(cell) for cell in columns[name]]

    types, values = zip(*map(column, VALUES), strict=True)
    array = np.array(values, np.float32).T
    data = hedgerow.DMatrix(array, columns["y"], feature_names=list(VALUES), feature_types=types)
    booster = hedgerow.train({}, data, N_ROUNDS)
    assert set(booster.get_score()) == set(VALUES)
    return booster.get_dump(with_stats=True), booster.predict(data)


@pytest.fixture(params=FILES + FRAMES)
def booster(request, shell, folder, frames, columns):
    """The model of one form. It is also saved, for the shell."""
    if request.param in FILES:
        shell.train(folder / request.param, f"--missing={MARKER}", "--rounds", N_ROUNDS)
    else:
        data = hedgerow.DMatrix(frames[request.param], columns["y"], missing=MARKER)
        hedgerow.train({}, data, N_ROUNDS).save_model("model.hedgerow")
    return hedgerow.Booster(model_file=Path("model.hedgerow"))


def test_each_form_gives_the_same_trees_and_answers(booster, shell, folder, frames, reference):
    trees, expected = reference
    assert booster.get_dump(with_stats=True) == trees
    for name, frame in frames.items():
        assert_array_equal(booster.inplace_predict(frame), expected, name)
        assert_array_equal(booster.predict(hedgerow.DMatrix(frame)), expected, name)
    for name in FILES:
        data = hedgerow.read_table(folder / name, like=booster)
        assert_array_equal(booster.predict(data), expected, name)
        assert_allclose(shell.predict(folder / name), expected, 1e-6, err_msg=name)
    with shell.serve() as server:
        for name, content_type in CONTENT_TYPES.items():
            answers = server.predict((folder / name).read_bytes(), content_type)
            assert_allclose(answers, expected, 1e-6, err_msg=name)


@pytest.mark.parametrize("booster", ["t.csv", "pandas"], indirect=True)
def test_a_row_alone_is_read_as_it_is_among_the_rest(booster, shell, folder, frames, reference):
    expected, records = reference[1], (folder / "t.jsonl").read_text().splitlines()
    header, *lines = (folder / "t.csv").read_text("utf-8").splitlines()
    with shell.serve() as server:
        for row in range(30):
            alone = [frames[name][row : row + 1] for name in FRAMES if name != "dict"]
            alone.append({name: values[row] for name, values in frames["dict"].items()})
            answers = [
                *(booster.inplace_predict(one)[0] for one in alone),
                *(booster.predict(hedgerow.DMatrix(one))[0] for one in alone),
                *server.predict(records[row]),
                *server.predict(f"{header}\n{lines[row]}\n", "text/csv"),
            ]
            assert_allclose(answers, expected[row], 1e-6, err_msg=lines[row])
