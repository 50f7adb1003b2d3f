import os
import subprocess

import pytest


@pytest.fixture(scope="session")
def command():
    """Runs the `hedgerow` command that HEDGEROW names, which must succeed. Returns its output."""

    def run(*arguments):
        done = subprocess.run(
            [os.environ["HEDGEROW"], *map(str, arguments)],
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
