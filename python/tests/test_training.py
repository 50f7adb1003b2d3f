"""`train`: parameters, validation, early stopping and continuing."""

import _thread
import threading

import numpy as np
import pytest

import hedgerow
from hedgerow import DMatrix, QuantileDMatrix, XGBoostError, train


@pytest.fixture(scope="module")
def data(x, y):
    return DMatrix(x, y)


@pytest.fixture(scope="module")
def unlearnable(x, y):
    """Its error grows with every round."""
    return DMatrix(x, 2 * y.mean() - y)


def raw(booster):
    return booster.save_raw("hedgerow")


def test_params_come_as_a_dict_or_pairs_and_none_is_skipped(data, booster):
    assert raw(train([("max_depth", 2), ("max_depth", np.int64(4))], data, 8)) == raw(booster)
    assert raw(train({"max_depth": 4, "eta": None, "nthread": 3}, data, 8)) == raw(booster)


def test_an_unknown_parameter_is_a_warning_at_the_callers_line(data):
    with pytest.warns(UserWarning, match="max_dpeth.*the closest is max_depth") as caught:
        train({"max_dpeth": 3}, data, 1)
    assert [warning.filename for warning in caught] == [__file__]


def test_a_warning_made_an_error_ends_training(data):
    with pytest.raises(UserWarning, match="colour"):
        train({"colour": "green"}, data, 10**9)


def test_scores_are_kept_and_printed(x, y, data, capsys):
    history = {}
    valid = QuantileDMatrix(x[:50] + 0.5, y[:50], ref=data)
    params, evals = {"eval_metric": ["rmse", "mae"]}, [(data, "train"), (valid, "valid")]
    booster = train(params, data, 6, evals, evals_result=history, verbose_eval=4)

    errors = booster.inplace_predict(x[:50] + 0.5) - y[:50]
    assert history["valid"]["mae"][-1] == pytest.approx(np.abs(errors).mean(), 1e-5)
    series = [(name, metric) for name in ("train", "valid") for metric in ("rmse", "mae")]
    assert capsys.readouterr().out.splitlines() == [
        f"[{round_idx}]" + "".join(f"\t{s}-{m}:{history[s][m][round_idx]:.5f}" for s, m in series)
        for round_idx in (0, 4, 5)
    ]


@pytest.mark.parametrize(("verbose_eval", "n_lines"), [(True, 5), (2, 3), (False, 0), (None, 0)])
def test_verbose_eval_sets_how_much_is_printed(data, capsys, verbose_eval, n_lines):
    train({}, data, 5, [(data, "train")], verbose_eval=verbose_eval)
    assert len(capsys.readouterr().out.splitlines()) == n_lines


def test_early_stopping_keeps_later_rounds(data, unlearnable):
    history, evals = {}, [(data, "train"), (unlearnable, "valid")]
    booster = train({}, data, 50, evals, early_stopping_rounds=3, evals_result=history)
    assert (booster.best_iteration, booster.num_boosted_rounds()) == (0, 4)
    assert booster.best_score == history["valid"]["rmse"][0]
    upward = train({}, data, 7, evals, early_stopping_rounds=3, maximize=True)
    assert upward.best_iteration == 6


def test_only_early_stopping_gives_a_best_round(data):
    with pytest.warns(UserWarning, match="maximize is unused"):
        booster = train({}, data, 2, maximize=True)
    assert not hasattr(booster, "best_iteration")


def test_continuing_equals_training_at_once(data, booster, tmp_path):
    half = train({"max_depth": 4}, data, 4)
    half.save_model(tmp_path / "half.hedgerow")
    for start in (half, raw(half), tmp_path / "half.hedgerow"):
        assert raw(train({"max_depth": 4}, data, 4, xgb_model=start)) == raw(booster)
    assert half.num_boosted_rounds() == 4


def test_a_continued_booster_supplies_the_parameters_left_out(data):
    half = train({"max_depth": 2, "learning_rate": 0.1}, data, 2)
    expected = train({"max_depth": 2, "eta": 0.5}, data, 2, xgb_model=raw(half))
    assert raw(train({"eta": 0.5}, data, 2, xgb_model=half)) == raw(expected)


def test_max_bin_is_the_same_in_either_matrix(x, y, data):
    params, binned = {"max_bin": 4}, QuantileDMatrix(x, y, max_bin=4)
    assert raw(train(params, binned, 3, [(binned, "train")])) == raw(train(params, data, 3))
    assert raw(train(params, data, 3)) != raw(train({}, data, 3))
    assert raw(train({}, binned, 3)) == raw(train(params, data, 3))
    with pytest.raises(XGBoostError, match="max_bin"):
        train({"max_bin": 8}, binned)
    with pytest.raises(XGBoostError, match="that of ref is 4"):
        QuantileDMatrix(x, y, max_bin=8, ref=binned)


def test_ctrl_c_from_another_thread_stops_training(data):
    # The timer can fire only if training lets go of the GIL.
    threading.Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        train({}, data, 10**9)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"params": {"eta": -1}}, 'parameter eta: got "-1"'),
        ({"params": {"nthread": "all"}}, 'parameter nthread: got "all"'),
        ({"params": {"objective": "binary:logistic"}}, "the label is"),
        ({"dtrain": DMatrix([[1]])}, "has no labels"),
        ({"dtrain": DMatrix(np.empty((0, 1)), [])}, "has no rows"),
        ({"num_boost_round": -1}, "num_boost_round is -1"),
        ({"early_stopping_rounds": 2}, "needs a validation set"),
        ({"evals": [(DMatrix([[1]], [1]), "narrow")]}, '"narrow": the data has 1 columns'),
        ({"evals": [(DMatrix([[1]], [1]), "a")] * 2}, 'two of evals are named "a"'),
        ({"evals": [(QuantileDMatrix([[1]], [1]), "a")]}, "ref=dtrain"),
    ],
)
def test_bad_jobs_are_refused(data, arguments, message):
    with pytest.raises(XGBoostError, match=message):
        train(**{"params": {}, "dtrain": data} | arguments)


def test_arguments_of_the_wrong_type_are_named(x, data):
    with pytest.raises(TypeError, match="dtrain is a ndarray"):
        train({}, x)
    with pytest.raises(TypeError, match="Invalid type for the `evals`"):
        train({}, data, evals=[data])
    with pytest.raises(TypeError, match="params must be"):
        train(["eta"], data)
    assert issubclass(hedgerow.XGBoostError, ValueError)
