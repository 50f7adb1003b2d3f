"""pandas frames and series."""

from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hedgerow
from hedgerow import DMatrix, QuantileDMatrix, XGBoostError, XGBRegressor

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
    with pytest.raises(XGBoostError, match='no column "age" for the model'):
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
        model_bytes(frame.assign(day=1 + 1e-9 * (frame.index % 30)), height)


def trees_of(data, y):
    return hedgerow.train({}, DMatrix(data, y), 3).get_dump(with_stats=True)


ROUNDED_TIMES = pytest.mark.filterwarnings("ignore:.*which 32-bit floats keep only")
MOMENTS = pd.Series(pd.date_range("2024-03-01 06:00", periods=300, freq="7h", unit="s"), name="a")
SECONDS = MOMENTS.astype("int64")
DAYS, CLOCK = SECONDS // 86_400, SECONDS % 86_400
IS_EVEN = DAYS % 2 == 0
SPELLINGS = {
    "seconds": (MOMENTS, SECONDS),
    "nanoseconds": (MOMENTS.astype("datetime64[ns]"), SECONDS),
    "zoned": (MOMENTS.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"), SECONDS),
    "zoned objects": (MOMENTS.dt.tz_localize("UTC").dt.tz_convert("EST").astype(object), SECONDS),
    "arrow timestamps": (MOMENTS.astype("timestamp[ms][pyarrow]"), SECONDS),
    "timestamps as text": (MOMENTS.astype(str), SECONDS),
    "midnights": (MOMENTS.dt.normalize(), DAYS),
    "date objects": (MOMENTS.dt.date, DAYS),
    "arrow dates": (MOMENTS.dt.date.astype("date32[pyarrow]"), DAYS),
    "periods": (MOMENTS.dt.to_period("D"), DAYS),
    "time objects": (MOMENTS.dt.time, CLOCK),
    "durations": (MOMENTS - MOMENTS.dt.normalize(), CLOCK),
    "duration objects": ((MOMENTS - MOMENTS.dt.normalize()).astype(object), CLOCK),
    "yes and no": (IS_EVEN.map({True: "Yes", False: "No"}), IS_EVEN),
    "boolean objects": (IS_EVEN.astype(object), IS_EVEN),
    "numbers as text": (DAYS.astype(str), DAYS),
    "numbers and text": (DAYS.astype(object).where(IS_EVEN, DAYS.astype(str)), DAYS),
    "decimals": (DAYS.map(Decimal), DAYS),
    "arrow integers": (DAYS.astype("uint16[pyarrow]"), DAYS),
    "sparse": (DAYS.astype("Sparse[float]"), DAYS),
}


@ROUNDED_TIMES
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_times_answers_and_numbers_in_any_spelling_are_their_numbers(spelling):
    column, numbers = (one.mask(one.index % 7 == 0) for one in SPELLINGS[spelling])
    y = np.arange(300) % 50 + 30 * IS_EVEN
    assert trees_of(column, y) == trees_of(numbers.astype(np.float32), y)


@ROUNDED_TIMES
@pytest.mark.parametrize(
    "cell",
    [
        date(2024, 3, 2),
        datetime(2024, 3, 2),
        datetime(2024, 3, 2, tzinfo=timezone.utc),
        np.datetime64("2024-03-02"),
        pd.Timestamp("2024-03-02 09:00+09:00"),
        "2024-03-02",
    ],
    ids=repr,
)
@pytest.mark.parametrize("column", [MOMENTS[:9], MOMENTS[:9].dt.date], ids=["times", "dates"])
def test_a_date_or_a_time_takes_the_unit_of_the_model(column, cell):
    y = np.where(MOMENTS[:9].dt.day == 2, 10, 0)
    y[2] = 10 if column.dtype != object else 0
    booster = hedgerow.train({"eta": 1, "lambda": 0}, DMatrix(column, y), 2)
    for row in ({"a": cell}, pd.DataFrame({"a": [cell]}), pd.DataFrame({"a": [cell]}, dtype="O")):
        assert_allclose(booster.inplace_predict(row), [10], atol=0.01)
        assert_allclose(booster.predict(DMatrix(row)), [10], atol=0.01)


@ROUNDED_TIMES
def test_polars_and_pyarrow_have_the_times_that_pandas_has():
    columns = {
        "day": [date(2024, 1, 1 + row % 9) for row in range(60)],
        "zoned": [datetime(2024, 1, 1, 1 + row % 7, tzinfo=timezone.utc) for row in range(60)],
        "clock": [time(row % 5, 30) for row in range(60)],
        "wait": [timedelta(minutes=row % 4) for row in range(60)],
    }
    y = [row % 9 + row % 7 + row % 5 + row % 4 for row in range(60)]
    zoned = pl.col("zoned").dt.convert_time_zone("Asia/Tokyo")
    for table in (pl.DataFrame(columns).with_columns(zoned), pa.table(columns), columns):
        assert trees_of(table, y) == trees_of(pd.DataFrame(columns), y)


def test_a_blank_among_numbers_held_as_text_is_missing():
    values = np.random.default_rng(0).random(300).round(6)
    texts = pd.DataFrame({"total": [" ", *map(str, values[1:])]})
    assert trees_of(texts, values) == trees_of({"total": np.r_[np.nan, values[1:]]}, values)
    declared = DMatrix(pd.DataFrame({"zip": ["007", "7", "12"] * 9}), feature_types=["c"])
    assert declared.get_data().toarray()[:3, 0].tolist() == [0, 2, 1]


@pytest.mark.parametrize("form", [lambda x: x.astype(object), np.asarray, np.ndarray.tolist])
def test_an_array_of_numbers_as_strings_is_numeric(x, y, form):
    model = XGBRegressor(n_estimators=5).fit(form(x.astype(str)), y)
    expected = XGBRegressor(n_estimators=5).fit(x, y).predict(x + 0.25)
    assert_array_equal(model.predict(form((x + 0.25).astype(str))), expected)


@pytest.mark.parametrize("series", [pd.Series, pl.Series])
def test_a_series_is_the_one_feature(trees, series):
    frame, height = trees
    kinds = series(name="kind", **{"data" if series is pd.Series else "values": [*frame["kind"]]})
    model = XGBRegressor(n_estimators=30).fit(kinds, height)
    assert (model.n_features_in_, model.feature_names_in_.tolist()) == (1, ["kind"])
    assert_allclose(model.predict(kinds), height, atol=0.01)
    assert_array_equal(model.predict(frame[["kind"]]), model.predict(kinds))


@pytest.mark.parametrize("levels", [[1, 2, 3], [30, 4, 100], [2**40 + 1, 2**40 + 2, 2**40 + 3]])
def test_plain_integers_are_matched_to_integer_levels_by_value(levels):
    model = XGBRegressor(n_estimators=30)
    model.fit(pd.DataFrame({"c": pd.Categorical(levels * 100)}), [10, 20, 30] * 100)
    plain, booster = pd.DataFrame({"c": levels}), model.get_booster()
    for rows in (plain, plain.astype(float), plain.astype(str), pl.DataFrame({"c": levels})):
        assert_allclose(model.predict(rows), [10, 20, 30], atol=0.01)
        assert_allclose(booster.predict(DMatrix(rows)), [10, 20, 30], atol=0.01)
    codes = np.argsort(np.argsort(levels))[:, None]
    assert_allclose(booster.inplace_predict(codes), [10, 20, 30], atol=0.01)


def test_a_row_alone_is_scored_as_it_is_among_others(x, y):
    frame = pd.DataFrame(
        {
            "f4": np.where(x[:, 0] == 1, np.nan, x[:, 0]),
            "f8": x[:, 1].astype(float) / 3,
            "count": pd.array(np.where(x[:, 2] == 1, None, x[:, 2]), "Int64"),
            "is_old": x[:, 2] > 3,
            "kind": pd.Categorical.from_codes(x[:, 0].astype(int) % 4 - 1, ["yew", "NA", "ash"]),
            "zone": pd.Categorical(70 - x[:, 1].astype(int) * 10),
            "soil": np.array(["clay", "chalk", None])[x[:, 3].astype(int) % 3],
        }
    )
    booster = hedgerow.train({"colsample_bynode": 0.3}, DMatrix(frame, y + x[:, 3] % 3), 20)
    assert len(booster.get_score()) == frame.shape[1]
    plain = frame.astype({"kind": object, "zone": int}).assign(soil=frame["soil"].str.upper())
    for rows in (frame, plain, frame[frame.columns[::-1]]):
        alone = [booster.inplace_predict(rows[row : row + 1])[0] for row in range(40)]
        assert_array_equal(alone, booster.inplace_predict(frame[:40]))


def test_intervals_are_categories_in_their_order(x):
    frame = pd.DataFrame({"band": pd.cut(x[:, 0] * 10, [-1, 5, 20, 100])})
    model = XGBRegressor(n_estimators=30).fit(frame, frame["band"].cat.codes)
    assert_allclose(model.predict({"band": ["(-1, 5]", "(20, 100]"]}), [0, 2], atol=0.01)
    assert_allclose(model.predict(frame[:1]), frame["band"].cat.codes[:1], atol=0.01)


@pytest.mark.filterwarnings("ignore:.*so all are read as text")
def test_a_matrix_is_read_again_for_a_model_that_took_its_text_otherwise():
    frame = pd.DataFrame({"code": ["007", "7", "7b", "Yes"] * 30})
    y = np.array([1, 2, 3, 4] * 30)
    rows, is_number = frame[y < 3].copy(), y < 3
    matrix = DMatrix(rows, y[is_number], weight=y[is_number])
    assert matrix.feature_types == ["float"]
    rows.iloc[:, 0] = "Yes"
    for more in ({}, {"custom_metric": lambda *_: ("none", 0)}):
        scores = {}
        options = {"evals_result": scores, "verbose_eval": False, **more}
        booster = hedgerow.train({}, DMatrix(frame, y), 30, [(matrix, "valid")], **options)
        assert scores["valid"]["rmse"][-1] < 0.01
    assert_allclose(booster.predict(matrix), y[is_number], atol=0.01)
    assert_allclose(booster.predict(matrix.slice([1, 0, 3]).slice([0, 1])), [2, 1], atol=0.01)
    matrix.set_label(y[is_number] * 10)
    further = hedgerow.train({}, matrix, 30, xgb_model=booster)
    assert_allclose(further.inplace_predict(frame[:2]), [10, 20], atol=0.01)


@pytest.fixture
def customers(x):
    frame = pd.DataFrame(x[:, :2], columns=["a", "b"])
    frame.insert(1, "id", [f"C-{row}" for row in range(len(x))])
    return frame, x[:, 0] + x[:, 1]


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_an_identifier_is_left_out_but_keeps_its_place(customers):
    frame, y = customers
    settings = {"n_estimators": 9, "monotone_constraints": (1, 0, -1), "feature_weights": [1] * 3}
    with pytest.warns(UserWarning, match='"id"') as caught:
        model = XGBRegressor(**settings).fit(frame, y, eval_set=[(frame[:50], y[:50])], verbose=0)
    assert len(caught) == 1
    without = XGBRegressor(n_estimators=9, monotone_constraints=(1, -1)).fit(frame[["a", "b"]], y)
    booster, expected = model.get_booster(), without.predict(frame[["a", "b"]])
    assert booster.get_dump() == without.get_booster().get_dump()
    (loaded := XGBRegressor()).load_model(booster.save_raw("hedgerow"))
    for one in (model, loaded):
        assert (one.n_features_in_, one.feature_names_in_.tolist()) == (3, ["a", "id", "b"])
        assert_array_equal(one.feature_importances_, np.insert(without.feature_importances_, 1, 0))
        assert_array_equal(one.predict(frame), expected)
        assert_array_equal(one.predict(frame.to_numpy(), validate_features=False), expected)
    assert_array_equal(booster.inplace_predict(frame[["b", "a"]]), expected)
    with pytest.raises(XGBoostError, match="3 columns; the model needs 2"):
        booster.inplace_predict(frame.assign(id=0).to_numpy(float))
    assert (booster.feature_names, booster.num_features()) == (["a", "id", "b"], 3)
    matrix = DMatrix(frame)
    assert (matrix.feature_names, matrix.num_col()) == (["a", "id", "b"], 3)
    assert_array_equal(matrix.get_data().toarray()[:, 2], frame["b"])
    shares = without.get_booster().predict(DMatrix(frame), pred_contribs=True)
    assert_array_equal(booster.predict(matrix, pred_contribs=True), np.insert(shares, 1, 0, axis=1))
    assert booster.predict(matrix, pred_interactions=True).shape == (300, 4, 4)
    explanation = model.explain(frame)
    assert explanation.feature_names == ["a", "id", "b"]
    assert_array_equal(explanation.values[:, 2], shares[:, 1])
    assert_array_equal(explanation.data[:, 2], frame["b"])


def test_an_identifier_in_an_array_keeps_the_positions_of_the_rest(customers):
    frame, y = customers
    with pytest.warns(UserWarning, match="column 1"):
        model = XGBRegressor(n_estimators=30).fit(frame.to_numpy(), y)
    assert set(model.get_booster().get_score()) == {"f0", "f2"}
    assert (model.feature_importances_ > 0).tolist() == [True, False, True]
    assert_allclose(model.predict(frame.to_numpy()[:3]), y[:3], atol=0.1)


def test_an_identifier_that_is_declared_a_category_is_kept(customers):
    frame, y = customers
    for matrix in (
        DMatrix(frame[["id"]].astype("category"), y),
        DMatrix(frame[["id"]], y, feature_types=["c"]),
    ):
        assert set(hedgerow.train({}, matrix, 1).get_score()) == {"id"}


def test_bad_frames_are_refused(trees):
    frame, _ = trees
    with pytest.raises(XGBoostError, match='column "a" holds'):
        DMatrix(pd.DataFrame({"a": [[1], [2]]}))
    with pytest.raises(XGBoostError, match='column "a" holds'):
        DMatrix(pd.DataFrame({"a": [1j, 2j]}))
    weights = pd.DataFrame({"kg": [*(f"{row / 7:.3f}" for row in range(199)), "heavy"]})
    with pytest.raises(XGBoostError, match="heavy"):
        hedgerow.train({}, DMatrix(weights, frame["age"]))
    with pytest.raises(XGBoostError, match=r'column "kind" .* enable_categorical is False'):
        DMatrix(frame, enable_categorical=False)
    with pytest.raises(XGBoostError, match="column 0 holds categories"):
        DMatrix(frame, feature_types=["q", "q"])
    with pytest.raises(XGBoostError, match="row 3: the label is NaN"):
        DMatrix(frame, frame["kind"].mask(frame.index == 3))
