"""NumPy and SciPy features, and labels, weights and margins."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import hedgerow
from hedgerow import DMatrix, QuantileDMatrix, XGBoostError


def unaligned(x):
    records = np.zeros(x.shape, [("padding", "u1"), ("value", "f4")])
    records["value"] = x
    return records["value"]


LAYOUTS = {
    "fortran": np.asfortranarray,
    "strided": lambda x: np.repeat(x, 2, axis=1)[:, ::2],
    "reversed": lambda x: x[::-1, ::-1].copy()[::-1, ::-1],
    "fortran float64": lambda x: np.asfortranarray(x, np.float64),
    "unaligned": unaligned,
    "lists": np.ndarray.tolist,
}


@pytest.mark.parametrize("dtype", ["f2", "f8", "g", "i1", "u2", "i4", "i8", "u8", ">f4", "O"])
def test_dtype_changes_nothing(x, booster, model_bytes, dtype):
    assert model_bytes(x.astype(dtype)) == model_bytes(x)
    assert_array_equal(booster.inplace_predict(x.astype(dtype)), booster.inplace_predict(x))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_changes_nothing(x, y, booster, layout):
    data = LAYOUTS[layout](x)
    for matrix in (DMatrix(data, y), QuantileDMatrix(data, y)):
        trained = hedgerow.train({"max_depth": 4}, matrix, 8)
        assert trained.save_raw("hedgerow") == booster.save_raw("hedgerow")
    assert_array_equal(booster.inplace_predict(data), booster.inplace_predict(x))


def test_every_way_to_mark_a_gap_agrees(x, booster, model_bytes):
    gaps = np.where(x == 0, np.nan, x)
    assert model_bytes(gaps) != model_bytes(x)
    assert model_bytes(x, missing=0) == model_bytes(gaps, missing=0)
    assert model_bytes(np.ma.masked_equal(x, 0)) == model_bytes(gaps)
    expected = booster.inplace_predict(gaps)
    assert_array_equal(booster.inplace_predict(x, missing=0), expected)
    assert_array_equal(booster.inplace_predict(sparse.csr_array(x)), expected)


@pytest.mark.parametrize("form", ["csr_matrix", "csc_array", "coo_array", "lil_matrix"])
@pytest.mark.parametrize("dtype", ["f4", "f8", "i8"])
def test_sparse_forms_agree(x, model_bytes, form, dtype):
    assert model_bytes(getattr(sparse, form)(x.astype(dtype))) == model_bytes(sparse.csr_array(x))


def test_missing_applies_to_stored_values(x, model_bytes):
    without_sevens = sparse.csr_array(np.where(x == 7, 0, x))
    assert model_bytes(sparse.csr_array(x), missing=7) == model_bytes(without_sevens, missing=7)


@pytest.mark.parametrize("index_type", [np.int32, np.int64])
def test_duplicates_are_summed_in_a_copy(booster, index_type):
    indices, starts = np.array([2, 0, 1, 2], index_type), np.array([0, 4], index_type)
    matrix = sparse.csr_array((np.float32([3, 5, 6, 4]), indices, starts), (1, 4))
    assert booster.inplace_predict(matrix) == booster.inplace_predict([[5, 6, 7, np.nan]])
    assert matrix.indices.tolist() == [2, 0, 1, 2]
    assert matrix.data.tolist() == [3, 5, 6, 4]


@pytest.mark.parametrize("dtype", ["f4", "f8", "i1", "?"])
def test_many_duplicates_have_scipys_sums(dtype):
    rng = np.random.default_rng(0)
    starts = np.r_[0, rng.integers(6, size=20_000).cumsum()]
    values = rng.integers(1, 99, starts[-1]).astype(dtype)
    matrix = sparse.csr_array((values, rng.integers(4, size=starts[-1]), starts), (20_000, 4))
    kept = DMatrix(matrix).get_data()
    matrix.sum_duplicates()
    assert_array_equal(kept.toarray(), matrix.toarray())


@pytest.mark.parametrize("index", [-1, 4, 2**32 + 1])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_sparse_index_out_of_range_is_refused(index, dtype):
    matrix = sparse.csr_array((np.ones(1, dtype), np.int64([index]), np.int64([0, 1])), (1, 4))
    with pytest.raises(XGBoostError, match="but there are 4 columns"):
        DMatrix(matrix)


@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, sparse.csr_array])
def test_numpy_makes_no_copy_of_float32(form):
    dense = np.ones((2000, 100), np.float32)
    data = form(dense)
    tracemalloc.start()
    booster = hedgerow.train({}, QuantileDMatrix(data, dense[:, 0]), 1)
    booster.inplace_predict(data)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < dense.nbytes / 5


def test_a_dmatrix_outlives_changes_to_its_array(x, booster):
    data = x.copy()
    matrix = DMatrix(data)
    data[:] = 0
    assert_array_equal(booster.predict(matrix), booster.inplace_predict(x))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_precision_lost_from_float64_is_warned_of(x, model_bytes, form):
    with pytest.warns(UserWarning, match="column 2 has values too close together"):
        model_bytes(form(x + np.array([0, 0, 20_180_131, 0])))


def test_feature_types_make_codes_categorical(x):
    is_odd = x[:, 0] % 2
    matrix = DMatrix(x, is_odd, feature_types=["c", "q", "int", "float"])
    stump = hedgerow.train({"max_depth": 1, "eta": 1, "lambda": 0}, matrix, 1)
    assert_allclose(stump.inplace_predict(x), is_odd, atol=1e-5)


def test_weights_count_as_repeated_rows(x, y):
    counts = np.arange(len(y)) % 3
    weighted = hedgerow.train({}, DMatrix(x, y, weight=counts), 3)
    repeated = hedgerow.train({}, DMatrix(x.repeat(counts, axis=0), y.repeat(counts)), 3)
    assert_allclose(weighted.inplace_predict(x), repeated.inplace_predict(x), atol=1e-4)


def test_text_labels_become_sorted_classes(x):
    kinds = np.array(["yew", "ash", "oak"])[x[:, 0].astype(int) % 3]
    for label in (kinds, kinds.tolist(), kinds.astype(object)):
        booster = hedgerow.train({}, DMatrix(x, label), 5)
        assert booster.class_names == ["ash", "oak", "yew"]
        assert_array_equal(
            np.take(booster.class_names, booster.inplace_predict(x).argmax(1)), kinds
        )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"data": [1, 2]}, r"shape \(2,\). Please reshape"),
        ({"data": [[1], [2, 3]]}, "rows of different lengths"),
        ({"data": [["oak", {}]]}, "column 1 holds"),
        ({"data": [[1j]]}, "only numbers"),
        ({"data": sparse.csr_array((1, 2**27))}, "columns are too many"),
        ({"label": [1]}, "got 1 labels for 2 rows"),
        ({"label": [1, None]}, "row 1: the label is NaN"),
        ({"label": [1, 1e300]}, "row 1: the label is inf"),
        ({"label": ["oak", np.nan]}, "row 1: the label is nan"),
        ({"label": 1}, r"label has the shape \(\)"),
        ({"weight": [1, -1]}, "row 1: the weight is -1"),
        ({"weight": ["a", "b"]}, "weight holds text"),
        ({"base_margin": [1, 2, 3]}, "got 3 base margins for 2 rows"),
        ({"missing": "NA"}, "missing is 'NA'"),
        ({"feature_names": ["a"]}, "got 1 feature names for 2 columns"),
        ({"feature_names": ["a", "a"]}, "two columns are named"),
        ({"feature_names": [0, 1]}, "must be strings"),
        ({"feature_types": ["q"]}, "got 1 feature types for 2 columns"),
        ({"feature_types": ["q", "text"]}, "'text'; expected one of"),
    ],
)
@pytest.mark.parametrize("matrix", [DMatrix, QuantileDMatrix])
def test_bad_data_is_refused(matrix, arguments, message):
    with pytest.raises(XGBoostError, match=message):
        matrix(**{"data": np.eye(2)} | arguments)
