"""pandas frames and series."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hedgerow
from hedgerow import DMatrix, QuantileDMatrix, XGBoostError

NAMES = ["a", "b", "c", "d"]


@pytest.mark.parametrize(
    "dtypes",
    [["f4"] * 4, ["f8"] * 4, ["f4", "f8", "i8", "u1"], ["Int64", "Float32", "UInt8", "O"]],
)
def test_a_frame_of_numbers_is_its_array_with_names(x, y, model_bytes, dtypes):
    frame = pd.DataFrame(x, columns=NAMES).astype(dict(zip(NAMES, dtypes, strict=True)))
    assert model_bytes(frame, pd.Series(y)) == model_bytes(x, feature_names=NAMES)
    assert model_bytes(frame, missing=3) == model_bytes(x, feature_names=NAMES, missing=3)


@pytest.mark.parametrize("dtype", ["Int32", "Float64", "boolean", "O"])
def test_na_is_missing(x, model_bytes, dtype):
    values = np.where(x[:, 0] > 4, np.nan, x[:, 2] > 3)
    column = pd.Series(values, name="a").astype("Float64").astype(dtype)
    assert model_bytes(column) == model_bytes(values[:, None], feature_names=["a"])


def test_columns_are_named_as_text():
    assert DMatrix(pd.DataFrame(np.eye(2))).feature_names == ["0", "1"]
    levels = pd.MultiIndex.from_tuples([("a", 1), ("a", 2)])
    assert DMatrix(pd.DataFrame(np.eye(2), columns=levels)).feature_names == ["a 1", "a 2"]


@pytest.mark.parametrize("dtype", ["O", "str", "string"])
def test_text_is_a_category_in_sorted_order(trees, model_bytes, dtype):
    frame, height = trees
    frame.loc[:9, "kind"] = None
    expected = model_bytes(frame.astype({"kind": "category"}), height)
    assert model_bytes(frame.astype({"kind": dtype}), height) == expected


def test_columns_and_categories_are_matched_by_name(trees):
    frame, height = trees
    booster = hedgerow.train({}, QuantileDMatrix(frame, height), 30)
    assert booster.feature_names == ["kind", "age"]
    kinds = pd.Categorical(["yew", "ash"], categories=["yew", "elm", "ash"])
    rows = pd.DataFrame({"extra": [0, 0], "age": [0.5, 0.5], "kind": kinds})
    assert_allclose(booster.inplace_predict(rows), [10, 20], atol=0.01)
    with pytest.raises(XGBoostError, match='needs the column "age"'):
        booster.inplace_predict(rows.drop(columns="age"))


def test_whole_categories_match_whether_int_or_float():
    ids = pd.Series([7, 3, 9] * 20, name="id")
    booster = hedgerow.train({}, DMatrix(ids.astype("category"), ids), 30)
    with_gap = pd.Series([9, 3, None], name="id").astype("category")
    assert_allclose(booster.inplace_predict(with_gap)[:2], [9, 3], atol=0.01)


def test_an_unseen_category_is_missing_with_a_warning_at_the_callers_line(trees):
    booster = hedgerow.train({}, DMatrix(*trees))
    with pytest.warns(UserWarning, match='1 in column "kind" .such as "elm"') as caught:
        unseen = booster.inplace_predict(pd.DataFrame({"kind": ["elm"], "age": [0.5]}))
    assert caught[0].filename == __file__
    assert unseen == booster.inplace_predict(pd.DataFrame({"kind": [None], "age": [0.5]}))


def test_categorical_labels_keep_their_order_or_their_numbers(x, y, model_bytes):
    sizes = pd.Series(pd.Categorical(np.where(x[:, 0] > 3, "big", "small"), ["small", "big"]))
    booster = hedgerow.train({}, DMatrix(x, sizes), 20)
    assert booster.class_names == ["small", "big"]
    assert_array_equal(booster.inplace_predict(x) > 0.5, x[:, 0] > 3)
    assert model_bytes(x, pd.Series(y).astype("category")) == model_bytes(x)


def test_precision_lost_in_a_column_is_warned_of(trees, model_bytes):
    frame, height = trees
    with pytest.warns(UserWarning, match='column "day" has values too close together'):
        model_bytes(frame.assign(day=20_180_101 + frame.index % 30), height)


def test_bad_frames_are_refused(trees):
    frame, _ = trees
    with pytest.raises(XGBoostError, match='column "sown" holds datetime64'):
        DMatrix(frame.assign(sown=pd.Timestamp("2020-01-01")))
    with pytest.raises(XGBoostError, match='column "a" holds mixed'):
        DMatrix(pd.DataFrame({"a": ["oak", 1.5]}))
    with pytest.raises(XGBoostError, match=r'column "kind" .* enable_categorical is False'):
        DMatrix(frame, enable_categorical=False)
    with pytest.raises(XGBoostError, match="column 0 holds categories"):
        DMatrix(frame, feature_types=["q", "q"])
    with pytest.raises(XGBoostError, match="row 3: the label is NaN"):
        DMatrix(frame, frame["kind"].mask(frame.index == 3))
