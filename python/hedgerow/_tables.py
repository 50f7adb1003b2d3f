"""Table files, read as the command line reads them."""

import os
from collections.abc import Iterable
from typing import Literal, TypeAlias

from . import _native
from ._booster import Booster
from ._dmatrix import DMatrix, dataset_of
from ._params import Path, as_threads

Column: TypeAlias = str | int
Word: TypeAlias = str | float


def read_table(
    paths: Path | Iterable[Path],
    label: Column | None = None,
    *,
    like: Booster | DMatrix | None = None,
    labelled: bool | None = None,
    time: Column | None = None,
    event: Column | None = None,
    event_value: Word | Iterable[Word] = (),
    lower: Column | None = None,
    upper: Column | None = None,
    weight: Column | None = None,
    group: Column | None = None,
    base_margin: Column | Iterable[Column] = (),
    ignore: Column | Iterable[Column] = (),
    categorical: Column | Iterable[Column] = (),
    header: bool | None = None,
    skip_rows: int | None = None,
    delimiter: str | None = None,
    decimal: Literal[".", ","] | None = None,
    date_order: Literal["dmy", "mdy", "ymd"] | None = None,
    missing: Word | Iterable[Word] = (),
    encoding: str | None = None,
    sheet: str | int | None = None,
    absent_as_zero: bool = False,
    memory_limit: int | str | None = None,
    page_folder: Path | None = None,
    nthread: int | None = None,
) -> DMatrix:
    """Reads CSV, Parquet, Arrow, Excel or LIBSVM files, or folders of them, as one table.

    A column is given by name or by position. Each keyword is the command line's option of that
    name, and a message that advises `--date-order dmy` means `date_order="dmy"` here.

    Args:
        paths: A file or a folder, or several.
        label: The column to predict.
        like: A model or its training data. The columns are then found by name and read as they
            were there, which data to validate on or to predict for needs.
        labelled: With `like`, whether to read the labels too. By default they are read if `like`
            is a `DMatrix`, or if their column is named.
        time: For survival, with `event`, the column of times, in place of `label`.
        event: The column that says whether the event happened then.
        event_value: The values of `event` which mean that it did, unless those are 1, true or yes.
        lower: For survival, with `upper`, the earliest that each event may have happened.
        upper: The latest.
        weight: The column of row weights.
        group: The column of each row's query or group, whose rows must be together.
        base_margin: The columns of the margins that rows start from.
        ignore: Columns to leave out.
        categorical: Columns to read as categories, though they hold numbers.
        header: Whether the first line names the columns.
        skip_rows: The number of lines above that.
        delimiter: The character between fields.
        decimal: The mark that starts a fraction.
        date_order: The order of day, month and year in a date such as 01/02/2024.
        missing: More words or numbers that stand for a missing value.
        encoding: The encoding of text files, unless it is UTF-8, UTF-16 or Windows-1252.
        sheet: The sheet of a workbook.
        absent_as_zero: Whether what a LIBSVM line leaves out is zero, and not missing.
        memory_limit: Bytes, or such as "500MB". The table is then streamed into pages on disk.
        page_folder: Where those go. By default, the system's temporary folder.
        nthread: The most threads to read with. By default, one for every core.
    """
    options = {
        "label": label,
        "time": time,
        "event": event,
        "event_value": event_value,
        "lower": lower,
        "upper": upper,
        "weight": weight,
        "group": group,
        "base_margin": base_margin,
        "ignore": ignore,
        "categorical": categorical,
        "header": header,
        "skip_rows": skip_rows,
        "delimiter": delimiter,
        "decimal": decimal,
        "date_order": date_order,
        "missing": missing,
        "encoding": encoding,
        "sheet": sheet,
        "absent_as_zero": absent_as_zero,
        "memory_limit": memory_limit,
        "page_folder": page_folder,
    }
    pairs = [(name, str(item)) for name, value in options.items() for item in _items(value)]
    if labelled is None:
        labelled = isinstance(like, DMatrix) or (label, time, lower) != (None, None, None)
    model: _native.Model | _native.Dataset | None = None
    if like is not None:
        model = like._model if isinstance(like, Booster) else dataset_of(like, "like")
    files = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    return DMatrix._of(_native.read_table(files, pairs, model, labelled, as_threads(nthread)))


def _items(value: object) -> Iterable[object]:
    if value is None:
        return ()
    return value if isinstance(value, Iterable) and not isinstance(value, str) else (value,)
