"""`explain`, and the plots that take it."""

import sys

import matplotlib
import numpy as np
import pytest

import hedgerow

matplotlib.use("Agg")


def test_contributions_are_named_and_add_up_without_shap(trees, monkeypatch):
    monkeypatch.setitem(sys.modules, "shap", None)
    frame, _ = trees
    booster = hedgerow.train({}, hedgerow.DMatrix(frame, frame["kind"].str.upper()), 3)
    explained = booster.explain(frame[["age", "kind"]])
    assert isinstance(explained, hedgerow.Explanation)
    assert (explained.feature_names, explained.output_names) == (
        ["kind", "age"],
        ["ASH", "OAK", "YEW"],
    )
    assert explained.display_data[:, 0].tolist() == frame["kind"].tolist()
    np.testing.assert_array_equal(explained.data[:, 1], frame["age"].astype(np.float32))
    margins = booster.inplace_predict(frame, predict_type="margin")
    np.testing.assert_allclose(
        explained.values.sum(axis=1) + explained.base_values, margins, atol=1e-5
    )


@pytest.mark.filterwarnings("ignore")
def test_shaps_plots_take_them(trees):
    import shap
    from matplotlib import pyplot

    frame, height = trees
    one = hedgerow.Regressor(n_estimators=5).fit(frame, height).explain(frame)
    several = hedgerow.Classifier(n_estimators=2).fit(frame, frame["kind"]).explain(frame)
    for plot, explained in [
        (shap.plots.beeswarm, one),
        (shap.plots.bar, one),
        (shap.plots.waterfall, one[0]),
        (shap.plots.scatter, one[:, "kind"]),
        (shap.plots.beeswarm, several[:, :, "oak"]),
    ]:
        plot(explained, show=False)
        texts = [text.get_text() for text in pyplot.gcf().findobj(matplotlib.text.Text)]
        assert any("kind" in text for text in texts), plot
        pyplot.close("all")


def test_an_offset_is_part_of_the_base_values(monkeypatch):
    monkeypatch.setitem(sys.modules, "shap", None)
    x, offset = np.arange(40.0).reshape(-1, 1), np.tile([0.0, 50.0], 20)
    model = hedgerow.Regressor(n_estimators=5).fit(x, x[:, 0] + offset, base_margin=offset)
    booster, margins = model.get_booster(), model.predict(x, True, base_margin=offset)
    for explained in [
        model.explain(x, base_margin=offset),
        booster.explain(x, base_margin=offset),
        booster.explain(hedgerow.DMatrix(x, base_margin=offset)),
    ]:
        total = explained.values.sum(axis=1) + explained.base_values
        np.testing.assert_allclose(total, margins, atol=1e-4)
    with pytest.raises(hedgerow.XGBoostError, match="its own base_margin"):
        booster.explain(hedgerow.DMatrix(x), base_margin=offset)


def test_intervals_and_survival_times_take_an_offset_too():
    x, offset = np.arange(1.0, 101.0).reshape(-1, 1), np.tile([0.0, 2.0], 50)
    data = hedgerow.DMatrix(x, x[:, 0], base_margin=offset)
    regressor = hedgerow.train({}, data, 3, intervals=0.5)
    cox = hedgerow.train({"objective": "survival:cox"}, data, 3)
    for predict in [
        regressor.predict_interval,
        cox.predict_median_time,
        lambda rows, **more: cox.predict_survival(rows, [50], **more),
    ]:
        np.testing.assert_array_equal(predict(x, base_margin=offset), predict(data))
        assert not np.array_equal(predict(x, base_margin=0 * offset), predict(data))
