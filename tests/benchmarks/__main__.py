"""`make bench` runs them all, and `make bench ONLY="peers growth"` some."""

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

NAMES = ["peers", "startup", "growth", "memory", "many", "tables"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--peers", type=Path, required=True, help="a Python that has the peers")
parser.add_argument("names", nargs="*", metavar="|".join(NAMES))
arguments = parser.parse_args()
os.environ["OPENBLAS_NUM_THREADS"] = "1"

if len(arguments.names) != 1:
    # A child's peak memory counts from its parent's, so each gets a small process of its own.
    for name in arguments.names or NAMES:
        words = ["-m", "tests.benchmarks", "--peers", arguments.peers, name]
        subprocess.run([sys.executable, *words], check=True)
else:
    from tests.benchmarks import scale, speed

    (name,), python = arguments.names, arguments.peers.absolute()
    benchmark = getattr(speed, name, None) or getattr(scale, name)
    print(f"{name}: {benchmark.__doc__}", flush=True)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        benchmark(python) if name == "peers" else benchmark()
