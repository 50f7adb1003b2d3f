"""`xgboost.dask` is `hedgerow.dask`."""

import sys

import hedgerow.dask

sys.modules[__name__] = hedgerow.dask
