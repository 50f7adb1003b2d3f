"""Table files, read as the command line reads them."""

import os
from collections.abc import Iterable
from typing import Any

from . import _native
from ._booster import Booster
from ._dmatrix import DMatrix, dataset_of
from ._params import Path, as_threads

_OPTIONS = dict(_native.read_options())


def read_table(
    paths: Path | Iterable[Path],
    label: str | int | None = None,
    *,
    like: Booster | DMatrix | None = None,
    labelled: bool | None = None,
    positive_class: Any = None,
    nthread: int | None = None,
    **options: Any,
) -> DMatrix:
    """Reads table files of any format, or folders of them, as one table.

    A column is given by name or by position, and an option that can be repeated takes a list. Each
    keyword is the command line's option of that name, and a message that advises `--date-order dmy`
    means `date_order="dmy"` here.

    Args:
        paths: A file or a folder, or several.
        like: A model or its training data. The columns are then found by name and read as they
            were there, which data to validate on or to predict for needs.
        labelled: With `like`, whether to read the labels too. By default they are read if `like`
            is a `DMatrix`, or if their column is named.
        positive_class: As for `DMatrix`.
        nthread: The most threads to read with. By default, one for every core.
    """
    if unknown := options.keys() - _OPTIONS:
        raise TypeError(f"read_table() got an unexpected keyword argument {min(unknown)!r}")
    options["label"] = label
    pairs = [(name, str(item)) for name, value in options.items() for item in _items(value)]
    if labelled is None:
        names_labels = any(options.get(name) is not None for name in ("label", "time", "lower"))
        labelled = isinstance(like, DMatrix) or names_labels
    schema = None
    if like is not None:
        schema = (like._model if isinstance(like, Booster) else dataset_of(like, "like")).schema
    files = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    matrix = DMatrix._of(_native.read_table(files, pairs, schema, labelled, as_threads(nthread)))
    matrix.set_info(positive_class=positive_class)
    return matrix


read_table.__doc__ = (read_table.__doc__ or "").rstrip() + "".join(
    f"\n        {name}: {description}" for name, description in _OPTIONS.items()
)


def _items(value: object) -> Iterable[object]:
    if value is None:
        return ()
    return value if isinstance(value, Iterable) and not isinstance(value, str) else (value,)
