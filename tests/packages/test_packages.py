"""Each package gives the same numbers through the stand-in as with XGBoost."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

PACKAGES = [
    "dtreeviz",
    "flaml",
    "mlflow",
    "onnxmltools",
    "optuna",
    "shap",
    "skforecast",
    "treelite",
]
QUIET = {"MPLBACKEND": "Agg", "MLFLOW_DISABLE_TELEMETRY": "true", "OMP_NUM_THREADS": "1"}


@pytest.mark.parametrize("package", PACKAGES)
def test_a_package_gives_xgboosts_results(package, tmp_path):
    launchers, running = {"xgboost": [], "hedgerow": ["-m", "hedgerow.as_xgboost"]}, {}
    for name, launcher in launchers.items():
        (tmp_path / name).mkdir()
        command = [
            sys.executable,
            *launcher,
            Path(__file__).with_name("programs.py"),
            package,
            "results",
        ]
        running[name] = subprocess.Popen(command, cwd=tmp_path / name, env=os.environ | QUIET)
    assert {name: process.wait() for name, process in running.items()} == dict.fromkeys(
        launchers, 0
    )

    (is_ours, theirs), (stands_in, ours) = (
        pickle.loads((tmp_path / name / "results").read_bytes()) for name in launchers
    )
    assert stands_in
    assert not is_ours
    assert len(ours) == len(theirs) > 0
    for position, pair in enumerate(zip(ours, theirs, strict=True)):
        np.testing.assert_allclose(*pair, 1e-4, 1e-5, err_msg=f"result {position}", strict=True)
