"""Writes the Parquet files that the SageMaker tests read. Needs pandas and pyarrow."""

from pathlib import Path

import pandas as pd

HERE = Path(__file__).parent

# The table of `ROWS` in cli/sagemaker/formats.rs, with the label first.
frame = pd.DataFrame(
    {
        "y": [0, 1, 2, 5],
        "a": [1.0, 2.0, 3.0, 4.0],
        "b": [0.5, None, 0.25, 8.0],
        "c": [7, 6, 5, 4],
    }
)
frame.to_parquet(HERE / "numbers.parquet", index=False, write_statistics=False)

# Dask stores an unnamed index as a column of this name.
frame.index = pd.Index([10, 30, 20, 40], name="__null_dask_index__")
frame.to_parquet(HERE / "numbers-dask-index.parquet", write_statistics=False)
