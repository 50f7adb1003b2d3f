"""Training a round at a time, with `Booster.update` and `boost`, and its cached margins."""

import gc
import os
import signal
import subprocess
import sys
import weakref

import numpy as np
import pandas as pd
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


def test_bad_derivatives_are_refused_and_leave_the_model_unharmed(x, y):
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


def test_a_changed_matrix_is_trained_on_as_it_now_is(x, y):
    data = DMatrix(x, y)
    booster = hedgerow.train({}, data, 1)
    expected = hedgerow.train({}, DMatrix(x, -y), 1, xgb_model=hedgerow.train({}, data, 2))
    booster.update(data, 1)
    data.set_label(-y)
    booster.update(data, 2)
    assert raw(booster) == raw(expected)


BOOSTERS = [{"subsample": 0.7}, {"booster": "dart", "rate_drop": 0.4}, {"booster": "gblinear"}]


def assert_predicts_afresh(booster, matrix, exactly=True):
    """Compares with a copy, which caches nothing. Dropout caches its margins in fixed point."""
    cached, fresh = booster.predict(matrix), booster.copy().predict(matrix)
    np.testing.assert_allclose(
        cached, fresh, rtol=0 if exactly else 1e-5, atol=0 if exactly else 1e-5
    )


@pytest.mark.parametrize("params", BOOSTERS)
def test_matrices_in_turn_give_the_model_of_one_job_after_another(x, y, params):
    offsets = np.linspace(-1, 1, 100)
    matrices = [DMatrix(x[:200], y[:200]), DMatrix(x[200:], y[200:], weight=offsets + 1)]
    unlabelled, shifted = DMatrix(x[::3]), DMatrix(x[::3], base_margin=offsets)
    stepped, chained = Booster(params), None
    for idx in range(8):
        stepped.update(matrices[idx % 2], idx)
        chained = hedgerow.train(params, matrices[idx % 2], 1, xgb_model=chained)
        # Some margins fall several rounds behind before they are asked for.
        for matrix in [*matrices, unlabelled, shifted][: 1 + idx % 4]:
            assert_predicts_afresh(stepped, matrix, exactly="rate_drop" not in params)
    assert raw(stepped) == raw(chained)


def test_margins_follow_new_categories_and_offsets():
    def matrix(kinds, **more):
        frame = pd.DataFrame({"kind": kinds * 20})
        return DMatrix(frame, frame["kind"].map({"ash": 1, "oak": 5, "yew": 20}), **more)

    first, second = matrix(["ash", "oak"]), matrix(["yew", "ash"])
    third = matrix(["oak", "yew"], base_margin=np.ones(40))
    stepped, chained = Booster({}), None
    for idx, data in enumerate([first, first, second, first, third, second]):
        stepped.update(data, idx)
        chained = hedgerow.train({}, data, 1, xgb_model=chained)
        assert_predicts_afresh(stepped, first)
    assert raw(stepped) == raw(chained)


@pytest.mark.parametrize("method", ["hist", "approx", "exact"])
def test_new_weights_apply_to_the_next_round(x, y, method):
    """Every value has a bin of its own, so the cuts do not depend on the weights."""
    params, rng, data = {"tree_method": method}, np.random.default_rng(0), DMatrix(x, y)
    stepped, chained = Booster(params), None
    for idx in range(4):
        data.set_weight(weights := rng.integers(1, 5, len(y)))
        stepped.update(data, idx)
        chained = hedgerow.train(params, DMatrix(x, y, weights), 1, xgb_model=chained)
    assert raw(stepped) == raw(chained)


def test_rows_that_began_with_no_weight_are_learnt_once_they_have_some():
    x = np.arange(200.0).reshape(-1, 1)
    y = np.where(x[:, 0] < 150, 0.0, 10.0)
    data, booster = DMatrix(x, y, weight=x[:, 0] < 100), Booster({"eta": 1, "lambda": 0})
    booster.update(data, 0)
    assert_predicts_afresh(booster, data)
    data.set_weight(np.ones(200))
    booster.update(data, 1)
    np.testing.assert_allclose(booster.predict(data), y, atol=1e-5)
    assert_predicts_afresh(booster, data)


def test_predicting_between_the_halves_of_a_dropout_round_drops_no_trees(x, y):
    data, other = DMatrix(x, y), DMatrix(x[:50])
    booster = Booster({"booster": "dart", "rate_drop": 1})
    for idx in range(3):
        booster.update(data, idx)
    dropped = booster.predict(data, output_margin=True, training=True)
    assert np.ptp(dropped) == 0
    for matrix in (data, other):
        assert_predicts_afresh(booster, matrix, exactly=False)


def test_a_booster_keeps_no_matrix_alive(x, y):
    booster, data = Booster({}), DMatrix(x, y)
    for idx in range(6):
        booster.update(data, idx)
        batch = DMatrix(x[idx::6])
        assert_predicts_afresh(booster, batch)
        booster.predict(batch, iteration_range=(0, 1))
        reference = weakref.ref(batch)
        del batch
        gc.collect()
        assert reference() is None


@pytest.mark.parametrize("params", BOOSTERS[:2])
def test_each_length_of_a_model_predicts_as_its_slice(x, y, params):
    data = DMatrix(x, y > 10)
    booster = hedgerow.train(params | {"objective": "binary:logistic"}, data, 6)
    for end in [1, 2, 5, 5, 3, 6]:
        expected = booster[:end].predict(data)
        np.testing.assert_array_equal(booster.predict(data, iteration_range=(0, end)), expected)
    data.set_base_margin(np.ones(len(y)))
    np.testing.assert_array_equal(
        booster.predict(data, iteration_range=(0, 6)), booster.predict(data)
    )
    with pytest.raises(XGBoostError, match="the model has 6"):
        booster.predict(data, iteration_range=(0, 7))


def test_parameters_set_between_rounds_give_the_model_of_one_job_after_another(x, y):
    params, data = {"subsample": 0.5}, DMatrix(x, y)
    stepped, chained = Booster(params), None
    for idx, change in enumerate(
        [{}, {"eta": 0.1}, {"seed": 4}, {"max_bin": 4}, {"eval_metric": "mae"}]
    ):
        stepped.set_param(change)
        stepped.update(data, idx)
        chained = hedgerow.train(params := params | change, data, 1, xgb_model=chained)
    assert raw(stepped) == raw(chained)
    assert "mae" in stepped.eval(data)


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
