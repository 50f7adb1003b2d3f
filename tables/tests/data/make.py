"""Writes the files that the tests read. Needs pyarrow, Polars and openpyxl."""

import datetime
import decimal
from pathlib import Path

import openpyxl
import polars
import pyarrow as pa
import pyarrow.csv
import pyarrow.feather
import pyarrow.parquet as pq
from openpyxl.utils.datetime import CALENDAR_MAC_1904

HERE = Path(__file__).parent

penguins = pyarrow.csv.read_csv(
    HERE.parents[2] / "examples" / "penguins.csv",
    convert_options=pyarrow.csv.ConvertOptions(strings_can_be_null=True),
)
pq.write_table(penguins, HERE / "penguins.parquet", compression="zstd", row_group_size=200)

noon = datetime.datetime(1970, 1, 2, 12, tzinfo=datetime.UTC)
types = {
    "label": pa.array([0, 1]),
    "bool": pa.array([True, None]),
    "int8": pa.array([-8, None], pa.int8()),
    "uint32": pa.array([2**31, None], pa.uint32()),
    "uint64": pa.array([2**63, None], pa.uint64()),
    "half": pa.array([1.5, None], pa.float32()).cast(pa.float16()),
    "float": pa.array([0.25, float("nan")], pa.float32()),
    "decimal": pa.array([decimal.Decimal("-12.50"), None], pa.decimal128(30, 2)),
    "date": pa.array([noon.date(), None]),
    "timestamp": pa.array([noon, None], pa.timestamp("ns", "UTC")),
    "struct": pa.array([{"inner": 7}, None]),
    "digits": pa.array(["007", None]).dictionary_encode(),
    "list": pa.array([[1, 2], None]),
}
pq.write_table(pa.table(types), HERE / "types.parquet", store_schema=False, write_statistics=False)
pyarrow.feather.write_feather(pa.table(types), HERE / "types.arrow")

# The table of trees.csv, as each library writes it.
(HERE / "trees.csv").write_text(
    "tree,height,soil,sound,price,planted,seen,watered,waited,unknown\n"
    "oak,31.5,clay,true,12.5,1970-01-03,1970-01-02 12:00:00,06:30:00,00:01:30,\n"
    "beech,,a soil with a long name,false,-0.25,2024-02-29,2024-03-01 00:00:00,00:00:01,36:00:00,\n"
    'oak,0.1,"Löß, ""fine""",,,,,,,\n',
    encoding="utf-8",
)
trees = pa.table(
    {
        "tree": pa.array(["oak", "beech", "oak"]).dictionary_encode(),
        "height": [31.5, None, 0.1],
        "soil": pa.array(["clay", "a soil with a long name", 'Löß, "fine"'], pa.large_string()),
        "sound": [True, False, None],
        "price": pa.array([decimal.Decimal("12.5"), decimal.Decimal("-0.25"), None]),
        "planted": [datetime.date(1970, 1, 3), datetime.date(2024, 2, 29), None],
        "seen": [noon.replace(tzinfo=None), datetime.datetime(2024, 3, 1), None],
        "watered": [datetime.time(6, 30), datetime.time(0, 0, 1), None],
        "waited": [datetime.timedelta(seconds=90), datetime.timedelta(hours=36), None],
        "unknown": pa.nulls(3),
    }
)
lean = {"write_statistics": False}
pq.write_table(trees, HERE / "trees-gzip.parquet", compression="gzip", **lean)
pq.write_table(
    trees,
    HERE / "trees-spark.parquet",
    compression="lz4",
    data_page_version="2.0",
    use_deprecated_int96_timestamps=True,
    store_decimal_as_integer=True,
    use_dictionary=False,
    column_encoding={"soil": "DELTA_BYTE_ARRAY", "planted": "DELTA_BINARY_PACKED"},
    **lean,
)
pyarrow.feather.write_feather(trees, HERE / "trees-lz4.arrow", chunksize=2)
with pa.ipc.new_stream(HERE / "trees-stream.arrow", trees.schema) as stream:
    stream.write_table(trees, max_chunksize=2)
frame = polars.from_arrow(trees)
frame.write_parquet(HERE / "trees-polars.parquet", statistics=False)
frame.write_ipc(HERE / "trees-polars.arrow", compression="zstd")

strings = {"y": [0, 1], "day": ["1970-01-03", "?"], "sound": ["yes", "no"], "code": ["007", "1,5"]}
pq.write_table(pa.table(strings), HERE / "strings.parquet", store_schema=False, **lean)

book = openpyxl.Workbook()
book.epoch = CALENDAR_MAC_1904
book.active.title = "Notes"
book.active["A1"] = "Measured in spring"
sheet = book.create_sheet("Trees")
sheet["B1"] = "Trees of the north wood"
lines = [trees.column_names, *(list(row.values()) for row in trees.to_pylist())]
for row, values in zip([3, 4, 6, 7], lines, strict=True):
    for column, value in enumerate(values, start=2):
        sheet.cell(row, column, value)
sheet["C6"] = "#DIV/0!"
sheet["XFD1048576"].number_format = "0.0"
stray = book.create_sheet("Stray")
for values in [["y", "x"], [0, 0.1234567890123], [], [1, 2], [1, "oops"]]:
    stray.append(values)
commas = book.create_sheet("Commas")
for values in [["y", "number", "text"], [0, 1.234, "1,5"], [1, 5.678, "1.234,5"]]:
    commas.append(values)
strewn = book.create_sheet("Strewn")
strewn.sheet_state = "hidden"
for row in range(1, 101):
    strewn.cell(row, 16_384, 1)
book.save(HERE / "trees.xlsx")
