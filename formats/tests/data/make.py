"""Writes the Parquet files that the tests read. Needs pyarrow."""

import datetime
import decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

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
