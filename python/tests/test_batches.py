"""`DataIter` and `ExtMemQuantileDMatrix`."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse

from hedgerow import DataIter, DMatrix, ExtMemQuantileDMatrix, XGBoostError, read_table, train


class Batches(DataIter):
    def __init__(self, batches, folder):
        super().__init__(cache_prefix=folder / "cache")
        self.batches, self.position = batches, 0

    def next(self, input_data):
        if self.position == len(self.batches):
            return False
        input_data(**self.batches[self.position])
        self.position += 1
        return True

    def reset(self):
        self.position = 0


def raw(params, data):
    return train(params, data, 4).save_raw("hedgerow")


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_matrix])
@pytest.mark.parametrize("method", ["hist", "approx"])
def test_batches_give_the_model_of_the_whole_table(tmp_path, x, y, form, method):
    weight = np.arange(len(y)) % 3
    cuts = [slice(0, 7), slice(7, 7), slice(7, 200), slice(200, None)]
    batches = [{"data": form(x[rows]), "label": y[rows], "weight": weight[rows]} for rows in cuts]
    paged = ExtMemQuantileDMatrix(Batches(batches, tmp_path), max_bin=4, memory_limit=4096)
    assert (paged.num_row(), paged.num_col()) == x.shape
    params = {"tree_method": method, "subsample": 0.7}
    assert raw(params, paged) == raw(params | {"max_bin": 4}, DMatrix(form(x), y, weight))
    assert not list(tmp_path.iterdir())


def test_batches_may_each_hold_other_categories(tmp_path, trees):
    frame, height = trees
    order = frame.sort_values("kind", ascending=False).index
    frame, height = frame.loc[order], height.loc[order]
    batches = [{"data": frame[a : a + 50], "label": height[a : a + 50]} for a in range(0, 200, 50)]
    paged, whole = ExtMemQuantileDMatrix(Batches(batches, tmp_path)), DMatrix(frame, height)
    assert raw({}, paged) == raw({}, whole)
    booster = train({}, whole, 2)
    np.testing.assert_array_equal(booster.predict(paged), booster.predict(whole))

    frame.assign(height=height).to_csv(path := tmp_path / "trees.csv", index=False)
    streamed = read_table(path, "height", memory_limit="16KB")
    assert raw({}, streamed) == raw({}, read_table(path, "height"))


@pytest.mark.filterwarnings("ignore:.*so all are read as text")
@pytest.mark.parametrize("form", [pd.DataFrame, pl.DataFrame, pa.table, dict])
def test_what_text_means_follows_from_all_the_batches(tmp_path, form):
    columns = {
        "code": ["007", "7"] * 45 + ["7b"] * 30,
        "day": ["01/02/2024", "02/01/2024", None] * 39 + ["13/01/2024"] * 3,
    }
    y = np.arange(120) % 2 + np.arange(120) % 3
    batches = [
        {
            "data": form({name: own[a : a + 30] for name, own in columns.items()}),
            "label": y[a : a + 30],
        }
        for a in range(0, 120, 30)
    ]
    paged, whole = ExtMemQuantileDMatrix(Batches(batches, tmp_path)), DMatrix(form(columns), y)
    assert raw({}, paged) == raw({}, whole)
    booster, first = train({}, whole, 4), Batches(batches[:1], tmp_path)
    np.testing.assert_array_equal(
        booster.predict(ExtMemQuantileDMatrix(first, ref=paged)), booster.predict(whole)[:30]
    )
    assert not list(tmp_path.iterdir())
    with pytest.raises(XGBoostError, match="enable_categorical is False"):
        ExtMemQuantileDMatrix(Batches(batches, tmp_path), enable_categorical=False)


def test_mistakes_are_named(tmp_path, x, y):
    batches = [{"data": x, "label": y}, {"data": x[:, :2], "label": y}]
    with pytest.raises(XGBoostError, match="number of features"):
        ExtMemQuantileDMatrix(Batches(batches, tmp_path))
    with pytest.raises(XGBoostError, match="memory_limit"):
        ExtMemQuantileDMatrix(Batches(batches[:1], tmp_path), memory_limit="plenty")
    with pytest.raises(TypeError, match="expected a DataIter"):
        ExtMemQuantileDMatrix(x)
