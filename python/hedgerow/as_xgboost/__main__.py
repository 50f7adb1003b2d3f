"""Runs a program with hedgerow in XGBoost's place."""

import os
import runpy
import sys

from . import install_as_xgboost

_USAGE = "usage: python -m hedgerow.as_xgboost (SCRIPT | -m MODULE) [ARGUMENT ...]"


def main() -> None:
    match sys.argv[1:]:
        case ["-h" | "--help"]:
            print(_USAGE)
        case ["-m", module, *_]:
            del sys.argv[:2]
            install_as_xgboost()
            runpy.run_module(module, run_name="__main__", alter_sys=True)
        case [script, *_] if not script.startswith("-"):
            del sys.argv[0]
            # As for `python SCRIPT`, the modules beside it can be imported.
            sys.path.insert(0, os.path.dirname(os.path.realpath(script)))
            install_as_xgboost()
            runpy.run_path(script, run_name="__main__")
        case _:
            print(_USAGE, file=sys.stderr)
            sys.exit(2)


if __name__ == "__main__":
    main()
