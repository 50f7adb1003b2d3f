"""Rounds that Python drives: callbacks, objectives of its own, and `Booster.update`."""

import os
import signal
import subprocess
import sys

import numpy as np
import pytest

import hedgerow
from hedgerow import Booster, DMatrix, XGBoostError
from hedgerow.callback import EarlyStopping, TrainingCallback


def raw(booster):
    return booster.save_raw("hedgerow")


@pytest.mark.parametrize(
    "params",
    [
        {"subsample": 0.6, "colsample_bynode": 0.6},
        {"booster": "dart", "rate_drop": 0.4},
        {"booster": "gblinear"},
    ],
)
def test_every_way_to_train_gives_the_same_bytes(x, y, params):
    params, data, valid = (
        params | {"base_score": 9},
        DMatrix(x[:200], y[:200]),
        DMatrix(x[200:], y[200:]),
    )
    options = {"evals": [(data, "train"), (valid, "valid")], "verbose_eval": False}
    expected = raw(hedgerow.train(params, data, 6, evals_result=(scores := {}), **options))

    def squared_error(margins, data):
        return margins - data.get_label(), np.ones_like(margins)

    for more in [{"callbacks": [TrainingCallback()]}, {"obj": squared_error}]:
        assert (
            raw(hedgerow.train(params, data, 6, evals_result=(own := {}), **options, **more))
            == expected
        )
        assert own == scores
    stepped = Booster(params, [data])
    for idx in range(6):
        stepped.update(data, idx)
        stepped = stepped.copy() if idx == 2 else stepped
    assert raw(stepped) == expected
    assert stepped.eval(valid) == f"[0]\teval-rmse:{scores['valid']['rmse'][-1]:.17f}"


@pytest.mark.parametrize("params", [{"booster": "dart", "rate_drop": 0.5}, {"booster": "gblinear"}])
def test_the_best_model_is_as_it_was_at_its_round(x, y, params):
    data, evals = DMatrix(x, y), [(DMatrix(x, y / 2 + 5), "other")]
    best = hedgerow.train(
        params, data, 99, evals, verbose_eval=False, callbacks=[EarlyStopping(2, save_best=True)]
    )
    expected = hedgerow.train(params, data, best.best_iteration + 1)
    assert best.best_iteration < 96
    np.testing.assert_array_equal(best.inplace_predict(x), expected.inplace_predict(x))


def test_bad_derivatives_are_refused_and_leave_the_model_sound(x, y):
    booster, data, ones = Booster({}), DMatrix(x, y), np.ones(300)
    for grad, problem in [
        (ones[1:], "shape"),
        (ones * np.nan, "row 0: the gradient is NaN"),
        (None, "either"),
    ]:
        with pytest.raises(XGBoostError, match=problem):
            booster.boost(data, 0, grad=grad, hess=ones)
    booster.boost(data, 0, grad=0.5 - y, hess=ones)
    assert raw(booster) == raw(hedgerow.train({"base_score": 0.5}, data, 1))
    with pytest.raises(XGBoostError, match="checkpoint"):
        hedgerow.train({}, data, callbacks=[TrainingCallback()], checkpoint="saved")


def test_a_changed_matrix_is_trained_on_as_it_now_is(x, y):
    data = DMatrix(x, y)
    booster = hedgerow.train({}, data, 1)
    expected = hedgerow.train({}, DMatrix(x, -y), 1, xgb_model=hedgerow.train({}, data, 2))
    booster.update(data, 1)
    data.set_label(-y)
    booster.update(data, 2)
    assert raw(booster) == raw(expected)


@pytest.mark.skipif(os.name != "posix", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_trains_and_predicts(x, y):
    def job():
        return hedgerow.train({}, DMatrix(np.tile(x, (99, 1)), np.tile(y, 99)), 2).inplace_predict(
            x
        )

    expected = job()
    if (child := os.fork()) == 0:
        try:
            signal.alarm(60)
            os._exit(0 if np.array_equal(job(), expected) else 1)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0


def test_the_package_runs_the_command(booster, tmp_path):
    booster.save_model(tmp_path / "m")
    command = [sys.executable, "-m", "hedgerow", "inspect"]
    assert b"reg:squarederror" in subprocess.check_output([*command, tmp_path / "m"])
    assert subprocess.run(command, capture_output=True).returncode == 2
