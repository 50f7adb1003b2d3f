"""`compare.py COMMAND COMMAND`: whether two builds give the same models and predictions."""

import math
import random
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TARGETS = ["number", "amount", "count", "yes", "kind", "query", "lower", "upper", "signed"]
BY_OBJECTIVE = {
    "--label yes": "binary:hinge binary:logistic binary:logitraw reg:logistic",
    "--label kind": "multi:softmax multi:softprob",
    "--label count": "count:poisson reg:tweedie",
    "--label amount": "reg:gamma reg:squaredlogerror",
    "--label number": "reg:absoluteerror reg:pseudohubererror reg:squarederror",
    "--label number expectile_alpha=[0.2,0.8]": "reg:expectileerror",
    "--label number quantile_alpha=[0.2,0.8]": "reg:quantileerror",
    "--label yes --group query": "rank:map rank:ndcg rank:pairwise",
    "--lower lower --upper upper": "survival:aft",
    "--label signed": "survival:cox",
}
METHODS = [
    "",
    "tree_method=approx",
    "tree_method=exact",
    "booster=gblinear",
]
OTHERS = [
    "--label number booster=dart rate_drop=0.3",
    "--label number booster=gblinear updater=coord_descent feature_selector=greedy alpha=0.01",
    "--label number gradient_precision=narrow max_bin=1024 --holdout 0.2 --intervals 0.9",
    "--label yes gradient_precision=narrow grow_policy=lossguide max_leaves=40 max_depth=0",
    "--label number monotone_constraints=(1,-1) alpha=50 max_delta_step=0.5",
    "--label number subsample=0.5 sampling_method=gradient_based colsample_bynode=0.5",
    "--label number subsample=0.5 num_parallel_tree=3 extra_trees=true min_data_in_leaf=9",
    "--label kind objective=multi:softprob multi_strategy=multi_output_tree",
    "--label yes --group query objective=rank:ndcg lambdarank_unbiased=true",
    "--label count objective=reg:tweedie monotone_constraints=(1,-1) lambda=0",
    "--label number --auto=fast",
    "--label kind --auto=fast",
]


def write_table(path):
    """Its features have zeros of both signs, missing values and categories."""
    draw, lines = random.Random(0), [",".join(["a", "b", "zeros", "gaps", "level", *TARGETS])]
    for row in range(1500):
        a, b, level = draw.gauss(0, 1), draw.uniform(-9, 9), draw.randrange(12)
        number = a - b / 5 + level % 3 + draw.gauss(0, 1)
        amount = math.exp(number / 3)
        is_seen = draw.random() < 0.7
        features = [
            f"{a:.5f}",
            f"{b:.2f}",
            draw.choice(["0.0", "-0.0", "1"]),
            draw.choice(["", a * b]),
        ]
        targets = [number, amount, int(amount), int(number > 1), min(int(amount), 2), row // 15]
        times = [amount, amount if is_seen else "", amount if is_seen else -amount]
        lines.append(",".join(map(str, [*features, f"level {level}", *targets, *times])))
    path.write_text("\n".join(lines))


def outputs(command, job, folder):
    def run(*arguments):
        done = subprocess.run([*command, *arguments], cwd=folder, capture_output=True, check=False)
        if done.returncode:
            sys.exit(f"{job}: {done.stderr.decode()}")
        return done.stdout

    folder.mkdir()
    unused = [name for name in TARGETS if name not in job.split()]
    unused += ["level"] * ("gblinear" in job or "exact" in job)
    rounds = [] if "--auto" in job else ["--rounds", "6"]
    run(
        "train",
        "../table.csv",
        "-o",
        "model",
        *rounds,
        *job.split(),
        *(f"--ignore={name}" for name in unused),
    )
    kinds = ["value", "contributions"]
    return [
        (folder / "model").read_bytes(),
        *(run("predict", "model", "../table.csv", "--output", kind) for kind in kinds),
    ]


def main():
    commands = [shlex.split(command) for command in sys.argv[1:]]
    objectives = [
        (labels, name) for labels, names in BY_OBJECTIVE.items() for name in names.split()
    ]
    listing = subprocess.check_output([*commands[0], "plugins"], text=True)
    if untried := set(re.findall(r"^ +(\w+:\w+) ", listing, re.MULTILINE)) - {
        name for _, name in objectives
    }:
        sys.exit(f"no job has the objectives {untried}")
    jobs = [
        f"{labels} objective={name} {method}" for labels, name in objectives for method in METHODS
    ] + OTHERS
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(2) as pool:
        write_table(Path(name, "table.csv"))

        def differences(idx):
            pair = [
                outputs(command, jobs[idx], Path(name, f"{idx}-{side}"))
                for side, command in enumerate(commands)
            ]
            kinds = zip(["model", "predictions", "contributions"], *pair, strict=True)
            return [
                f"{jobs[idx]}: other {kind}" for kind, first, second in kinds if first != second
            ]

        found = [line for lines in pool.map(differences, range(len(jobs))) for line in lines]
    print(*found, f"{len(jobs)} jobs, {len(found)} differences", sep="\n")
    sys.exit(bool(found))


if __name__ == "__main__":
    main()
