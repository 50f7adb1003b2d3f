"""A monotone constraint follows the order of a feature's categories, from any frame or file."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

from hedgerow import XGBoostError, XGBRegressor

GRADES = ["poor", "fair", "good", "great", "superb"]
# The rows meet the grades in neither their own order nor the alphabet's, and never meet the last.
CODES = np.tile([2, 0, 3, 1], 25)
ORDERED = pd.DataFrame({"grade": pd.Categorical.from_codes(CODES, GRADES, ordered=True)})
EACH = pd.DataFrame({"grade": GRADES})
EXPECTED = [0, 1, 2, 3, 3]


def as_polars(frame):
    return pl.DataFrame(frame.to_dict("list")).cast({"grade": pl.Enum(GRADES)})


def as_arrow_backed(frame):
    return pa.table(frame).to_pandas(types_mapper=pd.ArrowDtype)


@pytest.mark.parametrize("convert", [pd.DataFrame, pa.table, as_arrow_backed, as_polars])
def test_a_frame_declares_the_order(convert):
    model = XGBRegressor(monotone_constraints={"grade": 1}).fit(convert(ORDERED), CODES)
    assert_allclose(model.predict(EACH), EXPECTED, atol=0.01)


@pytest.mark.parametrize(
    "write",
    [
        lambda frame, path: frame.to_parquet(path, row_group_size=3),
        lambda frame, path: frame.to_feather(path, chunksize=3),
        lambda frame, path: as_polars(frame).write_parquet(path),
        lambda frame, path: as_polars(frame).write_ipc(path),
    ],
)
def test_a_file_declares_the_order(shell, write):
    write(ORDERED.assign(y=CODES), "grades")
    shell.train(Path("grades"), "monotone_constraints=1", "--rounds", 40)
    assert_allclose(shell.predict(EACH), EXPECTED, atol=0.01)


@pytest.mark.parametrize("dtype", ["bool", "boolean", "category"])
def test_false_is_below_true(dtype):
    frame = pd.DataFrame({"is_good": CODES > 1}).astype(dtype)
    model = XGBRegressor(monotone_constraints={"is_good": 1}).fit(frame, CODES)
    assert_allclose(model.predict(frame[:2]), [2.5, 0.5], atol=0.01)


@pytest.mark.parametrize("dtype", ["str", pd.CategoricalDtype(GRADES, ordered=False)])
def test_categories_with_no_order_are_refused(dtype):
    with pytest.raises(XGBoostError, match='"grade" has categories in no known order'):
        XGBRegressor(monotone_constraints={"grade": 1}).fit(ORDERED.astype(dtype), CODES)
