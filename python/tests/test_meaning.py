"""A model remembers what its input meant: classes, levels, markers, offsets and its best round."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from shell import MODEL
from sklearn.metrics import get_scorer

from hedgerow import (
    Booster,
    DMatrix,
    QuantileDMatrix,
    XGBClassifier,
    XGBoostError,
    XGBRegressor,
    train,
)

SIZES = pd.DataFrame({"x": [0.5, 1.5, 2.5] * 50})


@pytest.mark.parametrize("file", [MODEL, "model.json"])
@pytest.mark.parametrize(
    "classes", [[1, 2, 3], [10, 9, -1], [2.0, 4.0, 8.0], [True, False, True], ["10", "9", "007"]]
)
def test_classes_keep_their_values_and_type(shell, classes, file):
    XGBClassifier(n_estimators=10).fit(SIZES, classes * 50).save_model(file)
    (loaded := XGBClassifier()).load_model(file)
    assert_array_equal(loaded.predict(SIZES[:3]), np.array(classes), strict=True)
    assert loaded.classes_.tolist() == sorted(set(classes))
    printed = shell.predict(SIZES[:3], "--output", "class", model=file)
    assert printed.tolist() == pd.to_numeric(classes).tolist()


@pytest.mark.parametrize(
    ("objective", "classes"),
    [("reg:logistic", [3, 8, 8]), ("reg:squarederror", ["b", "a", "a"]), (None, [7, 7, 7])],
)
def test_classes_that_a_schema_cannot_hold_are_kept_too(objective, classes):
    first = XGBClassifier(n_estimators=10, objective=objective).fit(SIZES, classes * 50)
    (loaded := XGBClassifier()).load_model(first.get_booster().save_raw("hedgerow"))
    more = XGBClassifier(n_estimators=1, objective=objective)
    more.fit(SIZES[1:3], classes[1:], xgb_model=loaded)
    for model in (first, loaded, more):
        assert model.predict(SIZES[:3]).tolist() == classes


@pytest.mark.parametrize(("dtype", "kind"), [("Int64", "i"), ("boolean", "b"), ("uint8", "u")])
def test_a_series_of_labels_keeps_its_kind(dtype, kind):
    y = pd.Series([0, 1, 1] * 50, dtype=dtype)
    assert XGBClassifier(n_estimators=1).fit(SIZES, y).predict(SIZES).dtype.kind == kind


def test_a_classifier_takes_the_classes_of_a_model_of_the_shell(shell):
    shell.train(SIZES.assign(y=[10, 9, 3] * 50), "--categorical", "y")
    (model := XGBClassifier()).load_model(MODEL)
    assert model.classes_.tolist() == [3, 9, 10]
    assert model.predict(SIZES[:3]).tolist() == [10, 9, 3]
    assert model.predict_proba(SIZES[:3]).argmax(axis=1).tolist() == [2, 1, 0]


def test_labels_that_differ_only_in_case_are_refused():
    with pytest.raises(XGBoostError, match=r'"Yes" and "yes"'):
        XGBClassifier(n_estimators=1).fit(SIZES, ["Yes", "no", "yes"] * 50)


@pytest.mark.parametrize("classes", [["churned", "stayed"], [0, 1], [3, 8], [False, True]])
def test_the_positive_class_can_be_named(shell, classes):
    first, second = classes
    y = np.array([first, second, second] * 50)
    model = XGBClassifier(n_estimators=10, positive_class=first).fit(SIZES, y)
    model.save_model(MODEL)
    (loaded := XGBClassifier()).load_model(MODEL)
    for one in (model, loaded, pickle.loads(pickle.dumps(model))):
        assert (one.classes_.tolist(), one.positive_class_) == (classes, first)
        assert_array_equal(one.predict(SIZES), y)
        assert get_scorer("roc_auc")(one, SIZES, y) == 1
        assert one.predict(SIZES[:1], output_margin=True) > 0
    chances = model.predict_proba(SIZES)[:, 0]
    assert_array_equal(model.get_booster().inplace_predict(SIZES), chances)
    assert_allclose(shell.predict(SIZES, "--output", "value"), chances, 1e-6)
    booster = train({"objective": "binary:logistic"}, DMatrix(SIZES, y, positive_class=first), 10)
    assert_array_equal(booster.inplace_predict(SIZES), chances)
    assert booster.positive_class == first
    assert XGBClassifier(n_estimators=1).fit(SIZES, y).positive_class_ == second


def test_a_positive_class_must_be_one_of_two():
    with pytest.raises(XGBoostError, match="elm"):
        XGBClassifier(positive_class="elm").fit(SIZES, ["ash", "oak", "oak"] * 50)
    with pytest.raises(XGBoostError, match="positive"):
        XGBClassifier(positive_class="ash").fit(SIZES, ["ash", "oak", "yew"] * 50)


@pytest.mark.parametrize("classes", [[0, 1], [0, 1, 2, 3], [5, 10, 20], ["ash", "oak", "yew"]])
@pytest.mark.parametrize("form", ["estimator", "booster", "file"])
def test_a_batch_that_lacks_a_class_leaves_the_others_their_codes(shell, classes, form):
    y, x = np.tile(classes, 100), np.tile(np.arange(len(classes)), 100)[:, None]
    first = XGBClassifier(n_estimators=10).fit(x, y)
    first.save_model(MODEL)
    start = {"estimator": first, "booster": first.get_booster(), "file": MODEL}[form]
    rest = y != classes[0]
    more = XGBClassifier(n_estimators=2).fit(x[rest], y[rest], xgb_model=start)
    assert more.classes_.tolist() == more.predict(x[: len(classes)]).tolist() == classes
    assert more.predict_proba(x[1:2])[0, 1] > first.predict_proba(x[1:2])[0, 1]
    booster = train({}, DMatrix(x[rest], y[rest]), 2, xgb_model=first.get_booster())
    assert booster.get_dump() == more.get_booster().get_dump()


def test_a_new_class_is_refused_in_training_further():
    first = XGBClassifier(n_estimators=1).fit(SIZES, [1, 2, 3] * 50)
    with pytest.raises(ValueError, match="4"):
        XGBClassifier(n_estimators=1).fit(SIZES, [1, 2, 4] * 50, xgb_model=first)


@pytest.mark.parametrize("levels", ["bc", "cba", "dcb"])
@pytest.mark.parametrize("dtype", ["category", "str"])
def test_a_batch_may_lack_levels_order_them_otherwise_or_add_some(levels, dtype):
    effects = {"a": 1, "b": 5, "c": 9, "d": 20}

    def batch(levels):
        column = pd.Series(pd.Categorical([*levels] * 50, [*levels]), name="c").astype(dtype)
        return column.to_frame(), [effects[level] for level in column]

    first = XGBRegressor(n_estimators=5).fit(*batch("abc"))
    frame, y = batch(levels)
    more = XGBRegressor(n_estimators=30).fit(frame, y, xgb_model=first)
    assert_allclose(more.predict(frame), y, atol=0.05)
    for matrix in (DMatrix, QuantileDMatrix):
        booster = train({}, matrix(frame, y), 30, xgb_model=first.get_booster())
        assert_array_equal(booster.inplace_predict(frame), more.predict(frame))


def test_the_shells_missing_marker_holds_in_python(shell):
    frame = pd.DataFrame({"x": [-999, 1, 2, 3] * 50, "y": [50, 1, 2, 3] * 50})
    shell.train(frame, "--missing=-999")
    booster, row = Booster(model_file=MODEL), np.float32([[-999]])
    for form in (frame[:1], row, row.astype(int), sparse.csr_array(row), {"x": -999}):
        assert_allclose(booster.inplace_predict(form), [50], atol=0.1)
        is_named = isinstance(form, pd.DataFrame | dict)
        assert_allclose(booster.predict(DMatrix(form), validate_features=is_named), [50], atol=0.1)


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame, sparse.csr_array])
@pytest.mark.parametrize("marker", [-999, -99.9])
def test_pythons_missing_marker_is_saved(shell, form, marker):
    x = np.tile([[marker], [-2000], [2], [3]], (50, 1))
    XGBRegressor(n_estimators=40, missing=marker).fit(form(x), [50, 1, 2, 3] * 50).save_model(MODEL)
    booster = Booster(model_file=MODEL)
    assert_allclose(booster.inplace_predict(x[:1]), [50], atol=0.1)
    with shell.serve() as server:
        assert_allclose(server.predict(str(marker), "text/csv"), [50], atol=0.1)


def test_the_offset_column_is_remembered(shell):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.random(300), "m": random.uniform(-20, 20, 300)})
    shell.train(frame.assign(y=frame["x"] + frame["m"]), "--base-margin", "m")
    booster, row = Booster(model_file=MODEL), pd.DataFrame({"x": [0.5], "m": [10.0]})
    assert_allclose(shell.predict(row), [10.5], atol=0.1)
    assert_allclose(booster.inplace_predict(row), [10.5], atol=0.1)
    assert_allclose(booster.predict(DMatrix(row)), [10.5], atol=0.1)
    assert_allclose(booster.inplace_predict(row, base_margin=[3]), [3.5], atol=0.1)
    with pytest.warns(UserWarning, match='"m"'):
        assert_allclose(booster.inplace_predict(row[["x"]]), [0.5], atol=0.1)


def test_an_offset_that_is_not_given_is_zero(x):
    exposure = np.random.default_rng(1).uniform(0.5, 3, len(x))
    counts = np.random.default_rng(2).poisson(exposure * (1 + x[:, 0]))
    data = DMatrix(x, counts, base_margin=np.log(exposure))
    booster = train({"objective": "count:poisson"}, data, 20)
    expected = booster.inplace_predict(x, base_margin=np.zeros(len(x)))
    assert_array_equal(booster.inplace_predict(x), expected)
    assert_array_equal(booster.inplace_predict(x[:1]), expected[:1])
    assert_array_equal(booster.predict(DMatrix(x)), expected)


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
@pytest.mark.parametrize("file", [MODEL, "model.json"])
def test_all_but_the_boosters_predict_use_the_best_round(shell, x, y, file):
    frame = pd.DataFrame(x, columns=list("abcd"))
    model = XGBRegressor(n_estimators=20, early_stopping_rounds=5)
    model.fit(frame, y, eval_set=[(frame, (y + y.mean()) / 2)], verbose=False).save_model(file)
    booster, data = Booster(model_file=file), DMatrix(frame, y)
    best = booster[: booster.best_iteration + 1]
    assert booster.num_boosted_rounds() == best.num_boosted_rounds() + 5
    expected = best.predict(data)
    assert_array_equal(model.predict(frame), expected)
    assert_allclose(shell.predict(frame, model=file), expected, 1e-6)
    with shell.serve(file) as server:
        assert_allclose(server.predict(frame.to_json(orient="records")), expected, 1e-6)
    assert booster.evaluate(data) == best.evaluate(data)
    assert_array_equal(booster.explain(frame).values, best.explain(frame).values)
    whole = booster[:].predict(data)
    assert_array_equal(booster.predict(data), whole)
    assert_array_equal(booster.inplace_predict(x[:1]), whole[:1])
    assert booster.eval(data) == booster[:].eval(data)
    booster.best_iteration = 0
    assert booster.evaluate(data) == booster[:1].evaluate(data)


def test_training_further_keeps_the_constraints(shell):
    frame = pd.DataFrame({"x": np.arange(200) % 100, "y": np.arange(200) % 100})
    shell.train(frame, "monotone_constraints=[-1]", model="first.hedgerow")
    shell.train(frame, "--from", "first.hedgerow")
    low, high = shell.predict("x\n10\n90\n")
    assert high <= low
    booster = train({}, DMatrix(frame[["x"]], frame["y"]), 9, xgb_model="first.hedgerow")
    low, high = booster.inplace_predict([[10], [90]])
    assert high <= low


def test_a_model_of_sparse_rows_reads_a_dense_zero_as_absent():
    x = np.tile([[0.0, 1], [1, 1], [2, 1]], (50, 1))
    booster = train({}, DMatrix(sparse.csr_array(x), [1, 0, 3] * 50), 30)
    for form in (sparse.csr_array(x[:3]), x[:3], pd.DataFrame(x[:3]).astype({1: int})):
        assert_allclose(booster.inplace_predict(form), [1, 0, 3], atol=0.01)
    assert_allclose(booster.inplace_predict(x[:1]), [1], atol=0.01)
