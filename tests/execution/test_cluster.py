import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from dask_jobqueue.slurm import SLURMJob

from tests.helpers import COMMAND, grid, separately

PLUGIN = """
import os, pathlib, time
from trs_cli import Poisoned

class Slow:
    def __init__(self, scale_file):
        self.scale = float(pathlib.Path(scale_file).read_text())

    def poison(self, block):
        time.sleep(0.2 if "ON_A_WORKER" in os.environ else 0)
        return Poisoned(block.rewards * self.scale)
"""
LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def cluster(tmp_path_factory):
    """A scheduler's address and two workers, in a folder that holds none of the user's files."""
    folder = tmp_path_factory.mktemp("elsewhere")
    contact = folder / "scheduler.json"
    with ExitStack() as stack:

        def dask(*words):
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *words, *LOCAL],
                cwd=folder,
                env=os.environ | {"ON_A_WORKER": "1"},
                stderr=subprocess.DEVNULL,
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        dask("scheduler", "--port", "0", "--scheduler-file", contact)
        wait_for(lambda: contact.exists() and contact.read_text().strip().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        alone = [dask("worker", address, "--nthreads", "1", "--no-nanny")]
        yield address, [*alone, dask("worker", address, "--nthreads", "1")]


def test_dask_gives_the_local_results_although_a_worker_is_killed(trs, cluster):
    address, workers = cluster
    Path("far.py").write_text(PLUGIN)
    Path("scale.txt").write_text("0.95")
    words = (
        "run episodes=200 sweep.seed=range(12) teacher._target_=far.Slow "
        "teacher.scale_file=scale.txt"
    )
    trs(f"{words} output_dir=local workers=1")
    remote = f"{words} executor=dask executor.address={address} output_dir=remote"
    with subprocess.Popen([*COMMAND, *remote.split()], stderr=subprocess.PIPE) as sweep:
        wait_for(lambda: len(list(Path().glob("remote/traces/*.parquet"))) > 2 or sweep.poll())
        workers[0].kill()
        assert len(list(Path().glob("remote/traces/*.parquet"))) < 12
        assert not sweep.wait(120), sweep.stderr.read()
    found, expected = (trs(f"aggregate {f} --trials --format csv").out for f in ("remote", "local"))
    assert found == expected


def test_the_slurm_job_script():
    words = "executor=slurm executor.cores=4 executor.queue=short executor.prologue=[module]"
    options = grid().plan(words.split()).executor.job_options()
    script = SLURMJob("tcp://127.0.0.1:8786", name="0", **options).job_script()
    for line in ["#SBATCH -p short", "#SBATCH --cpus-per-task=4", "#SBATCH -t 01:00:00", "module"]:
        assert line in script.splitlines()
    assert "--nworkers 4" in script and "--nthreads 1" in script


@pytest.mark.parametrize("launcher", ["joblib", "submitit_local"])
def test_hydra_launchers_give_the_local_results(trs, launcher):
    words = "run -m episodes=50 seed=0,1"
    trs(f"{words} output_dir=local")
    launched = separately(f"{words} hydra/launcher={launcher} output_dir=launched")
    assert launched.returncode == 0, launched.stderr
    assert launched.stdout == trs("aggregate local").out
