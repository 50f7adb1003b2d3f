"""`hedgerow.dask`, on real worker processes."""

import json
import os
import signal
import threading
import time
from contextlib import suppress
from itertools import pairwise

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, futures_of

import hedgerow
from hedgerow import DMatrix, XGBoostError
from hedgerow import dask as hd
from hedgerow.callback import EarlyStopping, LearningRateScheduler, TrainingCheckPoint

# What Dask leaves for the collector, when its workers are killed, is not under test.
pytestmark = pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)

PARAMS = {"subsample": 0.7, "colsample_bynode": 0.7, "max_depth": 4, "max_bin": 32}
ENDS = [0, 13, 13, 400, 450, 900, 1000, 1490, 1500]


def local_cluster(n_workers, processes=True):
    return LocalCluster(
        n_workers=n_workers,
        threads_per_worker=1,
        processes=processes,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        silence_logs=50,
    )


@pytest.fixture(scope="module")
def client():
    with local_cluster(5) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture(scope="module")
def table():
    """Sorted by its text column, so that partitions hold different categories."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(1500, 4)).astype(np.float32), columns=list("abcd"))
    frame["kind"] = np.sort(rng.choice(["oak", "ash", "yew", "elm"], 1500))[::-1]
    frame["y"] = (frame["a"] * frame["b"] + (frame["kind"] == "elm") > 0.3).astype(int)
    return frame


def dealt(client, frame, n_workers):
    """The frame in uneven partitions, one of them empty, dealt out in turn to so many workers."""
    workers = sorted(client.nthreads())[:n_workers]
    parts = [
        client.submit(pd.DataFrame, frame[a:b], workers=[workers[idx % n_workers]], pure=False)
        for idx, (a, b) in enumerate(pairwise(ENDS))
    ]
    return client.persist(dd.from_delayed(parts, meta=frame[:0]), workers=workers)


def raw(booster):
    return booster.save_raw("hedgerow")


@pytest.mark.parametrize("n_workers", [1, 2, 3, 5])
def test_any_number_of_workers_give_the_bytes_and_scores_of_one_process(client, table, n_workers):
    params = PARAMS | {"objective": "binary:logistic", "eval_metric": ["auc", "logloss"]}
    options = {"early_stopping_rounds": 3, "verbose_eval": False}
    other = table.assign(y=table["y"].to_numpy()[::-1])
    whole, valid = (DMatrix(one.drop(columns="y"), one["y"]) for one in (table, other))
    evals = [(whole, "train"), (valid, "valid")]
    expected = hedgerow.train(params, whole, 40, evals, evals_result=(history := {}), **options)

    def matrix(frame):
        parts = (frame.drop(columns="y"), frame[["y"]])
        return hd.DaskDMatrix(client, *(dealt(client, part, n_workers) for part in parts))

    dtrain, dvalid = matrix(table), matrix(other)
    features = [part["data"] for part in dtrain._parts]
    places = client.who_has(features)
    assert len({holders[0] for holders in places.values()}) == n_workers
    evals = [(dtrain, "train"), (dvalid, "valid")]
    result = hd.train(client, params, dtrain, 40, evals=evals, **options)
    assert raw(result["booster"]) == raw(expected)
    assert result["history"] == history
    assert client.who_has(features) == places


@pytest.mark.filterwarnings("ignore:.*so all are read as text")
def test_workers_agree_on_what_text_means(client, table):
    """Only the last partition shows that "code" is text, and that days come before months."""
    row = table.index
    frame = pd.DataFrame(
        {
            "id": [f"C-{one}" for one in row],
            "code": np.where(row < 1490, np.array(["007", "7"])[row % 2], "7b"),
            "day": np.where(
                row < 1490, np.array(["01/02/2024", "02/01/2024"])[row // 2 % 2], "13/01/2024"
            ),
            "member": np.where(row < 450, None, np.array(["Yes", "No"])[row // 4 % 2]),
            "zone": pd.Categorical(np.array([30, 4, 100])[row % 3]),
        }
    )
    y = pd.Series(row % 8 + row % 3, name="y")
    with pytest.warns(UserWarning, match='"id"'):
        expected = hedgerow.train(PARAMS, DMatrix(frame, y), 3)
    dtrain = hd.DaskDMatrix(client, dealt(client, frame, 3), dealt(client, y.to_frame(), 3))
    with pytest.warns(UserWarning, match='"id"') as caught:
        booster = hd.train(client, PARAMS, dtrain, 3)["booster"]
    assert sum('"id"' in str(one.message) for one in caught) == 1
    assert raw(booster) == raw(expected)
    for predict in (hd.predict, hd.inplace_predict):
        lazy = predict(client, booster, dd.from_pandas(frame, 4))
        np.testing.assert_array_equal(client.compute(lazy).result(), booster.inplace_predict(frame))


def test_the_classifier_keeps_its_positive_class_and_trains_further(client, table):
    x, y = table[list("abcd")], table["y"] + 1
    models = hedgerow.Classifier, hd.DaskXGBClassifier
    (first, spread_first), (more, spread_more) = (
        [kind(n_estimators=2, positive_class=1) for kind in models] for _ in range(2)
    )
    spread_first.client = spread_more.client = client
    more.fit(x[y == 2], y[y == 2], xgb_model=first.fit(x, y))
    spread_first.fit(dd.from_pandas(x, 3), dd.from_pandas(y, 3))
    spread_more.fit(*(dd.from_pandas(one[y == 2], 3) for one in (x, y)), xgb_model=spread_first)
    assert raw(spread_more.get_booster()) == raw(more.get_booster())
    assert (spread_more.classes_.tolist(), spread_more.positive_class_) == ([1, 2], 1)
    np.testing.assert_array_equal(spread_more.predict_proba(x), more.predict_proba(x))


def test_arrays_train_continue_and_predict_as_in_one_process(client, x, y):
    classes = (y // 20).astype(int)
    data, margin = da.from_array(x, chunks=(70, 3)), np.tile(np.float32([0.5, 0, 1, 0]), (300, 1))
    dtrain = hd.DaskQuantileDMatrix(client, data, da.from_array(classes, chunks=100), max_bin=5)
    params = {"objective": "multi:softprob"}
    first = hd.train(client, params, dtrain, 2)
    result = hd.train(client, {}, dtrain, 1, xgb_model=first["booster"])
    booster = hedgerow.train(params | {"max_bin": 5}, DMatrix(x, classes), 3)
    assert raw(result["booster"]) == raw(booster)

    for flags in [{}, {"pred_contribs": True}, {"pred_leaf": True}, {"output_margin": True}]:
        expected = booster.predict(DMatrix(x), **flags)
        for source in (data, dtrain):
            lazy = hd.predict(client, result, source, **flags)
            assert lazy.shape == expected.shape
            np.testing.assert_array_equal(client.compute(lazy).result(), expected)
    lazy = hd.inplace_predict(
        client, client.scatter([booster])[0], data, base_margin=da.from_array(margin)
    )
    np.testing.assert_array_equal(
        client.compute(lazy).result(), booster.inplace_predict(x, base_margin=margin)
    )


def test_a_frames_predictions_keep_its_index(client, table):
    frame = table.drop(columns="y").set_index(table.index * 2)
    booster = hedgerow.train({}, DMatrix(frame, table["y"]), 2)
    for predict in (hd.predict, hd.inplace_predict):
        series = client.compute(predict(client, booster, dd.from_pandas(frame, 3))).result()
        pd.testing.assert_series_equal(
            series, pd.Series(booster.inplace_predict(frame), frame.index)
        )


def test_a_query_that_runs_over_partitions_is_regrouped(client, table):
    ranked = table.assign(qid=np.arange(1500) // 70)
    params = PARAMS | {"objective": "rank:ndcg"}

    def matrix(frame):
        return hd.DaskDMatrix(client, frame[list("abcd")], frame["y"], qid=frame["qid"])

    expected = hedgerow.train(
        params, DMatrix(ranked[list("abcd")], ranked["y"], qid=ranked["qid"]), 3
    )
    assert raw(hd.train(client, params, matrix(dealt(client, ranked, 3)), 3)["booster"]) == raw(
        expected
    )
    with pytest.raises(XGBoostError, match="sort the rows by query"):
        matrix(dealt(client, ranked.assign(qid=ranked["qid"] % 10), 3))


def test_one_workers_error_and_every_workers_warning_reach_the_caller(client, table):
    frame = dealt(client, table.assign(y=np.where(table.index == 1495, 7, table["y"])), 3)
    dtrain = hd.DaskDMatrix(client, frame[["a"]], frame["y"])
    with pytest.raises(XGBoostError, match=r"^row \d+: the label is 7"):
        hd.train(client, {"objective": "binary:logistic"}, dtrain)
    with pytest.warns(UserWarning, match="max_dpeth") as caught:
        hd.train(client, {"max_dpeth": 2}, dtrain, 1)
    assert len(caught) == 1
    with pytest.raises(XGBoostError, match="partition them alike"):
        hd.DaskDMatrix(client, frame[["a"]], dd.from_pandas(table["y"], 2))
    with pytest.raises(TypeError, match="expected a Dask array or frame"):
        hd.DaskDMatrix(client, table)


def test_workers_that_share_a_process_do_not_wait_on_each_other(table):
    with local_cluster(3, processes=False) as cluster, Client(cluster, set_as_default=False) as own:
        frame = dealt(own, table, 3)
        result = hd.train(own, PARAMS, hd.DaskDMatrix(own, frame.drop(columns="y"), frame["y"]), 3)
    expected = hedgerow.train(PARAMS, DMatrix(table.drop(columns="y"), table["y"]), 3)
    assert raw(result["booster"]) == raw(expected)


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("harm", ["SIGKILL", "SIGSTOP"])
def test_after_losing_a_worker_in_mid_training_it_resumes_by_itself(client, tmp_path, x, y, harm):
    data = client.persist(da.from_array(x, chunks=(20, -1)) + 0)
    dtrain = hd.DaskDMatrix(client, data, da.from_array(y))
    holders = {one for all_ in client.who_has(futures_of(data)).values() for one in all_}
    assert len(holders) > 1
    pid = client.run(os.getpid)[victim := max(holders)]
    log, struck_after = tmp_path / "log", []

    def strike():
        while not (log.exists() and log.read_text().count("\n") >= 5):
            time.sleep(0.001)
        os.kill(pid, getattr(signal, harm))
        struck_after.append(log.read_text().count("\n"))

    threading.Thread(target=strike, daemon=True).start()
    try:
        with pytest.warns(UserWarning, match=f"lost the worker {victim}"):
            result = hd.train(client, PARAMS, dtrain, 400, log=log, timeout=5)
    finally:
        # On a slow machine, its nanny has killed it already.
        with suppress(ProcessLookupError):
            if harm == "SIGSTOP":
                os.kill(pid, signal.SIGKILL)
    assert 5 <= struck_after[0] < 400
    assert raw(result["booster"]) == raw(hedgerow.train(PARAMS, DMatrix(x, y), 400))


@pytest.mark.parametrize("classes", [[3, 8, 20], ["yew", "ash", "oak"]])
def test_the_classifier_is_that_of_one_process(client, table, classes):
    x, y = table.drop(columns="y"), pd.Series(np.array(classes)[np.digitize(table["a"], [-1, 1])])
    expected = hedgerow.Classifier(n_estimators=2).fit(x, y, eval_set=[(x, y)], verbose=False)
    model, (dx, dy) = (
        hd.DaskXGBClassifier(n_estimators=2),
        (dd.from_pandas(one, 3) for one in (x, y)),
    )
    model.client = client
    model.fit(dx, dy, eval_set=[(dx, dy)], verbose=False)
    assert raw(model.get_booster()) == raw(expected.get_booster())
    assert model.evals_result() == expected.evals_result()
    labels, chances = client.compute([model.predict(dx), model.predict_proba(dx)], sync=True)
    assert labels.tolist() == model.predict(x).tolist() == expected.predict(x).tolist()
    np.testing.assert_array_equal(chances, expected.predict_proba(x))


@pytest.mark.parametrize("name", ["XGBRegressor", "XGBRFRegressor", "XGBRFClassifier", "XGBRanker"])
def test_the_other_estimators_are_those_of_one_process(client, x, y, name):
    arrays = {"X": x, "y": y // 40} | ({"qid": np.arange(300) // 7} if "Rank" in name else {})
    expected = getattr(hedgerow, name)(n_estimators=2).fit(**arrays)
    (model := getattr(hd, f"Dask{name}")(n_estimators=2)).client = client
    model.fit(**{key: da.from_array(values, 100) for key, values in arrays.items()})
    assert raw(model.get_booster()) == raw(expected.get_booster())
    predictions = client.compute(model.predict(da.from_array(x, 100)), sync=True)
    np.testing.assert_array_equal(predictions, expected.predict(x), strict=True)


def user_code():
    """Local functions, which Dask pickles whole. A median is no mean of the workers' medians."""

    def squared_error(margins, data):
        return margins - data.get_label(), np.ones_like(margins)

    def median_error(margins, data):
        return "median", float(np.median(np.abs(margins - data.get_label()) * data.get_weight()))

    callbacks = [
        LearningRateScheduler(lambda idx: 0.9**idx),
        EarlyStopping(2, save_best=True, min_delta=0.01),
    ]
    return {"obj": squared_error, "custom_metric": median_error, "callbacks": callbacks}


@pytest.mark.parametrize("intervals", [None, 0.8])
def test_callbacks_and_functions_give_the_bytes_and_scores_of_one_process(
    client, table, tmp_path, intervals
):
    frame = table.assign(w=np.arange(len(table)) % 3 + 1.0)
    spread = dealt(client, frame, 3)
    data = hd.DaskDMatrix(client, spread.drop(columns=["y", "w"]), spread["y"], weight=spread["w"])
    whole = DMatrix(frame.drop(columns=["y", "w"]), frame["y"], frame["w"])
    options = {"verbose_eval": False, "intervals": intervals}
    expected = hedgerow.train(
        PARAMS, whole, 50, [(whole, "all")], evals_result=(scores := {}), **options, **user_code()
    )
    code = user_code()
    code["callbacks"].append(TrainingCheckPoint(tmp_path, interval=2))
    result = hd.train(
        client, PARAMS, data, 50, evals=[(data, "all")], log=tmp_path / "log", **options, **code
    )
    assert 2 <= expected.num_boosted_rounds() < 40
    assert raw(result["booster"]) == raw(expected)
    assert result["history"] == scores
    lines = [json.loads(line) for line in (tmp_path / "log").read_text().splitlines()]
    assert [line["metrics"]["all"]["median"] for line in lines] == scores["all"]["median"]
    assert hedgerow.Booster(model_file=tmp_path / "model_2.ubj").num_boosted_rounds() == 3


def test_an_estimator_takes_functions_that_see_whole_queries(client, table):
    def spread_of_query(labels, predictions):
        return float(np.ptp(predictions) + labels.sum())

    frame = table.drop(columns="kind").assign(qid=np.arange(len(table)) // 10)
    spread, results = dealt(client, frame, 2), []
    for kind, rows in [(hd.DaskXGBRanker, spread), (hedgerow.XGBRanker, frame)]:
        model = kind(n_estimators=3, eval_metric=spread_of_query)
        if rows is spread:
            model.client = client
        x, y, qid = rows[list("abcd")], rows["y"], rows["qid"]
        model.fit(x, y, qid=qid, eval_set=[(x, y)], eval_qid=[qid], verbose=False)
        results.append(model.evals_result())
    assert results[0] == results[1]


def test_callbacks_reach_the_other_workers_through_the_collective(client, table):
    class Census(hedgerow.callback.TrainingCallback):
        def after_iteration(self, model, epoch, evals_log):
            group = hedgerow.collective
            total = group.allreduce(np.array([group.get_rank() + 1]), group.Op.SUM)
            last = group.broadcast(group.get_rank(), group.get_world_size() - 1)
            model.set_attr(census=f"{total[0]} {last}")
            return False

    spread = dealt(client, table, 3)
    data = hd.DaskDMatrix(client, spread.drop(columns="y"), spread["y"])
    config = hedgerow.collective.Config(timeout=30, retry=2)
    with pytest.warns(UserWarning, match="retry is unused"):
        result = hd.train(client, {}, data, 2, callbacks=[Census()], coll_cfg=config)
    assert result["booster"].attr("census") == "6 2"


def test_callbacks_that_disagree_or_fail_end_the_job_with_the_reason(client, table):
    def fail(*_):
        raise ZeroDivisionError("the user's own")

    spread = dealt(client, table, 2)
    data = hd.DaskDMatrix(client, spread.drop(columns="y"), spread["y"])
    by_process = LearningRateScheduler(lambda _: 1 / os.getpid())
    with pytest.raises(XGBoostError, match="different parameters"):
        hd.train(client, {}, data, callbacks=[by_process])
    for code in ({"obj": fail}, {"custom_metric": fail}):
        with pytest.raises(ZeroDivisionError, match="the user's own"):
            hd.train(client, {}, data, evals=[(data, "all")], **code)


@pytest.mark.parametrize("columns", [list("abcd"), ["a"]])
@pytest.mark.parametrize("first_row", [0, 700])
def test_frames_from_parquet_keep_their_partitions(client, table, tmp_path, columns, first_row):
    """Dask merges the partitions of a few columns, and a filter drops whole files."""
    frame = table.drop(columns="kind").assign(row=table.index)
    for idx in range(8):
        frame[idx * 200 : (idx + 1) * 200].to_parquet(tmp_path / f"part.{idx}.parquet")
    spread = dd.read_parquet(tmp_path)
    spread, frame = spread[spread["row"] >= first_row], frame[first_row:]
    expected = hedgerow.train(PARAMS, DMatrix(frame[columns], frame["y"]), 3)
    result = hd.train(client, PARAMS, hd.DaskDMatrix(client, spread[columns], spread["y"]), 3)
    assert raw(result["booster"]) == raw(expected)
    predicted = hd.inplace_predict(client, result, spread[columns], base_margin=spread["b"])
    np.testing.assert_array_equal(
        client.compute(predicted, sync=True),
        expected.inplace_predict(frame[columns], base_margin=frame["b"]),
    )
