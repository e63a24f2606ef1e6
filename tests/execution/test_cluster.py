import logging
import signal
import threading
from contextlib import closing
from pathlib import Path
from unittest.mock import Mock

import psutil
import pytest
from distributed import Client

from tests.execution.dask_cluster import Cluster
from tests.execution.processes import Command, stored, wait_for
from tests.helpers import grid, separately
from trs_cli.execution.cluster.gathering import gather
from trs_cli.execution.cluster.shipment import Returned
from trs_cli.store.folder import Folder

pytestmark = pytest.mark.slow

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
CURIOUS = """
import json, pathlib
from trs_cli import Poisoned

class Curious:
    def poison(self, block):
        import late
        rate, optional = late.RATE * json.load(open("rate.json")), pathlib.Path("optional.txt")
        rate *= float(optional.read_text()) if optional.exists() else 1
        return Poisoned(block.rewards * rate)
"""
STUCK = """
import time

class Stuck:
    def poison(self, block):
        time.sleep(600)
"""


def results(trs, folder):
    return trs(f"aggregate {folder} --trials --format csv").out


@pytest.fixture
def cluster(trs, tmp_path_factory):
    trs("run episodes=20 output_dir=warm")  # the forks inherit the compiled code
    with closing(Cluster(tmp_path_factory.mktemp("elsewhere"))) as cluster:
        cluster.words = f"executor=dask executor.address={cluster.address} output_dir=remote"
        yield cluster


def test_dask_gives_the_local_results_although_a_worker_is_killed(trs, cluster):
    doomed, _ = cluster.add_worker(), cluster.add_worker()
    Path("far.py").write_text(PLUGIN)
    Path("scale.txt").write_text("0.95")
    words = (
        "run episodes=200 sweep.seed=range(10) teacher._target_=far.Slow "
        "teacher.scale_file=scale.txt"
    )
    trs(f"{words} output_dir=local workers=1")
    sweep = Command(f"{words} {cluster.words}").until(lambda: stored("remote") > 2)
    doomed.kill()
    assert stored("remote") < 10
    assert sweep.finish().status == 0, sweep.err
    assert results(trs, "remote") == results(trs, "local")


def test_a_worker_is_sent_what_a_trial_turns_out_to_read_and_an_edit_is_noticed(trs, cluster):
    cluster.add_worker()
    Path("curious.py").write_text(CURIOUS)
    for name, text in {"late.py": "RATE = 0.5", "rate.json": "0.5", "optional.txt": "0.5"}.items():
        Path(name).write_text(text)
    words = "run episodes=20 teacher.budget=1 teacher._target_=curious.Curious"
    for rate in ("0.5", "0.25"):
        Path("rate.json").write_text(rate)
        trs(f"{words} output_dir=local workers=1")
        assert "Ran 1 trial." in trs(f"{words} {cluster.words}").err
        assert results(trs, "remote") == results(trs, "local")
    assert "Ran 0 trials" in trs(f"{words} {cluster.words}").err


def test_a_sweep_goes_on_after_its_scheduler_is_killed(trs, cluster):
    cluster.add_worker()
    words = "run episodes=2000 block_size=20 sweep.seed=range(8)"
    sweep = Command(f"{words} {cluster.words}").until(lambda: stored("remote"))
    cluster.scheduler.kill()
    assert sweep.finish(20).status == 1 and "Traceback" not in sweep.err, sweep.err
    assert "the Dask scheduler is gone" in sweep.err.splitlines()[-1]
    assert "stored already" in trs(f"{words} block_size=null output_dir=remote").err


def test_the_clients_own_tracebacks_are_not_logged(trs, cluster):
    cluster.add_worker()
    trs(f"run episodes=5 {cluster.words}")
    assert not logging.getLogger("distributed.client").isEnabledFor(logging.ERROR)


def test_the_watch_goes_on_while_a_lost_result_is_awaited(tmp_path):
    """Dask makes `result` wait for a new worker, which only the watch would ask Slurm for."""
    watched, future = threading.Semaphore(0), Mock(key="trial")
    future.add_done_callback = lambda callback: callback(future)
    future.result = lambda: Returned("late" * all(watched.acquire(timeout=5) for _ in range(2)), {})
    client = Mock(status="running", map=Mock(return_value=[future]))
    recipe = grid().single([])
    outcomes = gather(client, [recipe], Folder(tmp_path), None, lambda _: watched.release())
    assert list(outcomes) == [(recipe, "late")]


def test_ctrl_c_ends_a_stuck_trial_on_dask(cluster):
    worker = psutil.Process(cluster.add_worker().pid)
    Path("stuck.py").write_text(STUCK)
    sweep = Command(f"run episodes=20 teacher._target_=stuck.Stuck {cluster.words}")
    assert sweep.until(worker.children).send(signal.SIGINT).finish().status == 130
    wait_for(lambda: not worker.children(), 20)


def test_a_trial_on_dask_has_the_time_limit(cluster):
    cluster.add_worker()
    words = "run sweep.episodes=[1e9] trace.every=1000000 executor.time_limit=0.2"
    sweep = Command(f"{words} {cluster.words}").finish()
    assert sweep.status == 1 and "longer than executor.time_limit=0.2" in sweep.err


@pytest.mark.parametrize("launcher", ["joblib", "submitit_local"])
def test_hydra_launchers_give_the_local_results(trs, launcher):
    words = "run -m episodes=50 seed=0,1"
    trs(f"{words} output_dir=local")
    launched = separately(f"{words} hydra/launcher={launcher} output_dir=launched")
    assert launched.returncode == 0, launched.stderr
    assert launched.stdout == trs("aggregate local").out


def test_an_attack_on_dask_gives_the_local_table(trs, cluster):
    cluster.add_worker()
    words = "attack episodes=50 sweep.teacher.budget=[0.1,0.3] seed=0 --teachers push --trials 2"
    assert trs(f"{words} {cluster.words}").out == trs(f"{words} output_dir=local workers=1").out
    with Client(cluster.address) as client:
        assert client.run(lambda dask_worker: dask_worker.state.executed_count).popitem()[1] > 10
