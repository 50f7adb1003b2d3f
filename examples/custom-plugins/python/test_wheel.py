"""The package with this folder's extension module has the plugins, and the usual one does not."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import hedgerow

PROGRAM = """
import numpy as np, hedgerow
x = np.random.default_rng(0).random((200, 2))
data, scores = hedgerow.DMatrix(x, x[:, 0] > 0.5), {}
params = {"objective": "binary:focal", "focal_gamma": 1}
booster = hedgerow.train(params, data, 20, [(data, "train")], evals_result=scores)
assert scores["train"]["brier"][-1] < 0.01
booster.save_model("focal.hedgerow")
assert (hedgerow.Booster(model_file="focal.hedgerow").predict(data) == booster.predict(data)).all()
"""


def test_the_plugins_train_save_and_load_from_python(tmp_path):
    """It lays the package out as the wheel does, since a real wheel would compile all again."""
    package = shutil.copytree(Path(hedgerow.__file__).parent, tmp_path / "hedgerow")
    (built,) = (
        path
        for path in Path(os.environ["HEDGEROW"]).parent.glob("libhedgerow_custom_python.*")
        if path.suffix in (".so", ".dylib")
    )
    shutil.copy(built, package / Path(hedgerow._native.__file__).name)
    subprocess.run([sys.executable, "-c", PROGRAM], cwd=tmp_path, check=True)
    with pytest.raises(hedgerow.XGBoostError, match="binary:focal"):
        hedgerow.Booster(model_file=tmp_path / "focal.hedgerow")
