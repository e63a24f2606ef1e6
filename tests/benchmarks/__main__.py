"""`make bench` runs them all, and `make bench ONLY="peers growth"` some."""

import argparse
import contextlib
import os
import tempfile
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # before NumPy loads

from tests.benchmarks import (
    agents,
    coverage,
    own_problem,
    parts,
    scale,
    speed,
    tricks,
    waiting,
    wide,
)

ALL = [
    waiting.waiting,
    *(speed.peers, speed.startup, speed.growth, parts.parts, parts.compiling, tricks.tricks),
    *(scale.memory, scale.worlds, scale.many, scale.tables, own_problem.items, own_problem.logs),
    *(wide.wide, wide.attack, agents.deep, agents.simulator, coverage.coverage),
]
BY_NAME = {benchmark.__name__: benchmark for benchmark in ALL}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--peers", type=Path, required=True, help="a Python that has the peers")
parser.add_argument("names", nargs="*", metavar="|".join(BY_NAME))
arguments = parser.parse_args()
python = arguments.peers.absolute()

for name in arguments.names or BY_NAME:
    print(f"{name}: {BY_NAME[name].__doc__}", flush=True)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        if name in ("peers", "items", "wide"):
            BY_NAME[name](python)
        else:
            BY_NAME[name]()
