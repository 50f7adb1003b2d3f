"""The rows of several arrays, sparse matrices or frames as one."""

from typing import Any

import numpy as np

from . import _pandas, _scipy


def stack(blocks: list[Any]) -> Any:
    if len(blocks) == 1:
        return blocks[0]
    if _pandas.is_pandas(blocks[0]):
        return _stack_frames([_pandas.as_frame(block) for block in blocks])
    if _scipy.is_sparse(blocks[0]):
        import scipy.sparse

        return scipy.sparse.vstack(blocks, format="csr")
    return np.concatenate(blocks)


def _stack_frames(frames: list[Any]) -> Any:
    import pandas as pd

    stacked = pd.concat(frames, ignore_index=True)
    for idx, (before, after) in enumerate(zip(frames[0].dtypes, stacked.dtypes, strict=True)):
        # pandas gives up on categories that differ. They are merged as workers merge theirs.
        if before.name == "category" != after.name:
            columns = [frame.iloc[:, idx].cat for frame in frames]
            names = sorted({name for column in columns for name in column.categories})
            stacked.isetitem(idx, pd.Categorical(stacked.iloc[:, idx], names))
    return stacked
