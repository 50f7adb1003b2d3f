"""A cell means the same to Python, the shell, the server and other libraries."""

import json
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from numpy.testing import assert_allclose, assert_array_equal
from shell import MODEL

from hedgerow import Booster, DMatrix, XGBClassifier, XGBRegressor, read_table, train


def test_a_model_of_the_shell_scores_its_file_as_pandas_reads_it(shell):
    days = pd.date_range("2024-01-01", periods=100)
    frame = pd.DataFrame({"member": ["Yes", "No"] * 50, "day": days, "share": ["5%", "70%"] * 50})
    shell.train(frame.assign(y=np.arange(100) + np.tile([0, 40], 50)))
    booster, expected = Booster(model_file=MODEL), shell.predict(Path("train.csv"))
    answers = frame.assign(member=frame["member"] == "Yes")
    for form in (frame, answers, pd.read_csv("train.csv"), frame.astype({"member": "category"})):
        assert_allclose(booster.inplace_predict(form), expected, 1e-6)
        assert_allclose(booster.predict(DMatrix(form)), expected, 1e-6)


def test_the_string_na_is_a_category_in_typed_data(shell):
    frame = pd.DataFrame({"country": ["NA", "US", None] * 50})
    XGBRegressor(n_estimators=40).fit(frame, [100, 10, 0] * 50).save_model(MODEL)
    frame[:3].to_parquet(path := Path("new.parquet"))
    assert_allclose(shell.predict(path), [100, 10, 0], atol=0.1)
    with shell.serve() as server:
        assert_allclose(server.predict(frame[:3].to_json(orient="records")), [100, 10, 0], atol=0.1)


def test_na_is_a_category_in_a_file_whose_missing_values_are_blank(shell):
    shell.train("region,z,y\n" + "NA,1,0\nEU,1,10\nAS,1,20\n,1,30\n" * 50)
    assert_allclose(shell.predict("region,z\nNA,1\n,1\n"), [0, 30], atol=0.1)


def test_a_typed_number_has_no_locale(shell):
    kg = np.r_[np.linspace(0, 5, 200), np.linspace(5, 3000, 200)]
    german = [f"{value:,.2f}".translate(str.maketrans(",.", ".,")) for value in kg]
    shell.train("kg;y\n" + "".join(f"{value};{value}\n" for value in german))
    (expected,) = Booster(model_file=MODEL).inplace_predict({"kg": 1.125})
    assert expected == pytest.approx(1.125, abs=0.5)
    with shell.serve() as server:
        assert server.predict('{"kg": 1.125}') == pytest.approx([expected])


def test_a_category_is_known_in_another_case_spacing_or_unicode_form(shell):
    shell.train("town,y\n" + "Zürich,0\nBern,10\nSt Ives,20\n" * 50)
    frame = pd.DataFrame({"town": ["Zu\u0308rich", "bern", "ST  IVES "]})
    booster = Booster(model_file=MODEL)
    assert_allclose(shell.predict(frame), [0, 10, 20], atol=0.1)
    for form in (frame, frame.astype("category")):
        assert_allclose(booster.inplace_predict(form), [0, 10, 20], atol=0.1)
        assert_allclose(booster.predict(DMatrix(form)), [0, 10, 20], atol=0.1)


def test_codes_of_which_most_are_numbers_are_text(shell):
    tickets = [f"X{row % 9} {row}" if row % 4 == 0 else str(1000 + row) for row in range(100)]
    frame = pd.DataFrame({"age": np.arange(100) % 7, "ticket": tickets, "y": np.arange(100) % 2})
    assert "logloss" in shell.train(frame, "--holdout", 0.2).stdout
    shell.train(pd.concat([frame] * 5))
    assert Booster(model_file=MODEL).feature_types == ["float", "c"]


def test_an_identifier_is_left_out_by_the_shell(shell):
    random = np.random.default_rng(0)
    x = random.normal(size=3000)
    customers = [f"C-{row}" for row in random.permutation(3000)]
    frame = pd.DataFrame({"customer": customers, "x": x, "y": x + random.logistic(size=3000) > 0.5})
    assert "customer" in shell.train(frame).stderr
    predictions = shell.predict(frame)
    shell.train(frame, "--ignore", "customer")
    assert_array_equal(predictions, shell.predict(frame))


def test_a_row_of_totals_is_left_out(shell):
    rows = pd.DataFrame({"shop": [f"s{row % 7}" for row in range(300)], "x": [*range(10)] * 30})
    rows["y"], new = 10 * rows["x"], "shop,x\n,9\n,2000\ns1,9\n"
    shell.train(rows.to_csv(index=False) + "Total (300 rows),1350,13500\n")
    predictions = shell.predict(new)
    shell.train(rows)
    assert_array_equal(predictions, shell.predict(new))


def test_rows_with_no_label_are_left_out_and_counted(shell):
    rows = "".join(f"{row % 9},{row}\n" for row in range(50))
    assert "2 rows" in shell.train(f"x,y\n1,NA\n2,\n{rows}").stderr
    trees = Booster(model_file=MODEL).get_dump()
    shell.train(f"x,y\n{rows}")
    assert Booster(model_file=MODEL).get_dump() == trees


def test_columns_may_be_parted_by_runs_of_spaces(shell):
    path = Path("rows.data")
    path.write_text("".join(f" {row / 7:6.2f}  {row % 5}  {row % 5 * 2}\n" for row in range(50)))
    shell.run("train", path, "--no-header", "--label", 2, "-o", MODEL)
    assert_allclose(Booster(model_file=MODEL).inplace_predict([[1, 3]]), [6], atol=0.1)


def test_an_arff_file_is_read(shell):
    path = Path("rows.arff")
    heading = "% Made up\n@relation toy\n@attribute x numeric\n@attribute y {a,b}\n@data\n"
    path.write_text(heading + "1,a\n2,b\n" * 20)
    shell.train(path)
    assert shell.predict("x\n2\n1\n", "--output", "class").tolist() == ["b", "a"]


def test_the_server_refuses_a_short_row(shell, x):
    shell.train(pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": x[:, 0]}))
    with shell.serve() as server:
        assert server.predict("3,1", "text/csv") == pytest.approx([3], abs=0.1)
        assert server.post("3", "text/csv")[0] == 400


def test_sagemaker_reads_true_and_false(shell):
    job = Path("job").absolute()
    for folder in ("input/config", "input/data/train", "model", "output"):
        (job / folder).mkdir(parents=True)
    (job / "input/data/train/rows.csv").write_text("1,0.5,True,False\n0,0.5,False,True\n" * 20)
    configs = {
        "inputdataconfig": {"train": {"ContentType": "text/csv", "TrainingInputMode": "File"}},
        "hyperparameters": {"num_round": "9", "objective": "binary:logistic"},
        "resourceconfig": {"current_host": "127.0.0.1", "hosts": ["127.0.0.1"]},
    }
    for name, config in configs.items():
        (job / f"input/config/{name}.json").write_text(json.dumps(config))
    shell.run("sagemaker", "train", SAGEMAKER_BASE_DIR=str(job))
    booster = Booster(model_file=job / "model/xgboost-model")
    assert booster.inplace_predict([[0.5, 1, 0], [0.5, 0, 1]]).round().tolist() == [1, 0]


@pytest.mark.parametrize(
    "column",
    [
        pd.Series(np.arange(180) % 7 / 2, name="body mass"),
        pd.Series(pd.Categorical(["lo", "mid", "hi"] * 60, ["lo", "mid", "hi"], True), name="size"),
        pd.Series(pd.Categorical([True, False, True] * 60), name="is old"),
        pd.Series(pd.Categorical([30, 10, 20] * 60), name="zone"),
    ],
    ids=lambda column: column.name,
)
def test_a_model_of_lightgbm_matches_the_frame_that_it_was_trained_on(shell, column):
    frame, params = column.to_frame(), {"verbose": -1, "num_threads": 1}
    theirs = lightgbm.train(params, lightgbm.Dataset(frame, column.factorize()[0] ** 2), 20)
    theirs.save_model("model.txt")
    ours, expected = Booster(model_file="model.txt"), theirs.predict(frame)
    assert np.ptp(expected) > 0.5
    assert_allclose(ours.inplace_predict(frame), expected, atol=1e-5)
    assert_allclose(ours.predict(DMatrix(frame)), expected, atol=1e-5)
    assert_allclose(shell.predict(frame, model="model.txt"), expected, atol=1e-5)


@pytest.mark.parametrize("levels", [["Mainz", "München", "Åre"], [30, 4, 100]])
def test_xgboost_matches_the_levels_of_an_exported_model(shell, levels):
    frame = pd.DataFrame({"town": pd.Categorical(levels * 50)})
    model = XGBRegressor(n_estimators=5).fit(frame, [0, 1, 5] * 50)
    model.save_model("model.json")
    theirs = xgboost.Booster(model_file="model.json")
    for rows in (frame, pd.DataFrame({"town": pd.Categorical(levels[1:])})):
        assert_allclose(theirs.inplace_predict(rows), model.predict(rows), 1e-6)


def test_an_estimator_takes_a_frame_with_the_models_offset_column(tmp_path):
    table = pd.DataFrame({"x": [0.0, 1.0] * 30, "m": [1.0, 2.0, 3.0] * 20})
    table.assign(y=100 * table.x + table.m).to_csv(tmp_path / "offsets.csv", index=False)
    data = read_table(tmp_path / "offsets.csv", "y", base_margin="m")
    train({}, data, 60).save_model(tmp_path / "offsets.hedgerow")
    model = XGBRegressor()
    model.load_model(tmp_path / "offsets.hedgerow")
    assert model.predict(pd.DataFrame({"m": [10.0], "x": [1.0]})) == pytest.approx([110], abs=0.1)
    with pytest.warns(UserWarning, match="offset"):
        model.get_booster().inplace_predict(np.ones((1, 1), np.float32))


def test_an_export_says_that_the_named_positive_class_is_class_1(tmp_path):
    model = XGBClassifier(positive_class=0, n_estimators=2).fit([[0], [1]] * 9, [0, 1] * 9)
    with pytest.warns(UserWarning, match='their 1 is the positive class "0"'):
        model.save_model(tmp_path / "positive.json")
