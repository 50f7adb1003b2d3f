"""The estimators that need no tuning."""

import os
import pickle
import signal
import subprocess
import threading
import time
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest
import xgboost
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator

import hedgerow

pytestmark = pytest.mark.filterwarnings(
    "ignore:.*32-bit floats keep only to", "ignore::PendingDeprecationWarning"
)


def shop(n_rows, first_day, seed):
    """Sales that depend on the store, the price, the weekday and the hour."""
    rng = np.random.default_rng(seed)
    hours = pd.to_timedelta(rng.integers(24 * 400, size=n_rows), unit="h")
    frame = pd.DataFrame(
        {
            "store": pd.Categorical.from_codes(
                rng.integers(20, size=n_rows), list("abcdefghijklmnopqrst")
            ),
            "price": rng.random(n_rows, np.float32),
            "when": pd.Timestamp(first_day) + hours,
        }
    )
    when = frame["when"].dt
    y = (
        frame["store"].cat.codes % 3
        - 2 * frame["price"]
        + 2 * (when.day_of_week == 5)
        + (when.hour == 12)
    )
    return frame, y + 0.1 * rng.standard_normal(n_rows)


@pytest.fixture(scope="module")
def fitted():
    return hedgerow.AutoRegressor(effort="fast").fit(*shop(2000, "2021-01-01", 0))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["AutoRegressor", "AutoClassifier"])
def test_scikit_learns_checks_pass(name):
    results = check_estimator(getattr(hedgerow, name)(effort="fast"), on_fail=None)
    assert len(results) > 40
    assert [
        (one["check_name"], one["exception"]) for one in results if one["status"] == "failed"
    ] == []


def test_it_predicts_later_dates_with_intervals_and_explains_by_column(fitted):
    frame, y = shop(1000, "2030-01-01", 1)
    assert np.sqrt(np.mean((fitted.predict(frame) - y) ** 2)) < 0.15 < fitted.constant_score_ / 5
    _, low, high = fitted.predict_interval(frame).T
    assert 0.85 < np.mean((low <= y) & (y <= high)) < 0.97
    assert f"rmse {fitted.oof_score_:.5f}, where a constant" in fitted.summary_
    assert fitted.explain(frame[:5]).values.shape == (5, 3) == (5, len(fitted.feature_importances_))
    assert "out of fold" in fitted.report(frame, y).html
    assert_array_equal(pickle.loads(pickle.dumps(fitted)).predict(frame), fitted.predict(frame))


@pytest.mark.filterwarnings("ignore:the model is saved without")
def test_onnx_and_the_server_work_out_the_parts_of_dates_and_xgboost_is_given_them(fitted, shell):
    frame = pd.concat(
        [shop(100, "2030-01-01", 1)[0], shop(100, "1960-01-01", 2)[0]], ignore_index=True
    )
    frame.loc[0, "when"] = pd.NaT
    expected = fitted.predict(frame)
    for name in ("model.hedgerow", "model.onnx", "model.json"):
        fitted.save_model(name)
    with shell.serve() as server:
        assert_allclose(server.predict(frame.to_csv(index=False), "text/csv"), expected, atol=1e-5)

    seconds = (frame["when"] - pd.Timestamp(0)).dt.total_seconds()
    numbers = np.column_stack([frame["store"].cat.codes, frame["price"], seconds]).astype(
        np.float32
    )
    [values] = onnxruntime.InferenceSession("model.onnx").run(["prediction"], {"features": numbers})
    assert_allclose(values[:, 0], expected, atol=1e-4)

    peer, when = xgboost.Booster(model_file="model.json"), frame["when"].dt
    fields = {
        "weekday": when.day_of_week,
        "month": when.month,
        "day of month": when.day,
        "hour": when.hour,
    }
    columns = frame.assign(when=seconds, **{f"when ({name})": own for name, own in fields.items()})
    assert_allclose(peer.inplace_predict(columns[peer.feature_names]), expected, atol=1e-4)


def test_a_classifier_keeps_its_classes_and_names_a_leak(trees, tmp_path):
    frame, height = trees
    y = np.where(height > 8, "tall", "short")
    with pytest.warns(UserWarning, match='"kind" alone predicts the label suspiciously well'):
        model = hedgerow.AutoClassifier(effort="fast", positive_class="short").fit(frame, y)
    assert model.suspicious_features_ == ["kind"]
    assert_array_equal(model.predict(frame), y)
    assert_array_equal(model.predict_set(frame), y[:, None] == model.classes_)
    model.save_model(tmp_path / "m.hedgerow")
    loaded = clone(model)
    loaded.load_model(tmp_path / "m.hedgerow")
    assert_array_equal(loaded.predict_proba(frame), model.predict_proba(frame))


def test_folds_follow_groups_or_time():
    frame, y = shop(400, "2021-01-01", 0)
    model = hedgerow.AutoRegressor(effort="fast")
    assert "(400 rows, 3 folds)" in model.fit(frame, y, groups=np.arange(400) % 3).summary_
    assert "the latest rows" in model.fit(frame, y, time="when").summary_
    with pytest.raises(ValueError, match="holds text"):
        model.fit(frame, y, time=frame["when"].astype(str))
    with pytest.raises(ValueError, match="not both"):
        model.fit(frame, y, time="when", groups=frame["store"])


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"effort": "hard"}, "fast, good"),
        ({"time_limit": "5m"}, "number of seconds"),
        ({"objective": lambda y, margins: 0}, "by name"),
    ],
)
def test_bad_settings_are_refused(options, problem, x, y):
    with pytest.raises(ValueError, match=problem):
        hedgerow.AutoRegressor(**options).fit(x, y)


def slow_table():
    features = np.random.default_rng(0).random((5000, 8), np.float32)
    return features, np.sin(9 * features).prod(axis=1) + features.sum(axis=1)


def test_a_time_limit_and_ctrl_c_give_the_best_so_far(capsys):
    timed = hedgerow.AutoRegressor(effort="best", time_limit=1.5, verbose=True).fit(*slow_table())
    assert "candidate 1 of" in (shown := capsys.readouterr().err)
    assert timed.summary_ in shown
    interrupted = hedgerow.AutoRegressor(effort="best")
    threading.Timer(1, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.warns(UserWarning, match="interrupted"):
        interrupted.fit(*slow_table())
    for model in (timed, interrupted):
        assert "stopped early" in model.summary_
        assert model.oof_score_ < model.constant_score_


def test_ctrl_c_saves_the_commands_best_so_far(shell):
    features, y = slow_table()
    pd.DataFrame(features).add_prefix("x").assign(y=y).to_csv("t.csv", index=False)
    command = [
        os.environ["HEDGEROW"],
        *["train", "t.csv", "--label", "y", "--auto=best", "-o", "model.hedgerow"],
    ]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as job:
        next(line for line in job.stderr if "suits the labels" in line)
        time.sleep(1)
        job.send_signal(signal.SIGINT)
        assert "stopped early" in job.communicate(timeout=60)[0]
        assert job.returncode == 130
    assert np.std(shell.predict(Path("t.csv")) - y) < np.std(y)
