"""Pickles and models of format 1 open whole, and predict as they did."""

import json
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from version_1.record import FOLDER, table

from hedgerow import DMatrix, XGBClassifier, XGBRegressor

PREDICTIONS = json.loads((FOLDER / "predictions.json").read_text())
X, Y = table()


def unpickled(name):
    return pickle.loads((FOLDER / f"{name}.pickle").read_bytes())


@pytest.mark.parametrize("name", PREDICTIONS)
def test_a_pickle_predicts_as_it_did(name):
    old, expected = unpickled(name), PREDICTIONS[name]
    for model in (old, pickle.loads(pickle.dumps(old))):
        assert model.predict(X).tolist() == expected["estimator"]
        assert model.get_booster().inplace_predict(X).tolist() == expected["booster"]
        assert model.get_booster().predict(DMatrix(X)).tolist() == expected["booster"]
        rounds = (0, getattr(model, "best_iteration", -1) + 1)
        matrix = DMatrix(X, missing=model.missing)
        assert_array_equal(
            model.get_booster().predict(matrix, output_margin=True, iteration_range=rounds),
            model.predict(X, output_margin=True),
        )
        assert model.get_params()["max_depth"] == 3
        assert model.feature_importances_.shape == (X.shape[1],)


def test_a_model_that_stopped_early_keeps_its_best_round():
    (loaded := XGBRegressor(missing=-999)).load_model(FOLDER / "regressor.hedgerow")
    assert loaded.best_iteration + 3 == loaded.get_booster().num_boosted_rounds()
    assert loaded.predict(X).tolist() == PREDICTIONS["regressor"]["estimator"]


@pytest.mark.parametrize("extension", ["pickle", "hedgerow", "ubj"])
def test_numbered_classes_are_kept_and_saved_anew(extension):
    expected = np.array(PREDICTIONS["numbered-classes"]["estimator"])
    if extension == "pickle":
        model = unpickled("numbered-classes")
    else:
        (model := XGBClassifier()).load_model(FOLDER / f"numbered-classes.{extension}")
    (again := XGBClassifier()).load_model(model.get_booster().save_raw("hedgerow"))
    for one in (model, again):
        assert_array_equal(one.predict(X), expected, strict=True)
    more = XGBClassifier(n_estimators=1).fit(
        X[expected > 1], expected[expected > 1], xgb_model=model
    )
    assert more.classes_.tolist() == [1, 2, 3]
