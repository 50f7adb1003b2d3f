"""`xgboost.spark` is `hedgerow.spark`."""

import sys

import hedgerow.spark

sys.modules[__name__] = hedgerow.spark
