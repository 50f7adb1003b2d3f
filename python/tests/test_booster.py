"""`Booster`: prediction, saving and loading."""

import copy
import doctest
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hedgerow
from hedgerow import Booster, DMatrix, XGBoostError, train


@pytest.mark.parametrize(
    ("params", "n_values", "n_margins"),
    [
        ({}, 1, 1),
        ({"objective": "multi:softmax", "num_class": 3}, 1, 3),
        ({"objective": "multi:softprob", "num_class": 3}, 3, 3),
    ],
)
@pytest.mark.parametrize("n_rows", [0, 1, 5])
def test_one_output_is_flat_unless_strict(x, y, params, n_values, n_margins, n_rows):
    booster, rows = train(params, DMatrix(x, y % 3), 2), x[:n_rows]
    for predict_type, width in (("value", n_values), ("margin", n_margins)):
        strict = booster.predict(DMatrix(rows), predict_type == "margin", strict_shape=True)
        assert (strict.shape, strict.dtype) == ((n_rows, width), np.float32)
        plain = booster.inplace_predict(rows, predict_type=predict_type)
        assert_array_equal(plain, strict[:, 0] if width == 1 else strict, strict=True)


def test_margins_come_before_the_link(x, y):
    booster = train({"objective": "binary:logistic"}, DMatrix(x, y > 20), 3)
    margins = booster.predict(DMatrix(x), output_margin=True)
    assert_allclose(booster.inplace_predict(x), 1 / (1 + np.exp(-margins)), 1e-5)


def test_base_margin_replaces_the_intercept(x, y):
    booster = train({}, DMatrix(x, np.c_[y, -y]), 3)
    margins = np.arange(2 * len(x)).reshape(-1, 2)
    expected = booster.inplace_predict(x, base_margin=0 * margins) + margins
    assert_allclose(booster.predict(DMatrix(x, base_margin=margins)), expected, atol=1e-3)
    assert_allclose(booster.inplace_predict(x, base_margin=margins.ravel()), expected, atol=1e-3)


def test_iteration_range_selects_rounds(x, y, booster):
    shorter = train({"max_depth": 4}, DMatrix(x, y), 3)
    first = booster.inplace_predict(x, iteration_range=(0, 3))
    assert_array_equal(first, shorter.inplace_predict(x))
    rest = booster.inplace_predict(x, iteration_range=(3, 0), base_margin=first)
    assert_allclose(rest, booster.inplace_predict(x), atol=1e-4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"iteration_range": (0, 9)}, "the model has 8"),
        ({"iteration_range": (3, 1)}, "asked for rounds 3..1"),
        ({"iteration_range": (-1, 1)}, "start of iteration_range is -1"),
        ({"predict_type": "leaf"}, "predict_type is 'leaf'"),
        ({"data": [[1, 2]]}, "2 columns; the model needs 4"),
    ],
)
def test_bad_predictions_are_refused(x, booster, arguments, message):
    with pytest.raises(XGBoostError, match=message):
        booster.inplace_predict(**{"data": x} | arguments)


def test_threads_share_a_booster(x, booster):
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(booster.inplace_predict, np.array_split(x, 30)))
    assert_array_equal(np.concatenate(parts), booster.inplace_predict(x))


def test_a_model_survives_every_round_trip(trees, tmp_path):
    frame, height = trees
    data = DMatrix(frame, height)
    booster = train({}, data, 4, [(data, "train")], early_stopping_rounds=2)
    path = tmp_path / "trees.hedgerow"
    booster.save_model(path)
    assert booster.save_raw("hedgerow") == path.read_bytes()
    loaded = Booster()
    loaded.load_model(str(path))
    from_bytes = Booster({"nthread": 1}, model_file=booster.save_raw("hedgerow"))
    for twin in (loaded, from_bytes, pickle.loads(pickle.dumps(booster)), copy.deepcopy(booster)):
        assert_array_equal(twin.inplace_predict(frame), booster.predict(data))
        assert (twin.best_iteration, twin.best_score) == (3, booster.best_score)


def test_an_empty_booster_says_so():
    with pytest.raises(XGBoostError, match="has no model"):
        pickle.loads(pickle.dumps(Booster())).inplace_predict([[1]])


@pytest.mark.parametrize(
    ("extension", "raw_format"), [("json", "json"), ("ubj", "ubj"), ("bin", "deprecated")]
)
def test_xgboosts_formats_keep_the_predictions(x, booster, tmp_path, extension, raw_format):
    booster.save_model(path := tmp_path / f"model.{extension}")
    raw = booster.save_raw(raw_format)
    assert raw == path.read_bytes() != booster.save_raw("hedgerow")
    for source in (path, raw):
        assert_array_equal(
            Booster(model_file=source).inplace_predict(x), booster.inplace_predict(x)
        )


def test_raw_bytes_are_ubjson_unless_another_known_format_is_named(booster):
    assert booster.save_raw() == booster.save_raw("ubj")
    with pytest.raises(XGBoostError, match="yaml"):
        booster.save_raw("yaml")


def test_a_damaged_model_is_refused_and_the_old_one_kept(booster):
    twin = copy.copy(booster)
    with pytest.raises(XGBoostError, match="damaged"):
        twin.load_model(booster.save_raw("hedgerow")[:-9])
    assert twin.save_raw("hedgerow") == booster.save_raw("hedgerow")


def test_the_operating_systems_errors_keep_their_types(booster, tmp_path):
    with pytest.raises(FileNotFoundError) as caught:
        Booster(model_file=tmp_path / "absent")
    assert caught.value.filename == str(tmp_path / "absent")
    with pytest.raises(FileNotFoundError, match="folder does not exist"):
        booster.save_model(tmp_path / "absent" / "model")
    with pytest.raises(IsADirectoryError):
        booster.save_model(tmp_path)


def test_the_package_needs_only_numpy():
    program = (
        "import sys; sys.modules.update(pandas=None, scipy=None); import hedgerow as h;"
        "print(h.train({}, h.DMatrix([[0], [1]], [2, 2])).inplace_predict([[0]]))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[2.]"


def test_the_documented_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    guide = Path(__file__).parents[2] / "docs" / "python.md"
    for results in (doctest.testmod(hedgerow), doctest.testfile(str(guide), module_relative=False)):
        assert results.attempted > 0
        assert results.failed == 0


def test_a_slice_predicts_as_its_rounds_do(booster, x):
    assert_array_equal(booster[2:5].inplace_predict(x), booster.inplace_predict(x, (2, 5)))
    assert_array_equal(booster[3].inplace_predict(x), booster.inplace_predict(x, (3, 4)))
    assert booster[:].save_raw("hedgerow") == booster.save_raw("hedgerow")
    assert booster[1::3][1].save_raw("hedgerow") == booster[4].save_raw("hedgerow")
    assert [part.num_boosted_rounds() for part in booster] == [1] * 8


@pytest.mark.parametrize(
    ("rounds", "error"),
    [
        (8, IndexError),
        (slice(0, 9), IndexError),
        (-1, XGBoostError),
        (slice(3, 3), XGBoostError),
        (slice(0, 4, 0), XGBoostError),
        ("first", TypeError),
    ],
)
def test_a_slice_of_absent_rounds_is_refused(booster, rounds, error):
    with pytest.raises(error):
        booster[rounds]
