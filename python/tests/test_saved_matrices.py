"""`DMatrix.save_binary`, and the other ways into a matrix that XGBoost has."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import hedgerow
from hedgerow import DMatrix, XGBoostError


def trained(data, **params):
    return hedgerow.train(params, data, 2).save_raw("hedgerow")


def test_a_saved_matrix_trains_the_same_model(x, y, tmp_path):
    frame = pd.DataFrame(
        {"kind": np.array(["oak", "ash"])[(y > 20) * 1], "day": pd.to_datetime(x[:, 0], unit="D")}
    )
    cases = [
        (DMatrix(np.asfortranarray(x), np.c_[y, -y], x[:, 0], np.c_[y, y] / 2, missing=3), {}),
        (
            DMatrix(scipy.sparse.csr_matrix(x), y > 20, np.arange(30), group=[10] * 30),
            {"objective": "rank:map"},
        ),
        (DMatrix(frame, np.where(x[:, 0] > 3, "tall", "short"), positive_class="short"), {}),
        (
            DMatrix(
                x, label_lower_bound=y + 1, label_upper_bound=y + 2, feature_weights=[1, 0, 2, 3]
            ),
            {"colsample_bynode": 0.5},
        ),
    ]
    for data, params in cases:
        data.save_binary(tmp_path / "rows.buffer")
        assert trained(DMatrix(tmp_path / "rows.buffer"), **params) == trained(data, **params)


def test_a_damaged_file_and_a_binned_matrix_are_refused(x, y, tmp_path):
    path = tmp_path / "rows.buffer"
    DMatrix(x).save_binary(path)
    assert len(DMatrix(path).get_label()) == 0
    with pytest.raises(XGBoostError, match="values are in memory"):
        hedgerow.QuantileDMatrix(x, y).save_binary(path)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(XGBoostError, match="the dataset is damaged"):
        DMatrix(path)


def test_indexing_mode_counts_libsvm_columns_from_one(tmp_path):
    (tmp_path / "rows").write_text("1 1:5 3:7\n0 2:6\n")
    for mode, first_row in [("0", [0, 5, 0, 7]), ("1", [5, 0, 7]), ("-1", [5, 0, 7])]:
        data = DMatrix(f"{tmp_path}/rows?format=libsvm&indexing_mode={mode}")
        assert data.get_data().toarray()[0].tolist() == first_row


def test_a_dmatrix_takes_an_iterator(x, y):
    class Halves(hedgerow.DataIter):
        def reset(self):
            self.left = [slice(150, None), slice(150)]

        def next(self, input_data):
            return bool(self.left) and not input_data(
                data=x[self.left[-1]], label=y[self.left.pop()]
            )

    assert trained(DMatrix(Halves(release_data=False, on_host=False))) == trained(DMatrix(x, y))
    with pytest.raises(XGBoostError, match="label should be specified as batch argument"):
        DMatrix(Halves(), y)
    with pytest.warns(UserWarning, match="cache_host_ratio is unused"):
        hedgerow.ExtMemQuantileDMatrix(Halves(), cache_host_ratio=0.5)


def test_weights_that_wait_for_queries_are_never_ignored(x, y):
    with pytest.raises(XGBoostError, match="got 30 weights for 300 rows that have no queries"):
        trained(DMatrix(x, y, np.ones(30)))
