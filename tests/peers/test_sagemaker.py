"""`hedgerow sagemaker` against what other libraries write and read: Google's protobuf, pyarrow and
XGBoost. HEDGEROW names the command.
"""

import http.client
import io
import json
import os
import struct
import subprocess
import threading

import numpy as np
import pandas as pd
import pytest
import xgboost
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

RECORDIO = "application/x-recordio-protobuf"
MAGIC = 0xCED7230A
RANDOM = np.random.default_rng(0)
X = RANDOM.integers(-9, 10, (120, 4)).astype(np.float32)
Y = (X[:, 0] + X[:, 1] + RANDOM.normal(size=120) > 0).astype(np.float32)


def record_class(packed):
    """The message `aialgs.data.Record`, built from its definition."""
    field = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="record.proto", package="a", syntax="proto2")
    value = file.message_type.add(name="Value")
    for number, kind, wire in [
        (2, "float32", field.TYPE_FLOAT),
        (3, "float64", field.TYPE_DOUBLE),
        (7, "int32", field.TYPE_INT32),
    ]:
        tensor = file.message_type.add(name=kind)
        parts = [("values", wire), ("keys", field.TYPE_UINT64), ("shape", field.TYPE_UINT64)]
        for tag, (name, own) in enumerate(parts, 1):
            part = tensor.field.add(name=name, number=tag, type=own, label=field.LABEL_REPEATED)
            part.options.packed = packed
        value.field.add(name=kind, number=number, type_name=f".a.{kind}")
    record = file.message_type.add(name="Record")
    for number, name in enumerate(["features", "label"], 1):
        entry = record.nested_type.add(name=f"{name.title()}Entry", options={"map_entry": True})
        entry.field.add(name="key", number=1, type=field.TYPE_STRING)
        entry.field.add(name="value", number=2, type_name=".a.Value")
        record.field.add(
            name=name,
            number=number,
            label=field.LABEL_REPEATED,
            type_name=f".a.Record.{entry.name}",
        )
    record.field.add(name="uid", number=3, type=field.TYPE_STRING)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("a.Record"))


def frame(record):
    payload = record.SerializeToString()
    return struct.pack("<II", MAGIC, len(payload)) + payload + bytes(-len(payload) % 4)


def as_records(x, y, kind="float32", sparse=False, packed=True):
    new_record, frames = record_class(packed), []
    for idx, (row, label) in enumerate(zip(x, y, strict=True)):
        record = new_record(uid="x" * idx)
        record.label["values"].float64.values.append(label)
        tensor = getattr(record.features["values"], kind)
        if sparse:
            tensor.shape.append(len(row))
            tensor.keys.extend(np.flatnonzero(~np.isnan(row)).tolist())
            row = row[~np.isnan(row)]
        tensor.values.extend(row.astype(kind).tolist())
        frames.append(frame(record))
    return b"".join(frames)


def as_csv(x, y):
    return pd.DataFrame(np.column_stack([y, x])).to_csv(header=False, index=False).encode()


def as_parquet(x, y, index):
    table = pd.DataFrame(np.column_stack([y, x]), index, list("edcba"))
    return table.astype({"d": "int64", "e": "bool"}).to_parquet()


class SageMakerJob:
    def __init__(self, base, content_type, content, pipe=False, **more):
        self.base, self.model = base, base / "model/xgboost-model"
        self.env = os.environ | {"SAGEMAKER_BASE_DIR": str(base)}
        mode = "Pipe" if pipe else "File"
        configs = {
            "hyperparameters": {"num_round": "5", "objective": "binary:logistic"} | more,
            "inputdataconfig": {"train": {"ContentType": content_type, "TrainingInputMode": mode}},
            "resourceconfig": {"current_host": "algo-1", "hosts": ["algo-1"]},
            "checkpointconfig": {"LocalPath": str(base / "saved")},
        }
        for folder in ["input/config", "input/data/train", "saved"]:
            (base / folder).mkdir(parents=True)
        for name, config in configs.items():
            (base / f"input/config/{name}.json").write_text(json.dumps(config))
        if pipe:
            os.mkfifo(path := base / "input/data/train_0")
            threading.Thread(target=path.write_bytes, args=[content], daemon=True).start()
        else:
            (base / "input/data/train/rows").write_bytes(content)

    def train(self):
        """The model's bytes, or else the failure."""
        command = [os.environ["HEDGEROW"], "sagemaker", "train"]
        failed = subprocess.run(command, env=self.env, capture_output=True, timeout=90).returncode
        return (self.base / "output/failure").read_text() if failed else self.model.read_bytes()

    def invoke(self, body, **variables):
        """The records that the server gives for some records."""
        command = [os.environ["HEDGEROW"], "sagemaker", "serve", "--host=127.0.0.1", "--port=0"]
        with subprocess.Popen(command, env=self.env | variables, stderr=subprocess.PIPE) as server:
            try:
                address = server.stderr.readline().decode().split("//")[1].strip()
                client = http.client.HTTPConnection(address, timeout=90)
                headers = {"Content-Type": RECORDIO, "Accept": RECORDIO}
                client.request("POST", "/invocations", body, headers)
                answer = io.BytesIO(client.getresponse().read())
                client.close()
            finally:
                server.terminate()
        new_record, records = record_class(True), []
        while head := answer.read(8):
            magic, length = struct.unpack("<II", head)
            assert magic == MAGIC
            label = new_record.FromString(answer.read(length + -length % 4)[:length]).label
            records.append({key: list(label[key].float32.values) for key in label})
        return records


@pytest.fixture
def job(tmp_path_factory):
    return lambda *arguments, **more: SageMakerJob(
        tmp_path_factory.mktemp("job"), *arguments, **more
    )


def load(path):
    return xgboost.Booster(model_file=bytearray(path.read_bytes()))


@pytest.mark.parametrize("kind", ["float32", "float64", "int32"])
@pytest.mark.parametrize("form", [{}, {"sparse": True}, {"packed": False}])
def test_records_train_as_csv_does(job, kind, form):
    records = as_records(X, Y, kind, **form)
    assert job(RECORDIO, records, pipe=kind == "int32").train() == job("csv", as_csv(X, Y)).train()


def test_an_empty_sparse_row_is_all_missing_and_a_bad_record_is_an_error(job):
    x = np.where(RANDOM.random(X.shape) < 0.6, np.nan, X)
    assert np.isnan(x).all(axis=1).any()
    records = as_records(x, Y, sparse=True)
    assert job(RECORDIO, records).train() == job("csv", as_csv(x, Y)).train()
    featureless = record_class(True)()
    featureless.label["values"].float32.values.append(1)
    for ending, problem in [
        (frame(featureless), "no features"),
        (records[:11], "cut short"),
        (b"1,2,3,4,5\n", "magic"),
    ]:
        failure = job(RECORDIO, records + ending).train()
        assert failure.startswith("UserError")
        assert "record 121" in failure
        assert problem in failure


def test_parquet_goes_by_position_without_its_index_and_comes_through_a_pipe(job):
    expected = job("csv", as_csv(X, Y)).train()
    assert job("parquet", as_parquet(X, Y, None)).train() == expected
    # The bytes that mark the boundary between two files may also occur within one.
    parts = [
        as_parquet(X[rows], Y[rows], ["PAR1PAR1"] * 40) for rows in np.arange(120).reshape(3, -1)
    ]
    assert job("application/x-parquet", b"".join(parts), pipe=True).train() == expected
    with_strings = pd.DataFrame({"y": [0, 1], "town": ["Ely", "Rye"]}).to_parquet()
    assert 'column 1 holds "Ely"' in job("parquet", with_strings).train()


def test_xgboost_loads_the_model_and_each_record_holds_its_prediction(job):
    trained = job("csv", as_csv(X, Y))
    trained.train()
    expected = load(trained.model).predict(xgboost.DMatrix(X))
    assert load(trained.base / "saved/xgboost-checkpoint.3").num_boosted_rounds() == 4
    scores = [record["score"] for record in trained.invoke(as_records(X, Y))]
    np.testing.assert_allclose(scores, expected[:, None], rtol=1e-6)
    keys = "predicted_label,probabilities"
    records = trained.invoke(as_records(X, Y, sparse=True), SAGEMAKER_INFERENCE_OUTPUT=keys)
    assert [record["predicted_label"] for record in records] == (expected[:, None] > 0.5).tolist()
    assert [record["probabilities"][1:] for record in records] == scores


def test_a_job_resumes_from_xgboosts_own_checkpoint(job):
    resumed, data = job("csv", as_csv(X, Y)), xgboost.DMatrix(X, Y)
    params = {"objective": "binary:logistic"}
    xgboost.train(params, data, 3).save_model(resumed.base / "saved/xgboost-checkpoint_2.json")
    resumed.train()
    expected = xgboost.train(params, data, 5).predict(data)
    np.testing.assert_allclose(load(resumed.model).predict(data), expected, rtol=1e-5)
