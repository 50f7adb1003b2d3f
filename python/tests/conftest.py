import numpy as np
import pandas as pd
import pytest
from shell import Shell

import hedgerow


@pytest.fixture(scope="session")
def x():
    """Small whole numbers, which every dtype holds exactly. Read-only, so a write would fail."""
    values = np.random.default_rng(0).integers(0, 8, (300, 4)).astype(np.float32)
    values.flags.writeable = False
    return values


@pytest.fixture(scope="session")
def y(x):
    return x[:, 0] * x[:, 1] + 3 * x[:, 2]


@pytest.fixture(scope="session")
def booster(x, y):
    return hedgerow.train({"max_depth": 4}, hedgerow.DMatrix(x, y), 8)


@pytest.fixture(scope="session")
def model_bytes(y):
    """Trains on some features. Equal bytes show that two inputs were read alike."""

    def train(data, label=y, **options):
        matrix = hedgerow.DMatrix(data, label, **options)
        return hedgerow.train({}, matrix, 3).save_raw("hedgerow")

    return train


@pytest.fixture
def trees():
    """A frame in which `height` depends on the text column."""
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"kind": rng.choice(["oak", "ash", "yew"], 200), "age": rng.random(200)})
    return frame, frame["kind"].map({"ash": 20.0, "oak": 5.0, "yew": 10.0})


@pytest.fixture
def shell(tmp_path, monkeypatch):
    """The `hedgerow` command, in an empty folder that is also the test's own."""
    monkeypatch.chdir(tmp_path)
    return Shell()
