"""`hedgerow.spark` on two executors, against one process and against `xgboost.spark`."""

import inspect
import os
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import xgboost.spark
from pyspark.ml import Pipeline, PipelineModel
from pyspark.ml.evaluation import BinaryClassificationEvaluator
from pyspark.ml.feature import VectorAssembler
from pyspark.ml.linalg import Vectors
from pyspark.ml.tuning import CrossValidator, ParamGridBuilder
from pyspark.sql import SparkSession

import hedgerow
import hedgerow.spark
from hedgerow.spark import SparkXGBClassifier, SparkXGBRanker, SparkXGBRegressor

pytestmark = pytest.mark.filterwarnings(
    "ignore::ResourceWarning",
    "ignore::DeprecationWarning",
    "ignore::pytest.PytestUnraisableExceptionWarning",
)

SETTINGS = {"n_estimators": 6, "max_depth": 3}
NUMBERS = ["a", "b", "c"]


@pytest.fixture(scope="module")
def spark():
    os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    builder = SparkSession.builder.master("local-cluster[2,1,1024]")
    settings = {
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.session.timeZone": "Asia/Tokyo",
    }
    with builder.config(
        map=settings | {"spark.executorEnv.PYTHONPATH": os.environ["PYTHONPATH"]}
    ).getOrCreate() as session:
        yield session


@pytest.fixture(scope="module")
def table():
    random, n_rows = np.random.default_rng(0), 1200
    table = pd.DataFrame(random.integers(0, 9, (n_rows, 3)).astype(float), columns=NUMBERS)
    # The last kind is only among the last worker's rows.
    kinds = np.where(np.arange(n_rows) > 1100, "yew", random.choice(["oak", "ash"], n_rows))
    score = table["a"] * table["b"] / 8 + 3 * (kinds == "oak") + random.normal(size=n_rows)
    return table.assign(
        kind=kinds,
        fine=random.normal(size=n_rows),
        seen=pd.to_datetime(random.integers(0, 48, n_rows), unit="h", utc=True),
        label=score,
        yes=(score > 3).astype(float),
        grade=np.digitize(score, [2, 5]),
        size=np.array(["low", "mid", "top"])[np.digitize(score, [2, 5])],
        w=random.uniform(0.5, 2, n_rows),
        offset=random.normal(size=n_rows),
        query=random.integers(0, 30, n_rows),
        is_valid=random.random(n_rows) < 0.2,
    )


@pytest.fixture(scope="module")
def frame(spark, table):
    return spark.createDataFrame(table).cache()


@pytest.fixture(scope="module")
def vectors(frame):
    return VectorAssembler(inputCols=NUMBERS, outputCol="features").transform(frame).cache()


def raw(model):
    return model.get_booster().save_raw("hedgerow")


def collected(frame, name):
    return np.array([getattr(row[0], "values", row[0]) for row in frame.select(name).collect()])


@pytest.mark.parametrize(
    "layout",
    [{"num_workers": 1}, {"num_workers": 2}, {"num_workers": 2, "force_repartition": True}],
)
def test_any_workers_give_the_model_of_one_process(frame, table, layout):
    names, settings = (
        [*NUMBERS, "kind", "fine", "seen"],
        {"subsample": 0.7, "early_stopping_rounds": 2, "learning_rate": 0.9},
    )
    roles = {"weight_col": "w", "base_margin_col": "offset", "validation_indicator_col": "is_valid"}
    model = SparkXGBRegressor(features_col=names, **roles, **settings, **layout).fit(frame)
    train, valid = table[~table["is_valid"]], table[table["is_valid"]]
    alone = hedgerow.XGBRegressor(**settings).fit(
        train[names],
        train["label"],
        train["w"],
        base_margin=train["offset"],
        verbose=False,
        eval_set=[(valid[names], valid["label"])],
        sample_weight_eval_set=[valid["w"]],
        base_margin_eval_set=[valid["offset"]],
    )
    assert raw(model) == raw(alone)
    assert (
        model.training_summary.validation_objective_history == alone.evals_result()["validation_0"]
    )
    predictions = collected(model.transform(frame), "prediction")
    assert (predictions == alone.predict(table[names], base_margin=table["offset"])).all()


def test_text_classes_come_back_with_their_chances_and_contributions(frame, table):
    names = [*NUMBERS, "kind"]
    estimator = SparkXGBClassifier(
        features_col=names, label_col="size", pred_contrib_col="shap", num_workers=2, **SETTINGS
    )
    model, alone = (
        estimator.fit(frame),
        hedgerow.XGBClassifier(**SETTINGS).fit(table[names], table["size"]),
    )
    assert raw(model) == raw(alone)
    scored = model.transform(frame).cache()
    assert (collected(scored, "prediction") == alone.predict(table[names])).all()
    assert (collected(scored, "probability") == alone.predict_proba(table[names])).all()
    np.testing.assert_allclose(
        collected(scored, "shap").sum(axis=2), collected(scored, "rawPrediction"), atol=1e-5
    )


def test_a_ranker_gathers_each_querys_rows(vectors, table):
    model = SparkXGBRanker(label_col="grade", qid_col="query", num_workers=2, **SETTINGS).fit(
        vectors
    )
    rows = table.sort_values("query", kind="stable")
    assert raw(model) == raw(
        hedgerow.XGBRanker(**SETTINGS).fit(
            rows[NUMBERS].to_numpy(), rows["grade"], qid=rows["query"]
        )
    )


def test_sparse_vectors_hold_zeros_or_stay_sparse_and_a_worker_may_have_no_rows(spark, table):
    x, y = table[NUMBERS].to_numpy()[:300] // 4, table["label"][:300].tolist()
    as_sparse = [
        Vectors.sparse(3, {idx: value for idx, value in enumerate(row) if value}) for row in x
    ]
    rows = [
        (Vectors.dense(x[idx]) if idx % 2 else as_sparse[idx], y[idx], idx) for idx in range(300)
    ]
    frame = spark.createDataFrame(rows, ["features", "label", "idx"]).where("idx < 100")
    for settings, data in [({}, x[:100]), ({"missing": 0.0}, scipy.sparse.csr_matrix(x[:100]))]:
        estimator = SparkXGBRegressor(
            num_workers=2, enable_sparse_data_optim=bool(settings), **settings, **SETTINGS
        )
        alone = hedgerow.XGBRegressor(**settings, **SETTINGS).fit(data, y[:100])
        assert (
            collected(estimator.fit(frame).transform(frame), "prediction") == alone.predict(data)
        ).all()


@pytest.mark.parametrize(("kind", "label"), [("Classifier", "yes"), ("Regressor", "label")])
def test_the_columns_are_those_of_xgboost(vectors, kind, label):
    settings = {
        "label_col": label,
        "pred_contrib_col": "shap",
        "num_workers": 2,
        "min_child_weight": 9,
    } | SETTINGS
    ours, theirs = (
        getattr(module, f"SparkXGB{kind}")(**settings).fit(vectors).transform(vectors).cache()
        for module in (hedgerow.spark, xgboost.spark)
    )
    assert ours.dtypes == theirs.dtypes
    for name in ours.columns[len(vectors.columns) :]:
        np.testing.assert_allclose(
            collected(ours, name), collected(theirs, name), 1e-4, 1e-4, err_msg=name, strict=True
        )


@pytest.mark.parametrize("name", ["SparkXGBClassifier", "SparkXGBRanker", "SparkXGBRegressor"])
@pytest.mark.usefixtures("spark")
def test_every_parameter_of_xgboost_is_a_param(name):
    ours, theirs = getattr(hedgerow.spark, name)(), getattr(xgboost.spark, name)()
    assert {param.name for param in theirs.params} <= {param.name for param in ours.params}
    ours.setParams(
        **{
            key: one.default
            for key, one in inspect.signature(type(theirs)).parameters.items()
            if key != "kwargs"
        }
    )
    assert not ours.isSet("arbitrary_params_dict")


def test_a_tuned_pipeline_saves_and_loads(frame, tmp_path):
    classifier = SparkXGBClassifier(label_col="yes", num_workers=2, n_estimators=4, cat_smooth=1)
    pipeline = Pipeline(
        stages=[VectorAssembler(inputCols=NUMBERS, outputCol="features"), classifier]
    )
    pipeline.save(str(tmp_path / "pipeline"))
    assert Pipeline.load(str(tmp_path / "pipeline")).getStages()[1].getOrDefault(
        "arbitrary_params_dict"
    ) == {"cat_smooth": 1}
    grid = ParamGridBuilder().addGrid(classifier.max_depth, [1, 4]).build()
    tuning = CrossValidator(
        estimator=pipeline,
        estimatorParamMaps=grid,
        evaluator=BinaryClassificationEvaluator(labelCol="yes"),
        numFolds=2,
        seed=0,
    )
    tuned = tuning.fit(frame)
    assert 0.6 < tuned.avgMetrics[0] < tuned.avgMetrics[1]
    tuned.bestModel.save(str(tmp_path / "model"))
    loaded = PipelineModel.load(str(tmp_path / "model"))
    assert raw(loaded.stages[1]) == raw(tuned.bestModel.stages[1])
    assert loaded.stages[1].getOrDefault("max_depth") == 4
    assert (
        collected(loaded.transform(frame), "probability")
        == collected(tuned.transform(frame), "probability")
    ).all()


def test_a_lost_task_fails_the_stage_by_name_and_the_next_try_resumes(vectors, table, tmp_path):
    class Mortal(hedgerow.callback.TrainingCallback):
        def after_iteration(self, model, epoch, evals_log):
            import time

            if hedgerow.collective.get_rank() == 1:
                with open(tmp_path / "rounds", "a") as file:
                    print(epoch, file=file)
                # Checkpoints are saved about once a second.
                time.sleep(1.2 * (epoch == 1))
                if epoch == 4 and not (tmp_path / "died").exists():
                    (tmp_path / "died").touch()
                    os._exit(1)
            return False

    estimator = SparkXGBRegressor(
        num_workers=2, checkpoint=str(tmp_path / "saved"), callbacks=[Mortal()], **SETTINGS
    )
    with pytest.raises(Exception, match=r"worker 1 was lost|barrier task ResultTask\(\d+, 1\)"):
        estimator.fit(vectors)
    assert raw(estimator.fit(vectors)) == raw(
        hedgerow.XGBRegressor(**SETTINGS).fit(table[NUMBERS].to_numpy(), table["label"])
    )
    rounds = (tmp_path / "rounds").read_text().split()
    assert (rounds.count("0"), rounds.count("4")) == (1, 2)


def test_arrays_give_the_model_of_vectors(vectors):
    arrays = vectors.selectExpr(f"array({', '.join(NUMBERS)}) AS features", "label")
    estimator = SparkXGBRegressor(num_workers=2, **SETTINGS)
    assert raw(estimator.fit(arrays)) == raw(estimator.fit(vectors))


def test_mistakes_are_named(frame, vectors):
    with pytest.raises(hedgerow.XGBoostError, match="expected vectors or arrays"):
        SparkXGBRegressor(features_col="kind").fit(frame)
    with pytest.raises(hedgerow.XGBoostError, match="needs qid_col"):
        SparkXGBRanker().fit(vectors)
    with pytest.raises(hedgerow.XGBoostError, match="use weight_col"):
        SparkXGBRegressor(sample_weight=[1])
    with pytest.raises(Exception, match="max_depth"):
        SparkXGBRegressor(max_depth="deep", num_workers=2).fit(vectors)


def test_the_manuals_example(spark):
    page = (Path(__file__).parents[2] / "docs/spark.md").read_text()
    names = {"spark": spark}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    assert names["predictions"].count() == 180
