"""The `hedgerow` command and its server, as a user runs them. HEDGEROW names the command."""

import contextlib
import http.client
import io
import os
import subprocess
from pathlib import Path

import pandas as pd

MODEL = "model.hedgerow"


class Shell:
    def run(self, *args, **env):
        """Runs a command that has to succeed."""
        command = [os.environ["HEDGEROW"], *map(str, args)]
        done = subprocess.run(
            command, capture_output=True, encoding="utf-8", timeout=120, env=os.environ | env
        )
        assert done.returncode == 0, done.stderr
        return done

    def train(self, table, *args, model=MODEL):
        """Trains on the column "y" of a frame, of CSV text or of a file."""
        return self.run("train", _file(table, "train.csv"), "--label", "y", "-o", model, *args)

    def predict(self, table, *args, model=MODEL):
        """The last column of the predictions."""
        return self.predict_table(table, *args, model=model).iloc[:, -1].to_numpy()

    def predict_table(self, table, *args, model=MODEL):
        printed = self.run("predict", model, _file(table, "new.csv"), *args).stdout
        return pd.read_csv(io.StringIO(printed), keep_default_na=False)

    @contextlib.contextmanager
    def serve(self, model=MODEL):
        command = [os.environ["HEDGEROW"], "serve", model, "--host=127.0.0.1", "--port=0"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as process:
            try:
                address = next(line for line in process.stderr if "listening at" in line)
                yield Server(int(address.rpartition(":")[2]))
            finally:
                process.kill()


class Server:
    def __init__(self, port):
        self.port = port

    def post(self, body, content_type="application/json", query=""):
        """The status and the text of the answer."""
        headers = {"Content-Type": content_type, "Accept": "text/csv"}
        content = body.encode() if isinstance(body, str) else body
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        with contextlib.closing(connection):
            connection.request("POST", f"/invocations{query}", content, headers)
            answer = connection.getresponse()
            return answer.status, answer.read().decode()

    def predict(self, *args, **keywords):
        status, text = self.post(*args, **keywords)
        assert status == 200, text
        return [float(line) for line in text.split()]


def _file(table, name):
    if isinstance(table, Path):
        return table
    text = table if isinstance(table, str) else table.to_csv(index=False)
    Path(name).write_text(text, "utf-8")
    return name
