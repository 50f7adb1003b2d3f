"""The same programs under `xgboost` and `hedgerow`, which must agree in values, shapes and types.

Features have few distinct values and nothing is sampled, so both grow the same trees. The release
of XGBoost is the one in scripts/requirements-xgboost.txt; 3.2 refuses categories by default.
"""

import contextlib
import copy
import io
import json
import pickle
import warnings
from collections.abc import Mapping

import matplotlib
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import xgboost
from sklearn.metrics import mean_absolute_error, ndcg_score
from sklearn.model_selection import KFold

import hedgerow

matplotlib.use("Agg")

RANDOM = np.random.default_rng(0)
X = RANDOM.integers(0, 12, (400, 4)).astype(np.float32)
Y = (X[:, 0] * X[:, 1] / 9 + X[:, 2] + RANDOM.normal(size=400)).astype(np.float32)
X[RANDOM.random(X.shape) < 0.05] = np.nan
BINARY, CLASSES = (np.median(Y) < Y).astype(int), np.digitize(Y, [6, 11])
WEIGHTS, QID = RANDOM.uniform(0.5, 2, 400), np.arange(400) // 20
FRAME = pd.DataFrame(X, columns=list("abcd")).assign(
    e=pd.Categorical(np.array(list("pqr"))[CLASSES[::-1]])
)
PARAMS = {"max_depth": 2, "min_child_weight": 5}
SETTINGS = PARAMS | {"n_estimators": 4}
PROGRAMS = []


def program(function):
    PROGRAMS.append(pytest.param(function, id=function.__name__))


def assert_same(ours, theirs, where):
    assert type(ours) is type(theirs), where
    if isinstance(ours, pd.DataFrame):
        pd.testing.assert_frame_equal(ours, theirs, rtol=1e-4, atol=1e-5, obj=where)
    elif isinstance(ours, np.ndarray) and ours.dtype.kind == "f":
        np.testing.assert_allclose(ours, theirs, 1e-4, 1e-5, err_msg=where, strict=True)
    elif isinstance(ours, np.ndarray):
        np.testing.assert_array_equal(ours, theirs, where, strict=True)
    elif isinstance(ours, Mapping):
        assert list(ours) == list(theirs), where
        for key in ours:
            assert_same(ours[key], theirs[key], f"{where}[{key!r}]")
    elif isinstance(ours, list | tuple):
        assert len(ours) == len(theirs), where
        for idx, pair in enumerate(zip(ours, theirs, strict=True)):
            assert_same(*pair, f"{where}[{idx}]")
    else:
        is_float = isinstance(ours, float | np.floating)
        assert ours == (pytest.approx(theirs, 1e-4, 1e-5) if is_float else theirs), where


def words(text):
    """Its words and numbers, so that the last digits may differ."""
    pieces = text.translate(str.maketrans(":=,<[]+", " " * 7)).split()
    return [float(piece) if piece.lstrip("-")[:1].isdigit() else piece for piece in pieces]


def halves(xgb, y=Y, x=X):
    return xgb.DMatrix(x[:300], y[:300]), xgb.DMatrix(x[300:], y[300:])


def squared_error(margins, data):
    return margins - data.get_label().reshape(margins.shape), np.ones_like(margins)


def median_error(predictions, data):
    return "median", float(np.median(np.abs(predictions - data.get_label())))


@program
def matrix_getters(xgb):
    plain, full = (
        xgb.DMatrix(X),
        xgb.DMatrix(FRAME.assign(f=1, g=True), Y, weight=WEIGHTS, base_margin=-Y),
    )
    binned, ranked = (
        xgb.QuantileDMatrix(X, np.c_[Y, Y], base_margin=np.c_[Y, -Y]),
        xgb.DMatrix(X, BINARY, qid=QID, weight=WEIGHTS[:20]),
    )
    for data in (
        plain,
        full,
        binned,
        ranked,
        xgb.DMatrix(scipy.sparse.csr_matrix(np.nan_to_num(X))),
    ):
        yield data.num_row(), data.num_col(), data.num_nonmissing()
        yield data.feature_names, data.feature_types, data.get_uint_info("group_ptr")
        yield data.get_label(), data.get_weight(), data.get_base_margin(), data.get_group()
    yield full.get_data().toarray(), full.get_data().indptr, full.get_float_info("weight")


@program
def matrix_setters(xgb):
    data = xgb.DMatrix(X)
    data.set_label(Y)
    data.set_weight(WEIGHTS)
    data.set_base_margin(Y / 2)
    data.feature_names, data.feature_types = list("wxyz"), ["q", "c", "q", "q"]
    data.set_info(feature_weights=[1, 2, 3, 4])
    yield data.feature_names, data.feature_types, data.get_float_info("feature_weights")
    yield xgb.train(PARAMS, data, 2).predict(data)
    data.feature_names = None
    yield data.feature_names
    ranked, timed = xgb.QuantileDMatrix(X, CLASSES), xgb.DMatrix(X)
    ranked.set_group([100] * 4)
    yield xgb.train(PARAMS | {"objective": "rank:ndcg"}, ranked, 2).predict(ranked)
    timed.set_float_info("label_lower_bound", Y + 5)
    yield timed.get_float_info("label_lower_bound"), timed.get_float_info("label_upper_bound")
    timed.set_float_info("label_upper_bound", np.where(BINARY, np.inf, Y + 5))
    yield xgb.train(PARAMS | {"objective": "survival:aft", "base_score": 9}, timed, 2).predict(
        timed
    )


@program
def matrix_slices_and_files(xgb):
    part = xgb.DMatrix(FRAME, Y, weight=WEIGHTS).slice([7, 3, 3, 399])
    yield part.get_label(), part.get_weight(), part.get_data().toarray(), part.feature_types
    np.savetxt("rows.csv", np.c_[np.nan_to_num(X), Y], delimiter=",")
    with open("rows.svm", "w") as file:
        file.write("1 0:1.5 3:2\n0 1:4\n")
    for path in (
        "rows.csv?format=csv&label_column=4",
        "rows.csv?format=csv",
        "rows.svm?format=libsvm",
    ):
        data = xgb.DMatrix(path)
        yield data.get_data().toarray(), data.get_label(), data.feature_names


@program
def predictions(xgb):
    for params, y in [({}, Y), ({"objective": "multi:softprob", "num_class": 3}, CLASSES)]:
        train, test = halves(xgb, y, FRAME)
        booster = xgb.train(PARAMS | params, train, 3)
        for flag in (
            "output_margin",
            "pred_leaf",
            "pred_contribs",
            "pred_interactions",
            "training",
        ):
            yield booster.predict(test, **{flag: True})
            yield booster.predict(test, **{flag: True}, strict_shape=True, iteration_range=(0, 2))
        yield booster.predict(test, pred_contribs=True, approx_contribs=True)
        renamed = FRAME.set_axis(list("vwxyz"), axis=1)
        yield booster.predict(xgb.DMatrix(renamed), validate_features=False)
        yield booster.inplace_predict(renamed, validate_features=False, iteration_range=(1, 3))
        yield booster.inplace_predict(FRAME, predict_type="margin", missing=3, strict_shape=True)


@program
def updating_and_boosting(xgb):
    train, test = halves(xgb)
    booster = xgb.Booster(PARAMS | {"eval_metric": ["mae", "rmse"]}, [train, test])
    yield booster.predict(test), booster.num_boosted_rounds()
    for idx in range(2):
        booster.update(train, idx)
        yield words(booster.eval_set([(train, "a"), (test, "b")], idx, median_error))
    booster.set_param("max_depth", 1)
    booster.set_param({"eta": 0.5})
    booster.update(train, 2, squared_error)
    grad, hess = squared_error(booster.predict(test, output_margin=True, training=True), test)
    booster.boost(test, 3, grad=grad, hess=hess)
    yield words(booster.eval(train)), words(booster.reset().eval(test, "held", 7))
    yield booster.num_boosted_rounds(), booster.predict(test)


@program
def attributes_slices_and_copies(xgb):
    train, test = halves(xgb, x=FRAME)
    booster = xgb.train(PARAMS, train, 6)
    booster.set_attr(colour="green", size=3, gone="soon")
    booster.set_attr(gone=None)
    booster.best_iteration = 4
    booster.save_model("model.json")
    loaded = [xgb.Booster(model_file=source) for source in ("model.json", booster.save_raw())]
    copies = [
        booster.copy(),
        copy.copy(booster),
        copy.deepcopy(booster),
        pickle.loads(pickle.dumps(booster)),
    ]
    booster.update(train, 6)
    booster.set_attr(colour="red")
    for other in [*loaded, *copies, booster[1:5:2], booster[2], *list(booster)[:2]]:
        yield sorted(other.attributes().items()), other.attr("absent"), other.predict(test)
        yield other.feature_names, other.feature_types, other.num_features()
    yield loaded[0].best_iteration
    booster.feature_names = list("vwxyz")
    yield booster.get_score()


@program
def descriptions(xgb):
    booster = xgb.train(PARAMS, xgb.DMatrix(FRAME, Y), 3)
    for kind in ("weight", "gain", "cover", "total_gain", "total_cover"):
        yield booster.get_score(importance_type=kind)
    yield [words(tree) for tree in booster.get_dump(with_stats=True)]
    yield json.loads(booster.get_dump(dump_format="json")[0])
    yield (
        booster.get_split_value_histogram("c"),
        booster.get_split_value_histogram("c", as_pandas=False),
    )


@program
def trees_as_a_frame(xgb):
    vectors = {"multi_strategy": "multi_output_tree"}
    for params, y in [
        ({}, Y + 9 * (FRAME["e"] == "q")),
        ({}, np.c_[Y, -Y]),
        (vectors, np.c_[Y, -Y]),
    ]:
        yield xgb.train(PARAMS | params, xgb.DMatrix(FRAME, y), 2).trees_to_dataframe()


@program
def configs(xgb):
    data = xgb.DMatrix(X, BINARY)
    params = PARAMS | {"objective": "binary:logistic", "learning_rate": 0.5, "eval_metric": "auc"}
    saved = xgb.train(params, data, 2).save_config()
    learner = json.loads(saved)["learner"]
    trees = learner["gradient_booster"]["tree_train_param"]
    yield [
        trees[name]
        for name in ("max_depth", "eta", "learning_rate", "lambda", "max_bin", "grow_policy")
    ]
    yield learner["objective"]["name"], learner["learner_train_param"], learner["metrics"]
    yield [
        json.loads(learner["learner_model_param"][key])
        for key in ("base_score", "num_feature", "num_class")
    ]
    for text in (saved, xgboost.train(params, xgboost.DMatrix(X, BINARY), 1).save_config()):
        booster = xgb.train({"objective": "binary:logistic"}, data, 1)
        booster.load_config(text)
        booster.update(data, 1)
        yield booster.predict(data), words(booster.eval(data))


@program
def training(xgb):
    train, test = halves(xgb, x=FRAME)
    constraints = {"monotone_constraints": {"a": 1}, "interaction_constraints": [["a", "b"], ["c"]]}
    options = {
        "evals": [(train, "train"), (test, "test")],
        "early_stopping_rounds": 2,
        "verbose_eval": 4,
    }
    for more in [
        {},
        {"custom_metric": median_error},
        {"obj": squared_error, "custom_metric": median_error},
    ]:
        booster = xgb.train(
            PARAMS | constraints | {"eta": 0.9},
            train,
            40,
            evals_result=(log := {}),
            **options,
            **more,
        )
        yield log, booster.best_iteration, booster.best_score, booster.predict(test)
    yield xgb.train(PARAMS, train, 2, xgb_model=booster, obj=squared_error).predict(test)
    data = xgb.DMatrix(X, np.c_[Y, -Y], weight=WEIGHTS)
    yield xgb.train(PARAMS, data, 2, obj=squared_error).predict(data)


@program
def callbacks(xgb):
    class Spy(xgb.callback.TrainingCallback):
        def before_iteration(self, model, epoch, evals_log):
            seen.append((epoch, model.num_boosted_rounds(), copy.deepcopy(dict(evals_log))))
            return epoch == 7

    (train, test), seen = halves(xgb), []
    evals = [(test, "test"), (train, "train")]
    watchers = [
        Spy(),
        xgb.callback.LearningRateScheduler(lambda epoch: 0.9**epoch),
        xgb.callback.EvaluationMonitor(period=4),
        xgb.callback.TrainingCheckPoint(".", name=xgb.__name__, interval=3),
    ]
    booster = xgb.train(PARAMS, train, 20, evals=evals, callbacks=watchers, verbose_eval=False)
    yield seen, booster.predict(test), xgb.Booster(model_file=f"{xgb.__name__}_6.ubj").predict(test)
    stop = xgb.callback.EarlyStopping(
        rounds=2, metric_name="rmse", data_name="test", save_best=True, min_delta=0.2
    )
    params = PARAMS | {"eval_metric": ["rmse", "mae"]}
    booster = xgb.train(params, train, 50, evals=evals, callbacks=[stop], xgb_model=booster[:1])
    yield booster.best_iteration, booster.best_score, booster.num_boosted_rounds()


@program
def cross_validation(xgb):
    data, classes = xgb.DMatrix(X, Y), xgb.DMatrix(X, BINARY)
    yield xgb.cv(PARAMS | {"eta": 1}, data, 30, early_stopping_rounds=1, seed=3, verbose_eval=2)
    yield xgb.cv(PARAMS, data, 2, folds=KFold(4), metrics=["rmse", "mae"], as_pandas=False)
    yield xgb.cv(PARAMS, data, 2, shuffle=False, obj=squared_error, custom_metric=median_error)

    def reweigh(train, test, params):
        return train, test, dict(params, scale_pos_weight=3)

    params = PARAMS | {"objective": "binary:logistic", "eval_metric": "auc"}
    slower = xgb.callback.LearningRateScheduler([0.2, 0.1, 0.1])
    yield xgb.cv(params, classes, 3, nfold=4, stratified=True, fpreproc=reweigh, callbacks=[slower])
    yield xgb.cv(PARAMS | {"objective": "rank:ndcg"}, xgb.DMatrix(X, CLASSES, qid=QID), 2)


@program
def plots(xgb):
    booster = xgb.train(PARAMS, xgb.DMatrix(FRAME, Y), 3)
    axes = xgb.plot_importance(booster, importance_type="gain", max_num_features=2, title="Gain")
    yield (
        [label.get_text() for label in axes.get_yticklabels()],
        [bar.get_width() for bar in axes.patches],
    )
    yield axes.get_title(), axes.get_xlabel(), axes.get_ylabel(), axes.get_ylim(), len(axes.texts)
    graph = xgb.to_graphviz(
        booster, tree_idx=1, rankdir="LR", leaf_node_params={"shape": "box"}, yes_color="#00FF00"
    )
    drawn = json.loads(graph.pipe("json"))
    yield type(graph), drawn["rankdir"], len(drawn["edges"])
    yield sorted(node["name"] for node in drawn["objects"] if node.get("shape") == "box")
    yield len(xgb.plot_tree(booster).images)
    matplotlib.pyplot.close("all")


@program
def settings_and_errors(xgb):
    with xgb.config_context(verbosity=0), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        xgb.train({"max_dpeth": 1}, xgb.DMatrix(X, Y), 1)
        yield xgb.get_config()["verbosity"], len(caught)
    yield xgb.get_config()
    for call in [
        lambda: xgb.train({"objective": "binary:logistic"}, xgb.DMatrix(X, Y), 1),
        lambda: xgb.train({"subsample": 2}, xgb.DMatrix(X, Y), 1),
        lambda: xgb.DMatrix(X, qid=QID).slice([1]),
        lambda: xgb.set_config(verbosity=9),
    ]:
        with pytest.raises(xgb.core.XGBoostError) as raised:
            call()
        yield isinstance(raised.value, ValueError)
    # XGBoost keeps the value that it refused.
    xgb.set_config(verbosity=1)


@program
def regressors(xgb):
    def objective(labels, margins):
        return margins - labels, np.ones_like(margins)

    for more in [
        {},
        {"objective": objective},
        {"eval_metric": mean_absolute_error, "max_delta_step": 2},
    ]:
        model = xgb.XGBRegressor(
            **PARAMS, **more, n_estimators=40, learning_rate=1, early_stopping_rounds=2
        )
        model.fit(FRAME[:300], Y[:300], eval_set=[(FRAME[300:], Y[300:])], verbose=10)
        yield model.evals_result(), model.best_iteration, model.best_score, model.score(FRAME, Y)
        yield model.predict(FRAME), model.predict(FRAME, iteration_range=(0, 2)), model.apply(FRAME)
        yield (
            model.feature_importances_,
            model.intercept_,
            model.n_features_in_,
            model.feature_names_in_.tolist(),
        )
    model = xgb.XGBRegressor(**SETTINGS).fit(X, np.c_[Y, -Y], sample_weight=WEIGHTS)
    yield (
        np.float32(model.predict(X)),
        np.float32(xgb.XGBRegressor(**SETTINGS).fit(X, np.c_[Y, Y], xgb_model=model).predict(X)),
    )
    linear = xgb.XGBRegressor(booster="gblinear", updater="coord_descent", n_estimators=3).fit(X, Y)
    # XGBoost's intercept_ leaves out the base score.
    base_score = np.float32(Y.mean() if xgb.__name__ == "xgboost" else 0)
    yield linear.coef_, linear.intercept_ + base_score, linear.feature_importances_


@program
def classifiers(xgb):
    for y, more in [(BINARY, {}), (CLASSES, {}), (np.c_[BINARY, CLASSES == 1].astype(float), {})]:
        model = xgb.XGBClassifier(**SETTINGS, **more).fit(X, y, eval_set=[(X, y)], verbose=False)
        model.save_model("model.ubj")
        (loaded := xgb.XGBClassifier()).load_model("model.ubj")
        for one in (model, loaded, pickle.loads(pickle.dumps(model))):
            yield one.predict(X), one.predict_proba(X), one.predict(X, output_margin=True)
            yield one.classes_.tolist() == list(range(one.n_classes_)), one.score(X, y)
        yield model.evals_result()


@program
def rankers(xgb):
    frame = FRAME.assign(qid=QID)
    by_sizes = xgb.XGBRanker(**SETTINGS).fit(
        X, CLASSES, group=[20] * 20, eval_set=[(X, CLASSES)], eval_qid=[QID]
    )
    by_column = xgb.XGBRanker(**SETTINGS, eval_metric=ndcg_score).fit(frame, CLASSES)
    yield by_sizes.predict(X), by_sizes.evals_result(), by_column.predict(frame)
    yield xgb.XGBRanker(**SETTINGS).fit(frame, CLASSES).score(frame, CLASSES)


@program
def forests_and_parameters(xgb):
    whole = {"subsample": 1, "colsample_bynode": 1, **SETTINGS}
    yield xgb.XGBRFRegressor(**whole).fit(X, Y).predict(X)
    yield xgb.XGBRFClassifier(**whole).fit(X, CLASSES).predict_proba(X)
    for kind in (
        xgb.XGBRegressor,
        xgb.XGBClassifier,
        xgb.XGBRanker,
        xgb.XGBRFRegressor,
        xgb.XGBRFClassifier,
    ):
        model = kind(max_depth=3, huber_slope=2).set_params(gamma=1, seed=5)
        params, own = model.get_params(), ("class_weight", "intervals", "validation_fraction")
        yield sorted((name, repr(value)) for name, value in params.items() if name not in own)
        yield sorted(model.get_xgb_params().items()), model.get_num_boosting_rounds()


@program
def cuts_and_categories(xgb):
    frame = FRAME.assign(f=pd.Categorical(QID % 3 * 5))
    data = xgb.DMatrix(frame, Y)
    booster = xgb.train(PARAMS, data, 1)
    yield from (data.get_quantile_cut(), xgb.QuantileDMatrix(frame, Y).get_quantile_cut())
    for holder in (data, booster):
        categories = holder.get_categories(export_to_arrow=True)
        yield (
            [(name, own and own.to_pylist()) for name, own in categories.to_arrow()],
            categories.empty(),
        )
    yield booster.predict(xgb.DMatrix(frame, feature_types=categories))


@program
def weights_before_groups(xgb):
    early, late = xgb.DMatrix(X, BINARY, weight=WEIGHTS[:20]), xgb.DMatrix(X, BINARY)
    late.set_weight(WEIGHTS[:20])
    for data in (early, late):
        yield data.get_weight()
        data.set_group([20] * 20)
        yield (
            data.get_weight(),
            xgb.train(PARAMS | {"objective": "rank:ndcg"}, data, 2).predict(data),
        )


@program
def early_stoppings_records(xgb):
    (dtrain, dtest), rule = halves(xgb), xgb.callback.EarlyStopping(rounds=2)
    booster = xgb.train(
        {"eta": 1} | PARAMS,
        dtrain,
        30,
        evals=[(dtest, "test")],
        callbacks=[rule],
        verbose_eval=False,
    )
    yield rule.stopping_history, rule.best_scores, booster[...].num_boosted_rounds()
    yield xgb.cv(PARAMS, dtrain, 2, metrics={"mae"})


@program
def objectives_as_classes(xgb):
    class Fading(xgb.objective.TreeObjective):
        def __call__(self, iteration, y_pred, dtrain):
            return squared_error(y_pred, dtrain)[0] / (1 + iteration), np.ones_like(y_pred)

    dtrain, dtest = halves(xgb)
    yield xgb.train(PARAMS, dtrain, 3, obj=Fading()).predict(dtest)


@program
def shap_values_apart_from_the_bias(xgb):
    model = xgb.XGBClassifier(**SETTINGS).fit(X, CLASSES)
    yield xgb.interpret.shap_values(model, X[:5], iteration_range=(0, 2))
    yield xgb.interpret.shap_values(model.get_booster(), xgb.DMatrix(X[:5]))


@program
def a_rankers_metric_is_given_each_query_flat(xgb):
    def correlation(labels, predictions):
        return float(np.corrcoef(labels, predictions)[0, 1])

    model = xgb.XGBRanker(eval_metric=correlation, **SETTINGS)
    yield model.fit(
        X, CLASSES, qid=QID, eval_set=[(X, CLASSES)], eval_qid=[QID], verbose=False
    ).evals_result()["validation_0"]["correlation"]


@program
def weights_and_position_biases_in_json(xgb):
    params = {
        "objective": "rank:ndcg",
        "lambdarank_unbiased": True,
        "lambdarank_num_pair_per_sample": 25,
    }
    booster = xgb.train(PARAMS | params, xgb.DMatrix(X, BINARY, qid=QID), 1)
    for own in (booster, xgb.Booster(model_file=booster.save_raw())):
        learner = json.loads(own.save_raw("json"))["learner"]
        yield learner["gradient_booster"]["model"]["trees"][0]["base_weights"]
        yield learner["objective"]["lambdarank_param"]["ndcg_exp_gain"]
        yield [
            (len(learner["objective"][key]), learner["objective"][key][:20])
            for key in ("ti+", "tj-")
        ]
    yield json.loads(booster.save_config())["learner"]["objective"]["lambdarank_param"][
        "lambdarank_unbiased"
    ]


@program
def quotes_in_dumps(xgb):
    data = xgb.DMatrix(X[:, 2:3], Y, feature_names=['a"b\\c'])
    yield words(xgb.train({"max_depth": 1}, data, 1).get_dump()[0])


@program
def a_lone_workers_collective(xgb):
    yield (
        xgb.collective.get_rank(),
        xgb.collective.get_world_size(),
        xgb.collective.broadcast("a", 0),
    )
    yield xgb.collective.allreduce(Y[:3].copy(), xgb.collective.Op.MAX)


@pytest.mark.parametrize("run", PROGRAMS)
def test_a_program_gives_what_it_does_under_xgboost(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def outcome(xgb):
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            return {"yielded": list(run(xgb)), "printed": words(printed.getvalue())}

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        theirs = outcome(xgboost)
    assert_same(outcome(hedgerow), theirs, "")
