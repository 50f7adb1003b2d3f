"""Leaves, explanations, single rows, importances and dumps."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from hedgerow import DMatrix, XGBoostError, train

CLASSES = {"objective": "multi:softprob", "num_class": 3}
LINEAR = {"booster": "gblinear"}


@pytest.mark.parametrize("n_rows", [0, 1, 7])
@pytest.mark.parametrize(
    ("params", "n_rounds", "flag", "plain", "strict"),
    [
        ({}, 1, "pred_leaf", (), (1, 1, 1)),
        ({}, 2, "pred_leaf", (2,), (2, 1, 1)),
        (CLASSES | {"num_parallel_tree": 2}, 4, "pred_leaf", (24,), (4, 3, 2)),
        ({}, 2, "pred_contribs", (5,), (1, 5)),
        (CLASSES, 2, "pred_contribs", (3, 5), (3, 5)),
        (LINEAR, 2, "pred_contribs", (5,), (1, 5)),
        ({}, 2, "pred_interactions", (5, 5), (1, 5, 5)),
        (CLASSES, 2, "pred_interactions", (3, 5, 5), (3, 5, 5)),
    ],
)
def test_each_output_has_xgboosts_shape(x, y, params, n_rounds, flag, plain, strict, n_rows):
    booster, rows = train(params, DMatrix(x, y % 3), n_rounds), DMatrix(x[:n_rows])
    assert booster.predict(rows, **{flag: True}).shape == (n_rows, *plain)
    assert booster.predict(rows, **{flag: True}, strict_shape=True).shape == (n_rows, *strict)


@pytest.mark.parametrize("approx_contribs", [False, True])
def test_explanations_add_up_to_the_margins_of_the_range(x, booster, approx_contribs):
    def predict(**flags):
        return booster.predict(
            DMatrix(x), iteration_range=(2, 5), approx_contribs=approx_contribs, **flags
        )

    contributions = predict(pred_contribs=True)
    assert_allclose(contributions.sum(axis=1), predict(output_margin=True), atol=1e-4)
    assert_allclose(predict(pred_interactions=True).sum(axis=2), contributions, atol=1e-4)


def test_leaves_are_the_dumps_node_numbers(x, booster):
    def leaf_values(node):
        if "leaf" in node:
            return {node["nodeid"]: node["leaf"]}
        return leaf_values(node["children"][0]) | leaf_values(node["children"][1])

    values = leaf_values(json.loads(booster.get_dump(dump_format="json")[3]))
    leaves = booster.predict(DMatrix(x), pred_leaf=True, iteration_range=(3, 4))
    added = booster.inplace_predict(x, (3, 4), base_margin=np.zeros(len(x)))
    assert_allclose([values[leaf] for leaf in leaves], added, 1e-6)


def test_outputs_that_cannot_be_had_are_refused(x, y, booster):
    with pytest.raises(XGBoostError, match="One type of prediction"):
        booster.predict(DMatrix(x), pred_leaf=True, pred_contribs=True)
    with pytest.raises(XGBoostError, match="no leaves"):
        train(LINEAR, DMatrix(x, y), 1).predict(DMatrix(x), pred_leaf=True)
    vectors = train(CLASSES | {"multi_strategy": "multi_output_tree"}, DMatrix(x, y % 3), 3)
    assert vectors.predict(DMatrix(x), pred_leaf=True).shape == (len(x), 3)
    with pytest.raises(XGBoostError, match="vector leaves"):
        vectors.predict(DMatrix(x), pred_leaf=True, strict_shape=True)


@pytest.mark.parametrize("params", [{}, CLASSES, CLASSES | {"objective": "multi:softmax"}])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"predict_type": "margin", "strict_shape": True},
        {"iteration_range": (1, 3)},
        {"missing": 2},
    ],
)
def test_one_row_is_scored_as_in_a_table(x, y, params, options):
    booster = train(params, DMatrix(x, y % 3), 4)
    expected = booster.inplace_predict(x, **options)
    unaligned = np.frombuffer(b"\0" + x.tobytes(), np.float32, offset=1).reshape(x.shape)
    for rows in (x, x.astype(float), np.asfortranarray(x), x.astype(">f4"), unaligned):
        for row in range(10):
            alone = booster.inplace_predict(rows[row : row + 1], **options)
            assert_array_equal(alone, expected[row : row + 1], strict=True)


def test_one_row_has_a_tables_errors(x, booster):
    with pytest.raises(XGBoostError, match="3 columns"):
        booster.inplace_predict(x[:1, :3])
    with pytest.raises(XGBoostError, match="has 8"):
        booster.inplace_predict(x[:1], (0, 9))


def test_importances_are_by_name_and_agree_with_the_dump(x, y, booster, tmp_path):
    text = "".join(booster.get_dump())
    counts = {f"f{idx}": text.count(f"[f{idx}<") for idx in range(4)}
    assert booster.get_fscore() == {name: count for name, count in counts.items() if count}
    total, mean = (booster.get_score(importance_type=kind)["f0"] for kind in ("total_gain", "gain"))
    assert total == pytest.approx(mean * counts["f0"])
    with pytest.raises(XGBoostError, match=r"importance_type.*total_cover"):
        booster.get_score(importance_type="size")

    (fmap := tmp_path / "map.txt").write_text("0 leaf size q\n1\tb\tq\n2 c q\n3 d q\n")
    assert booster.get_score(fmap)["leaf size"] == counts["f0"]
    linear = train(LINEAR | CLASSES, DMatrix(x, y % 3, feature_names=list("abcd")), 2)
    assert {name: len(row) for name, row in linear.get_score().items()} == dict.fromkeys("abcd", 3)


def test_a_dump_file_holds_every_tree(booster, tmp_path):
    booster.dump_model(tmp_path / "dump.json", with_stats=True, dump_format="json")
    trees = json.loads((tmp_path / "dump.json").read_text())
    assert trees == [json.loads(tree) for tree in booster.get_dump("", True, "json")]
    assert (len(trees), trees[0]["cover"]) == (8, 300)
    with pytest.raises(XGBoostError, match="dump_format"):
        booster.get_dump(dump_format="yaml")
