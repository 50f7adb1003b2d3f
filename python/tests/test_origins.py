"""Large numbers and times that float32 would merge."""

import pickle

import numpy as np
import onnxruntime
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hedgerow
from hedgerow import DMatrix, QuantileDMatrix, XGBoostError, XGBRegressor

EXACT = {"eta": 1, "lambda": 0, "min_child_weight": 0}
DAYS = pd.DataFrame({"day": [20_180_131, 20_180_132, 20_180_133]})
Y = np.array([0.0, 1.0, 5.0])


def fitted(data, **arguments):
    return hedgerow.train(EXACT, DMatrix(data, Y, **arguments), 1)


@pytest.mark.parametrize(
    "frame",
    [
        DAYS,
        DAYS.astype(np.float64),
        DAYS.assign(other=0.5),
        pl.from_pandas(DAYS),
        pd.DataFrame({"at": pd.date_range("2024-03-01 06:00", periods=3, freq="s")}),
    ],
)
def test_neighbours_stay_apart(frame):
    booster = pickle.loads(pickle.dumps(fitted(frame)))
    for matrix in (DMatrix(frame), QuantileDMatrix(frame)):
        assert_allclose(booster.predict(matrix), Y, atol=1e-6)
    for row, label in enumerate(Y):
        assert_allclose(booster.inplace_predict(frame[row : row + 1]), [label], atol=1e-6)
        assert_allclose(booster.predict(DMatrix(frame[row : row + 1])), [label], atol=1e-6)
    model = XGBRegressor(n_estimators=1, learning_rate=1, reg_lambda=0, min_child_weight=0)
    model.fit(frame, Y, eval_set=[(frame[:1], Y[:1])], verbose=False)
    assert_allclose(model.predict(frame), Y, atol=1e-6)
    assert model.evals_result()["validation_0"]["rmse"][0] < 1e-6


def test_a_named_array_is_a_frame_and_any_array_is_read_for_its_model():
    booster = fitted(DAYS.to_numpy(), feature_names=["day"])
    assert booster.get_dump() == fitted(DAYS).get_dump()
    assert_allclose(booster.inplace_predict(DAYS.to_numpy()), Y, atol=1e-6)
    assert_allclose(booster.inplace_predict(DAYS.to_numpy(np.float64)[:1]), Y[:1], atol=1e-6)
    with pytest.warns(UserWarning, match='column "day" came as 32-bit floats'):
        booster.inplace_predict(DAYS.to_numpy(np.float32))


def test_batches_share_one_origin():
    class Rows(hedgerow.DataIter):
        def reset(self):
            self.rows = [2, 1, 0]

        def next(self, input_data):
            if not self.rows:
                return False
            row = self.rows.pop()
            input_data(data=DAYS[row : row + 1], label=Y[row : row + 1])
            return True

    booster = hedgerow.train(EXACT, hedgerow.ExtMemQuantileDMatrix(Rows()), 1)
    assert booster.get_dump() == fitted(DAYS).get_dump()


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")  # From importing shap.
def test_values_and_thresholds_come_back_as_they_were_given():
    booster = fitted(DAYS)
    assert_array_equal(DMatrix(DAYS).get_data().toarray(), DAYS)
    explanation = booster.explain(DAYS)
    assert_array_equal(explanation.data, DAYS)
    assert_allclose(explanation.values[:, 0] + explanation.base_values, Y, atol=1e-6)
    assert set(booster.trees_to_dataframe()["Split"].dropna()) == {20_180_132, 20_180_133}
    page = booster.report(DMatrix(DAYS, Y)).html
    assert "&lt; 20180133" in page
    assert ">20180131<" in page


def test_onnx_takes_doubles_and_xgboosts_formats_are_refused(tmp_path):
    days = pd.DataFrame({"day": [*DAYS["day"], 0]})
    booster = hedgerow.train(EXACT, DMatrix(days, [*Y, 9], missing=0), 1)
    booster.save_model(tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    (values,) = session.run(["prediction"], {"features": days.to_numpy(np.float64)})
    assert_allclose(values[:, 0], [*Y, 9], atol=1e-6)
    with pytest.raises(XGBoostError, match='cannot hold column "day"'):
        booster.save_raw("json")
    assert fitted(DAYS.astype(np.float32)).save_raw("json")


def test_a_linear_models_coefficients_apply_to_the_values_as_given():
    model = XGBRegressor(booster="gblinear", n_estimators=50).fit(DAYS, Y)
    by_hand = DAYS.to_numpy(np.float64) @ model.coef_ + model.intercept_
    assert_allclose(by_hand, model.predict(DAYS), atol=1e-4)


def test_labels_that_lose_precision_are_named():
    x = np.arange(3.0).reshape(3, 1)
    with pytest.warns(UserWarning, match='column "day" has values too close together'):
        DMatrix(x, DAYS["day"])
    with pytest.warns(UserWarning, match="the label has values too close together"):
        XGBRegressor(n_estimators=1).fit(x, DAYS["day"].to_numpy())
