"""Callbacks, objectives and metrics in Python, with checkpoints, logs and intervals."""

import json
import pickle

import numpy as np
import pytest

from hedgerow import Booster, DMatrix, XGBoostError, cv, train
from hedgerow.callback import EarlyStopping, LearningRateScheduler, TrainingCallback


class Calls(TrainingCallback):
    """Calls a function before or after each round."""

    def __init__(self, before=lambda *_: False, after=lambda *_: False):
        self.before_iteration, self.after_iteration = before, after


def raw(booster):
    return booster.save_raw("hedgerow")


def squared_error(margins, data):
    return margins - data.get_label(), np.ones_like(margins)


def median_error(margins, data):
    return "median", float(np.median(np.abs(margins - data.get_label())))


@pytest.mark.parametrize("booster", [{"subsample": 0.7}, {"booster": "dart", "rate_drop": 0.3}])
@pytest.mark.parametrize("intervals", [None, 0.8])
def test_a_job_with_all_three_resumes_from_any_round(tmp_path, x, y, booster, intervals):
    data, valid = DMatrix(x, y), DMatrix(x, y / 2 + 5)

    def run(n_rounds, folder):
        callbacks = [
            LearningRateScheduler(lambda idx: 0.2 * 0.95**idx),
            EarlyStopping(3, save_best=True),
        ]
        model = train(
            booster | {"eta": 0.2},
            data,
            n_rounds,
            [(data, "train"), (valid, "valid")],
            squared_error,
            custom_metric=median_error,
            callbacks=callbacks,
            evals_result=(scores := {}),
            verbose_eval=False,
            checkpoint=folder and tmp_path / folder,
            log=tmp_path / "log",
            intervals=intervals,
        )
        return model, scores

    unbroken, scores = run(200, None)
    n_run = len(scores["valid"]["median"])
    assert unbroken.num_boosted_rounds() == unbroken.best_iteration + 1 == n_run - 3
    for n_done in (1, n_run - 3, n_run - 1, n_run):
        run(n_done, f"saved-{n_done}")
        resumed, own = run(200, f"saved-{n_done}")
        assert (raw(resumed), own) == (raw(unbroken), scores)
        lines = [json.loads(line) for line in (tmp_path / "log").read_text().splitlines()]
        assert [line["metrics"]["valid"]["median"] for line in lines] == scores["valid"]["median"]
    if intervals:
        np.testing.assert_array_equal(unbroken.predict_interval(x)[:, 0], unbroken.predict(data))


def test_an_interrupted_callback_leaves_a_checkpoint_that_resumes_to_the_same_bytes(tmp_path, x, y):
    def interrupt(_, epoch, __):
        if epoch == 4:
            raise KeyboardInterrupt

    data, schedule = DMatrix(x, y), LearningRateScheduler(lambda idx: 0.8**idx)
    with pytest.raises(KeyboardInterrupt):
        train({}, data, 8, callbacks=[Calls(after=interrupt), schedule], checkpoint=tmp_path)
    assert list(tmp_path.glob("round-*"))
    resumed = train({}, data, 8, callbacks=[schedule], checkpoint=tmp_path)
    assert raw(resumed) == raw(train({}, data, 8, callbacks=[schedule]))
    with pytest.raises(XGBoostError, match="checkpoint is of a job with"):
        train({}, data, 8, obj=squared_error, checkpoint=tmp_path)


def test_intervals_are_those_of_the_round_that_a_callback_chose(x, y):
    data, evals = DMatrix(x, y), [(DMatrix(x, y / 2 + 5), "valid")]
    options = {"custom_metric": median_error, "early_stopping_rounds": 5, "verbose_eval": False}
    model = train({}, data, 99, evals, squared_error, intervals=0.9, **options)
    expected = train({"base_score": 0.5}, data, model.best_iteration + 1, intervals=0.9)
    assert model.num_boosted_rounds() == model.best_iteration + 6
    np.testing.assert_array_equal(model.predict_interval(x), expected.predict_interval(x))


def test_callbacks_and_metrics_can_use_the_running_model(x, y):
    data, other, seen = DMatrix(x, y), DMatrix(x[:9], y[:9]), {}

    def remember(model, *_):
        seen["model"] = model

    def metric(predictions, matrix):
        assert matrix is data
        np.testing.assert_array_equal(seen["model"].inplace_predict(x), predictions)
        return "rounds", seen["model"].num_boosted_rounds()

    def look(model, epoch, _):
        seen[epoch] = model.predict(other), model.eval(other), pickle.dumps(model)

    callbacks, scores = [Calls(remember, look)], {}
    options = {"custom_metric": metric, "evals_result": scores, "verbose_eval": False}
    model = train({}, data, 3, [(data, "train")], callbacks=callbacks, **options)
    assert scores["train"]["rounds"] == [1, 2, 3]
    for epoch in range(3):
        predictions, line, pickled = seen[epoch]
        np.testing.assert_array_equal(predictions, model[: epoch + 1].predict(other))
        assert line == model[: epoch + 1].eval(other)
        assert raw(pickle.loads(pickled)) == raw(model[: epoch + 1])


def test_a_callback_can_change_the_data_and_the_seed(x, y):
    params = {"subsample": 0.6, "objective": "reg:squarederror", "eval_metric": "mae"}

    def change(model, epoch, data):
        data.set_weight(np.arange(len(y)) % (epoch + 2) + 1)
        model.set_param(params | {"seed": epoch})

    data, stepped, lines = DMatrix(x, y), Booster(params), []
    for epoch in range(4):
        change(stepped, epoch, data)
        stepped.update(data, epoch)
        lines.append(float(stepped.eval(data).split(":")[1]))
    data, scores = DMatrix(x, y), {}
    callback = Calls(lambda model, epoch, _: change(model, epoch, data))
    options = {"evals": [(data, "train")], "evals_result": scores, "verbose_eval": False}
    start = train(params, DMatrix(x, y, np.arange(len(y)) % 2 + 1), 0)
    assert raw(train(params, data, 4, callbacks=[callback], xgb_model=start, **options)) == raw(
        stepped
    )
    assert scores["train"]["mae"] == pytest.approx(lines, rel=1e-12)


@pytest.mark.parametrize(
    ("action", "problem"),
    [
        (lambda model, data: model.update(data, 0), "while it is in training"),
        (lambda model, _: model.load_model(model.save_raw()), "while it is in training"),
        (lambda model, _: model.set_param("eval_metric", "mae"), "cannot change between rounds"),
    ],
)
def test_what_a_callback_cannot_do_is_refused_and_leaves_its_model_usable(x, y, action, problem):
    data, seen = DMatrix(x, y), []

    def act(model, *_):
        seen.append(model)
        action(model, data)

    with pytest.raises(XGBoostError, match=problem):
        train({}, data, 3, callbacks=[Calls(after=act)])
    seen[0].update(data, 1)
    assert raw(seen[0]) == raw(train({}, data, 2))


def test_a_metric_may_be_the_only_one_and_may_skip_rounds(x, y):
    def metric(*_):
        calls.append(None)
        return [("always", 1.0), ("even", 2.0)] if len(calls) % 2 == 0 else [("always", 1.0)]

    data, calls, scores = DMatrix(x, y), [], {}
    options = {"custom_metric": metric, "evals_result": scores, "verbose_eval": False}
    train({"disable_default_eval_metric": 1}, data, 4, [(data, "train")], **options)
    assert scores["train"]["always"] == [1, 1, 1, 1]
    np.testing.assert_array_equal(scores["train"]["even"], [2, np.nan, 2])


def test_the_folds_of_cv_are_models_that_a_callback_can_keep(x, y):
    class Keep(TrainingCallback):
        def after_training(self, model):
            self.folds = model.cvfolds
            return model

    table = cv({}, DMatrix(x, y), 3, callbacks=[keep := Keep()], as_pandas=False)
    for fold in keep.folds:
        assert raw(fold.bst) == raw(train({}, fold.dtrain, 3))
    scores = [fold.bst.evaluate(fold.dtest)["rmse"] for fold in keep.folds]
    assert table["test-rmse-mean"][-1] == pytest.approx(np.mean(scores))
    assert table["test-rmse-std"][-1] == pytest.approx(np.std(scores))
