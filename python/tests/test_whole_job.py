"""From a file to a validated and explained model: what the command line does, from Python."""

import _thread
import gzip
import json
import threading
from html import unescape

import numpy as np
import pytest

import hedgerow
from hedgerow import DMatrix, XGBoostError, cross_validate, read_table, train


def raw(booster):
    return booster.save_raw("hedgerow")


def test_a_file_as_people_save_it_is_read_like_the_array_of_its_values(tmp_path, x, y, booster):
    rows = (
        f"{row};{a + 0.5:.1f};{b:.0f} €;{c:.0f};{d:.0f};{label:.0f}".replace(".", ",")
        for row, ((a, b, c, d), label) in enumerate(zip(x, y, strict=True))
    )
    path = tmp_path / "saved.csv.gz"
    path.write_bytes(gzip.compress("\r\n".join(["id;a;b;c;d;Y", *rows]).encode("utf-16")))
    data = read_table(path, "y", ignore="id")
    assert data.feature_names == ["a", "b", "c", "d"]
    model = train({"max_depth": 4}, data, 8)
    np.testing.assert_array_equal(model.predict(data), booster.inplace_predict(x))

    new = tmp_path / "new.csv"
    new.write_text("d,c,b,a\n3,2,1,0.5\n")
    expected = booster.inplace_predict([[0, 1, 2, 3]])
    np.testing.assert_array_equal(model.predict(read_table([new], like=model)), expected)
    assert model.evaluate(read_table(path, like=data)) == model.evaluate(data, "rmse")


def test_what_a_file_leaves_in_doubt_is_settled_by_a_keyword(tmp_path):
    path = tmp_path / "dates.csv"
    path.write_text("day,size,y\n01/02/2024,-9,1\n02/01/2024,5,0\n")
    with pytest.raises(XGBoostError, match="date-order"):
        read_table(path, "y")
    with pytest.raises(XGBoostError, match="expected dmy, mdy or ymd"):
        read_table(path, "y", date_order="british")
    with pytest.raises(FileNotFoundError):
        read_table(tmp_path / "absent.csv", "y")
    data = read_table(path, 2, date_order="dmy", missing=[-9], header=True, delimiter=",")
    model = train({"min_child_weight": 0, "lambda": 0, "eta": 1}, data, 1)
    february = (np.datetime64("2024-02-01") - np.datetime64("1970-01-01")).astype(float)
    assert model.inplace_predict([[february, np.nan], [february - 30, 5]]).tolist() == [1, 0]


def test_cross_validation_scores_each_fold_on_its_own_rows(x, y):
    result = cross_validate({"eta": 1}, DMatrix(x, y), 200, 3, repeats=2, early_stopping_rounds=2)
    n_rounds = len(result.history["test"]["rmse"]) - 2
    assert result.mean["rmse"] == result.history["test"]["rmse"][n_rounds - 1]
    assert result.std["rmse"] == pytest.approx(np.std(result.scores["rmse"]))
    pooled = np.zeros(len(y))
    folds = zip(result.boosters, result.held_out, result.scores["rmse"], strict=True)
    for model, rows, score in folds:
        assert model.num_boosted_rounds() == n_rounds
        predictions = model.inplace_predict(x[rows])
        assert np.sqrt(np.mean((predictions - y[rows]) ** 2)) == pytest.approx(score, rel=1e-5)
        pooled[rows] += predictions / 2
    np.testing.assert_allclose(result.out_of_fold(), pooled, atol=1e-4)
    mean = np.mean([model.inplace_predict(x) for model in result.boosters], axis=0)
    np.testing.assert_allclose(result.ensemble().inplace_predict(x), mean, atol=1e-4)
    assert repr(result).startswith("<hedgerow.CrossValidation: 6 folds, rmse ")


def test_a_job_stopped_by_ctrl_c_resumes_to_the_same_bytes(tmp_path, x, y):
    data, params = DMatrix(x, y), {"subsample": 0.5, "max_depth": 1}
    options = {"evals": [(data, "train")], "verbose_eval": False, "log": tmp_path / "log"}
    threading.Timer(0.1, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        train(params, data, 10**9, checkpoint=tmp_path, **options)
    n_done = int(max(tmp_path.glob("round-*")).stem.removeprefix("round-"))
    scores = {}
    resumed = train(params, data, n_done + 3, checkpoint=tmp_path, evals_result=scores, **options)
    assert raw(resumed) == raw(train(params, data, n_done + 3))
    lines = [json.loads(line) for line in (tmp_path / "log").read_text().splitlines()]
    assert [line["metrics"]["train"]["rmse"] for line in lines] == scores["train"]["rmse"]
    assert len(lines) == n_done + 3
    with pytest.raises(XGBoostError, match="max_depth=1, where this one has max_depth=2"):
        train(params | {"max_depth": 2}, data, 10**9, checkpoint=tmp_path, **options)


def test_intervals_hold_their_share_of_new_labels(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.random((30_000, 2), dtype=np.float32)
    y = 5 * x[:, 0] + rng.normal(size=len(x))
    known, spare, new = (DMatrix(x[start::3], y[start::3]) for start in range(3))
    later = train({}, known, 10)
    with pytest.raises(XGBoostError, match="no prediction intervals"):
        later.predict_interval(new)
    later.calibrate_intervals(spare, 0.9)
    for model in (later, train({}, known, 10, intervals=0.9)):
        prediction, lower, upper = model.predict_interval(x[2::3]).T
        np.testing.assert_array_equal(prediction, model.predict(new))
        coverage = np.mean((lower <= y[2::3]) & (y[2::3] <= upper))
        assert 0.88 < coverage < 0.92
        assert model.evaluate(new)["coverage"] == pytest.approx(coverage, abs=2e-4)
    with pytest.warns(UserWarning, match="without its prediction intervals"):
        later.save_model(tmp_path / "model.json")


@pytest.mark.parametrize("objective", ["survival:cox", "survival:aft"])
def test_survival_curves_pass_one_half_at_the_median_time(tmp_path, objective):
    rng = np.random.default_rng(0)
    risk = rng.integers(0, 2, 2000)
    times, ends = rng.exponential(10 / (1 + 3 * risk)), rng.exponential(30, len(risk))
    rows = zip(risk, np.minimum(times, ends), times <= ends, strict=True)
    path = tmp_path / "trial.csv"
    path.write_text("risk,days,died\n" + "".join(f"{a},{b:.5f},{c}\n" for a, b, c in rows))
    data = read_table(path, time="days", event="died")
    shape = {"aft_loss_distribution": "extreme"} if objective == "survival:aft" else {}
    model = train({"objective": objective} | shape, data, 30)
    medians = model.predict_median_time([[0], [1]])
    np.testing.assert_allclose(medians, np.log(2) * np.array([10, 2.5]), rtol=0.12)
    np.testing.assert_allclose(
        model.predict_survival([[0], [1]], medians).diagonal(), 0.5, atol=0.01
    )
    scores = model.evaluate(data, times=[1, 5, 9])
    assert scores["c-index"] > 0.6
    assert 0 < scores["integrated-brier"] < 0.25


def test_a_report_is_saved_or_shown_and_keeps_names_as_text(tmp_path, x, y):
    data, scores = DMatrix(x, y, feature_names=["<script>", "b", "c", "größe"]), {}
    model = train({}, data, 3, [(data, "own rows")], evals_result=scores, verbose_eval=False)
    report = model.report(data, evals_result=scores, title="A & B")
    assert isinstance(report, hedgerow.Report)
    assert "<script" not in report.html
    assert all(text in unescape(report.html) for text in ("<script>", "own rows", "A & B", "SHAP"))
    report.save(tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text("utf-8") == report.html
    framed = report._repr_html_().split('srcdoc="')[1].split('"')[0]
    assert unescape(framed) == report.html
    assert len(model.report().html) < len(report.html)
