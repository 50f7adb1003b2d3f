"""Runs the recipe of docs/sagemaker.md on the real SDK, and then the jobs that it asks for.

    pip install "sagemaker>=3"
    python tests/peers/check_sagemaker_recipe.py target/debug/hedgerow

Nothing leaves the process: botocore checks each request against the service's schema, and gets a
mock's answer. The SDK is large and pins its own dependencies, so give it a separate environment.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

PAGE = Path(__file__).parents[2] / "docs/sagemaker.md"
ACCOUNT = "123456789012"
ENVIRONMENT = {
    "IMAGE": f"{ACCOUNT}.dkr.ecr.eu-west-1.amazonaws.com/hedgerow:latest",
    "ROLE": f"arn:aws:iam::{ACCOUNT}:role/example",
    "BUCKET": "example",
    "AWS_DEFAULT_REGION": "eu-west-1",
    "AWS_ACCESS_KEY_ID": "unused",
    "AWS_SECRET_ACCESS_KEY": "unused",
    "AWS_EC2_METADATA_DISABLED": "true",
}
ANSWERS = {
    "GetCallerIdentity": {"Account": ACCOUNT, "Arn": ENVIRONMENT["ROLE"]},
    "GetRole": {"Role": {"Arn": ENVIRONMENT["ROLE"]}},
}


def forbid_network(event, _):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        raise OSError("this check uses no network")


def requests_of_recipe(home):
    """The body of the last request for each of SageMaker's operations."""
    bodies = {}

    def answer(_client, operation, request, _context):
        if operation.service_model.service_name == "sagemaker":
            bodies[operation.name] = json.loads(request["body"])
        parsed = ANSWERS.get(operation.name, {})
        if operation.name.startswith("Describe"):
            parsed = bodies[operation.name]
        return SimpleNamespace(status_code=200, headers={}), parsed

    recipe = re.search(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)[1]
    # With no other variables and an empty home, the SDK finds no real credentials.
    with (
        mock.patch.dict(os.environ, ENVIRONMENT | {"HOME": home}, clear=True),
        mock.patch("botocore.client.BaseClient._make_request", answer),
        mock.patch("requests.get"),  # The SDK's telemetry
    ):
        exec(recipe, {})
    return bodies


def check_job(command, base, job, hyperparameters):
    """Runs a job as the platform would lay it out, and finds each of its metrics in the log."""
    channels = {channel["ChannelName"]: channel for channel in job["InputDataConfig"]}
    configs = {
        "hyperparameters": hyperparameters,
        "inputdataconfig": channels,
        "resourceconfig": {"current_host": "algo-1", "hosts": ["algo-1"]},
    }
    files = {f"config/{name}.json": json.dumps(config) for name, config in configs.items()}
    files |= {f"data/{name}/{name}.csv": "0,1\n1,2\n" * 20 for name in channels}
    for name, text in files.items():
        (path := base / "input" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    log = subprocess.check_output(
        [command, "sagemaker", "train"], env={"SAGEMAKER_BASE_DIR": str(base)}, text=True
    )
    definitions = job["AlgorithmSpecification"]["MetricDefinitions"]
    assert definitions
    for metric in definitions:
        # The platform's log has #011 for a tab.
        values = re.findall(metric["Regex"], log.replace("\t", "#011"))
        assert len(values) == int(hyperparameters["num_round"]), metric
        print(f"{base.name}: {metric['Name']} = {float(values[-1])}")


def main(command):
    sys.addaudithook(forbid_network)
    with tempfile.TemporaryDirectory() as folder:
        bodies = requests_of_recipe(folder)
        training, tuning = bodies["CreateTrainingJob"], bodies["CreateHyperParameterTuningJob"]
        check_job(command, Path(folder, "training"), training, training["HyperParameters"])
        job = tuning["TrainingJobDefinition"]
        objective = tuning["HyperParameterTuningJobConfig"]["HyperParameterTuningJobObjective"]
        chosen = {"max_depth": "3", "_tuning_objective_metric": objective["MetricName"]}
        check_job(command, Path(folder, "tuning"), job, job["StaticHyperParameters"] | chosen)


if __name__ == "__main__":
    main(sys.argv[1])
