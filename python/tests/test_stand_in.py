"""Programs that import `xgboost`, each in a process of its own."""

import pickle
import subprocess
import sys
import textwrap

import numpy as np
import pandas as pd
import pytest
import xgboost

import hedgerow


@pytest.fixture
def run(tmp_path):
    def run(program, *arguments, launcher=("-m", "hedgerow.as_xgboost")):
        (tmp_path / "program.py").write_text(textwrap.dedent(program))
        command = [sys.executable, *launcher, "program.py", *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout.split()

    return run


def test_a_program_and_its_workers_get_hedgerow(run):
    program = """
        import importlib.metadata, sys
        import joblib, xgboost.dask, hedgerow
        from distributed import Client
        from xgboost.core import Booster

        def library():
            import xgboost
            return "hedgerow" in xgboost.build_info()

        if __name__ == "__main__":
            hedgerow.install_as_xgboost()
            print(sys.argv[1], xgboost.__version__, importlib.metadata.version("xgboost"))
            print(Booster is hedgerow.Booster, xgboost.dask is hedgerow.dask, Booster.__module__)
            print(*joblib.Parallel(2)([joblib.delayed(library)()]))
            with Client(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as client:
                print(client.submit(library).result())
    """
    assert run(program, "--flag") == [
        "--flag",
        "3.4.1",
        "3.4.1",
        "True",
        "True",
        "xgboost.core",
        "True",
        "True",
    ]


def test_nothing_changes_unless_asked_and_the_real_package_is_not_replaced():
    with pytest.raises(ImportError, match="XGBoost is already imported"):
        hedgerow.install_as_xgboost()
    assert xgboost.Booster is not hedgerow.Booster
    assert hedgerow.Booster.__module__ == "hedgerow"


def test_xgboosts_pickles_load_and_the_stand_ins_open_without_it(run, x, y, tmp_path):
    frame, labels = pd.DataFrame(x, columns=list("abcd")), np.digitize(y, [10, 25])
    rule = xgboost.callback.EarlyStopping(rounds=1, min_delta=0.2)
    classifier = xgboost.XGBClassifier(max_depth=2, callbacks=[rule])
    classifier.fit(frame, labels, eval_set=[(frame, labels)], verbose=False)
    booster = xgboost.train({"eta": 0.7, "max_depth": 2}, xgboost.DMatrix(x, y), 3)
    (tmp_path / "theirs").write_bytes(pickle.dumps((classifier, booster, frame, labels, y)))
    run("""
        import copy, pickle
        import sklearn.base, xgboost
        classifier, booster, frame, labels, y = pickle.load(open("theirs", "rb"))
        again = sklearn.base.clone(classifier).fit(frame, labels, eval_set=[(frame, labels)])
        booster.update(xgboost.DMatrix(frame.to_numpy(), y), 3)
        pickle.dump((copy.deepcopy(classifier), again, booster), open("ours", "wb"))
    """)
    *classifiers, continued = pickle.loads((tmp_path / "ours").read_bytes())
    for own in classifiers:
        assert type(own) is hedgerow.XGBClassifier
        assert (own.best_iteration, own.classes_.tolist()) == (classifier.best_iteration, [0, 1, 2])
        np.testing.assert_allclose(
            own.predict_proba(frame), classifier.predict_proba(frame), atol=1e-5
        )
    booster.update(xgboost.DMatrix(x, y), 3)
    np.testing.assert_allclose(continued.inplace_predict(x), booster.inplace_predict(x), 1e-5)


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
@pytest.mark.parametrize("n_classes", [2, 3])
def test_shap_takes_a_model_with_no_stand_in(x, y, n_classes):
    import shap

    rows, labels = np.where(x == 5, np.nan, x), np.digitize(y, [10, 25][: n_classes - 1])
    model = hedgerow.XGBClassifier(n_estimators=5, max_depth=3, rate_drop=0.3).fit(rows, labels)
    by_path = shap.TreeExplainer(model.to_shap())(rows)
    np.testing.assert_allclose(by_path.values, model.explain(rows).values, atol=1e-5)
    against_rows = shap.TreeExplainer(model.to_shap(), rows[:30])(rows[:20])
    margins = against_rows.values.sum(axis=1) + against_rows.base_values
    np.testing.assert_allclose(margins, model.predict(rows[:20], output_margin=True), atol=1e-5)


def test_shap_is_not_given_trees_that_it_would_misread(x, y, trees):
    for model in (hedgerow.XGBRegressor().fit(*trees), hedgerow.XGBRegressor(missing=3).fit(x, y)):
        with pytest.raises(hedgerow.XGBoostError, match="use explain"):
            model.to_shap()
