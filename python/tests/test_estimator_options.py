"""What the XGBoost-style estimators have of scikit-learn's own, and of the Booster's."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import hedgerow


@pytest.fixture(scope="module")
def noisy():
    rng = np.random.default_rng(0)
    features = rng.random((3000, 3), np.float32)
    return features, features[:, 0] + 0.3 * rng.standard_normal(3000)


def test_validation_fraction_stops_early_with_no_eval_set(noisy, capsys):
    model = hedgerow.XGBRegressor(
        n_estimators=500, early_stopping_rounds=5, validation_fraction=0.2
    )
    scores = model.fit(*noisy).evals_result()["validation_0"]["rmse"]
    assert len(scores) == model.best_iteration + 6 < 50
    assert min(scores) > 0.28
    assert model.get_booster().trees_to_dataframe()["Cover"][0] == 2400
    assert capsys.readouterr().out == ""
    with pytest.warns(UserWarning, match="validation_fraction is unused"):
        model.fit(*noisy, eval_set=[noisy], verbose=False)
    with pytest.raises(ValueError, match="above 0 and below 1"):
        model.set_params(validation_fraction=20).fit(*noisy)


def test_validation_fraction_keeps_every_class_and_whole_queries(x):
    labels = np.where(np.arange(300) < 10, np.arange(300), 10)
    classifier = hedgerow.XGBClassifier(n_estimators=1, validation_fraction=0.5).fit(x, labels)
    assert np.ptp(classifier.intercept_[:10]) == 0

    def sizes_are_whole(labels, scores):
        return float(labels.size == 10)

    ranker = hedgerow.XGBRanker(
        n_estimators=1, validation_fraction=0.3, eval_metric=sizes_are_whole
    )
    history = ranker.fit(x, labels % 3, qid=np.arange(300) // 10).evals_result()
    assert history["validation_0"]["sizes_are_whole"] == [1]


def test_class_weight_multiplies_the_sample_weights(x, y):
    labels, weights = np.where(y > 40, "rare", "usual"), 1 + x[:, 3]
    counts = {name: (labels == name).sum() for name in ("rare", "usual")}
    for given, each in [
        ({"rare": 4}, {"rare": 4, "usual": 1}),
        ("balanced", {k: 150 / n for k, n in counts.items()}),
    ]:
        own = hedgerow.XGBClassifier(n_estimators=3, class_weight=given).fit(x, labels, weights)
        plain = hedgerow.XGBClassifier(n_estimators=3).fit(
            x, labels, weights * [each[one] for one in labels]
        )
        assert_array_equal(own.predict_proba(x), plain.predict_proba(x))


def test_stages_are_the_predictions_of_each_number_of_rounds(x, y):
    regressor = hedgerow.XGBRegressor(n_estimators=4).fit(x, y)
    classifier = hedgerow.XGBClassifier(n_estimators=4).fit(
        x, np.array(list("abc"))[y.astype(int) % 3]
    )
    for stages, predict in [
        (regressor.staged_predict, regressor.predict),
        (classifier.staged_predict, classifier.predict),
        (classifier.staged_predict_proba, classifier.predict_proba),
    ]:
        assert_array_equal(
            list(stages(x)), [predict(x, iteration_range=(0, n)) for n in range(1, 5)]
        )
    with pytest.raises(ValueError, match="does not keep its earlier rounds"):
        hedgerow.XGBRegressor(booster="gblinear").fit(x, y).staged_predict(x)


def test_intervals_sets_and_the_report(noisy):
    (features, y), old, new = noisy, slice(1500), slice(1500, None)
    regressor = hedgerow.XGBRegressor(n_estimators=10, intervals=0.8).fit(features[old], y[old])
    _, low, high = regressor.predict_interval(features[new]).T
    assert 0.75 < np.mean((low <= y[new]) & (y[new] <= high)) < 0.85
    assert "Intervals aim to cover" in regressor.report(features[new], y[new]).html

    labels = np.digitize(y, [0.3, 0.7])
    classifier = hedgerow.XGBClassifier(n_estimators=10).fit(features[:500], labels[:500])
    sets = classifier.calibrate_intervals(features[500:1500], labels[500:1500], 0.9).predict_set(
        features[new]
    )
    assert 0.86 < sets[np.arange(1500), labels[new]].mean() < 0.94
    assert sets.sum(axis=1).mean() < 2.3
