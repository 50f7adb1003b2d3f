"""Polars, PyArrow, dicts and text in arrays are read as pandas is."""

from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import hedgerow
from hedgerow import DMatrix, XGBoostError


@pytest.fixture(scope="module")
def columns(x):
    def gappy(values, every):
        return [None if row % every == 0 else value for row, value in enumerate(values)]

    return {
        "count": gappy(x[:, 0].astype(int).tolist(), 7),
        "kind": gappy(np.array(["yew", "oak", "Ash", "élan"])[x[:, 1].astype(int) % 4].tolist(), 5),
        "is_old": gappy((x[:, 2] > 3).tolist(), 11),
        "size": gappy((x[:, 3] / 4).tolist(), 13),
    }


def test_every_kind_of_table_gives_one_model(columns, y, model_bytes):
    polars, arrow = pl.DataFrame(columns), pa.table(columns)
    prices = pa.array([None if size is None else Decimal(size) for size in columns["size"]])
    tables = [
        columns,
        pd.DataFrame(columns).convert_dtypes(),
        pd.DataFrame(columns).convert_dtypes(dtype_backend="pyarrow"),
        polars,
        polars.lazy().cast({"kind": pl.Categorical, "count": pl.UInt8, "size": pl.Float32}),
        arrow,
        arrow.to_batches()[0],
        polars.to_arrow(compat_level=pl.CompatLevel.newest()),
        pa.concat_tables([arrow[:9], arrow[9:]]).set_column(3, "size", prices),
    ]
    expected = model_bytes(pd.DataFrame(columns))
    for idx, table in enumerate(tables):
        assert model_bytes(table) == expected, idx
    cells = np.array(list(columns.values()), object).T
    assert model_bytes(cells, feature_names=list(columns)) == expected
    for label in (pl.Series(y), pl.DataFrame({"y": y}), pa.chunked_array([y[:5], y[5:]])):
        assert model_bytes(polars, label) == expected


def test_polars_types_that_arrow_lacks_are_read(columns, y):
    booster = hedgerow.train({}, DMatrix(columns, y), 5)
    row = {"count": 3, "kind": None, "is_old": None, "size": 0.5}
    frame = pl.DataFrame([row | {"tags": [], "more": {"a": None}}]).cast({"count": pl.Int128})
    assert booster.inplace_predict(frame) == booster.inplace_predict(row)


def test_a_declared_order_of_categories_is_kept(model_bytes):
    order = ["small", "large", "huge"]
    sizes = pd.DataFrame({"size": pd.Categorical(order * 100, order)})
    expected = model_bytes(sizes)
    assert model_bytes(
        pl.DataFrame({"size": pl.Series(order * 100, dtype=pl.Enum(order))})
    ) == model_bytes(sizes.astype(pd.CategoricalDtype(order, ordered=True)))
    assert model_bytes(pa.table(sizes)) == expected


def test_a_dict_is_one_row(columns, y):
    booster = hedgerow.train({}, DMatrix(columns, y), 5)
    rows = [dict(reversed(row.items())) for row in pl.DataFrame(columns).iter_rows(named=True)]
    predictions = np.concatenate([booster.inplace_predict(row) for row in rows[:20]])
    np.testing.assert_array_equal(predictions, booster.inplace_predict(columns)[:20])


@pytest.mark.parametrize(
    "data",
    [
        {},
        {"a": 1, "b": [1, 2]},
        {"a": ["oak", object()]},
        pl.DataFrame({"a": [[1]]}),
        pa.table({"a": [[date.min]]}),
    ],
)
def test_what_is_not_a_table_of_numbers_and_text_is_refused(data):
    with pytest.raises(XGBoostError):
        DMatrix(data)


def test_a_path_is_read_as_the_command_line_reads_it(columns, y, tmp_path, model_bytes):
    pl.DataFrame(columns).with_columns(y=y).write_parquet(tmp_path / "rows.parquet")
    booster = hedgerow.train({}, DMatrix(f"{tmp_path}/rows.parquet?label=y"), 3)
    expected = hedgerow.Booster(model_file=model_bytes(columns))
    np.testing.assert_array_equal(
        booster.inplace_predict(columns), expected.inplace_predict(columns)
    )
