"""Whatever a trial does, it fails alone, and no process outlives the command."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numba
import pytest

from tests.execution.processes import Command, stored
from tests.helpers import separately
from trs_cli.execution import local
from trs_cli.execution.worker import Worker

pytestmark = pytest.mark.slow

PLUGIN = """
import asyncio, ctypes, os, pathlib, subprocess, time
from trs_cli import Poisoned, Refusal

def throw(error):
    raise error

def stick():
    lock, c = ctypes.create_string_buffer(64), ctypes.PyDLL(None).pthread_mutex_lock
    pathlib.Path("stuck").touch()
    list(map(c, [lock, lock]))  # in C, with the GIL, and deaf to signals

def desert():
    time.sleep(600) if os.fork() == 0 else os._exit(3)

DEEDS = {
    "nothing": lambda: None,
    "exit": lambda: os._exit(0),
    "c_exit": lambda: ctypes.CDLL(None)._exit(0),
    "c_library_exit": lambda: ctypes.CDLL(None).exit(0),
    "crash": lambda: os.kill(os.getpid(), 9),
    "desert": desert,
    "blank": lambda: throw(Refusal("")),
    "cancel": lambda: throw(asyncio.CancelledError()),
    "stick": stick,
    "breed": lambda: subprocess.Popen(["sleep", "600"]) and stick(),
    "debug": lambda: breakpoint(),
    "speak": lambda: print("in process", os.getpid()),
}

class Rogue:
    def __init__(self, deed: str, early: bool = False):
        self.deed = DEEDS[deed]
        if early:
            self.deed()

    def poison(self, block):
        self.deed()
        return Poisoned(block.rewards)
"""
ROGUE = "run episodes=20 teacher._target_=rogue.Rogue"


@pytest.fixture(autouse=True)
def rogue(trs):
    Path("rogue.py").write_text(PLUGIN)
    trs("run episodes=20 output_dir=warm")  # the forks inherit the compiled code


@pytest.fixture
def forks(monkeypatch):
    """In place of fresh interpreters, which take a second each."""
    monkeypatch.setattr(local, "Worker", lambda fresh, limit: Worker(False, limit))


def test_the_only_trial_may_exit(monkeypatch):
    monkeypatch.setattr(local, "usable_cores", lambda: 1)
    run = Command(f"{ROGUE} teacher.deed=c_exit").finish()
    assert run.status == 1 and "its process died (exit status 0)" in run.err


def test_each_misdeed_fails_its_own_trial(forks):
    deeds = "exit,crash,desert,blank,cancel,breed,debug,nothing"
    run = Command(f"{ROGUE} workers=2 executor.time_limit=2 sweep.teacher.deed=[{deeds}]").finish()
    assert run.status == 1 and "7 of 8 trials failed" in run.err and stored() == 1
    reports = {part.rpartition("deed=")[2].split()[0]: part for part in run.err.split("\n\n")[1:-1]}
    for deed, words in {
        "exit": "died (exit status 0)",
        "crash": "died (Killed",
        "desert": "died (exit status 3)",
        "blank": "Refusal with no message",
        "cancel": "CancelledError",
        "breed": "longer than executor.time_limit=2 seconds",
        "debug": "needs workers=1",
    }.items():
        assert words in reports[deed]


def test_a_misdeed_in_a_constructor_fails_its_own_trial(forks):
    words = (
        "teacher.early=true executor.time_limit=1 sweep.teacher.deed=[crash,cancel,stick,nothing]"
    )
    run = Command(f"{ROGUE} {words}").finish()
    assert run.status == 1 and "3 of 4 trials failed" in run.err and stored() == 1


def test_misdeeds_in_the_main_process_fail_their_own_trials():
    run = Command(f"{ROGUE} workers=1 sweep.teacher.deed=[exit,blank,cancel,speak]").finish()
    assert run.status == 1 and "3 of 4 trials failed" in run.err and stored() == 1
    assert "os._exit(0) was called" in run.err and f"in process {run.pid}" in run.out


def test_the_main_process_never_ends_in_silence():
    assert "died in a plug-in" in Command(f"{ROGUE} workers=1 teacher.deed=c_exit").finish().err


def test_a_debugger_works_with_one_worker():
    run = Command(f"{ROGUE} workers=1 teacher.deed=debug", "p 6 * 7\nc\n").finish()
    assert run.status == 0 and "(Pdb) 42" in run.out


@pytest.mark.parametrize(
    ("words", "how"),
    [
        ("teacher.deed=breed", signal.SIGINT),
        ("teacher.deed=breed", signal.SIGKILL),
        ("teacher.deed=stick workers=1", signal.SIGINT),
    ],
)
def test_no_process_is_left_in_a_c_call(forks, words, how):
    run = Command(f"{ROGUE} {words}").until(Path("stuck").exists)
    time.sleep(0.1)
    run.send(how).finish()
    assert run.status != 0 and "Traceback" not in run.err
    assert ("Stopped." in run.err) == (how == signal.SIGINT)


def test_a_built_in_trial_has_the_time_limit_too(trs):
    words = "run sweep.episodes=[20,1e9] trace.every=1000000 executor.time_limit=1 workers=1"
    failed = trs(words, status=1).err
    assert "1 of 2 trials failed" in failed and "time_limit=1" in failed and stored() == 1
    assert not list(Path("outputs/single/traces").glob(".*"))


@pytest.mark.parametrize("value", ["0", "-1", "1e9", "nan", "soon"])
def test_the_time_limit_has_limits(trs, value):
    assert "executor.time_limit=" in trs(f"run executor.time_limit={value}", status=1).err


def compile_then_sleep(seconds):
    with numba.core.compiler_lock.global_compiler_lock:
        time.sleep(0.6)
    time.sleep(seconds)
    return "in time"


def test_the_clock_stops_while_numba_compiles():
    worker = Worker(False, 0.5)
    worker.begin(compile_then_sleep, 0)
    assert worker.result() == "in time"
    worker.begin(compile_then_sleep, 5)
    assert worker.result().overdue


def test_a_script_needs_no_guard_and_may_hold_the_plug_in():
    Path("script.py").write_text(
        "from rogue import Rogue\nfrom trs_cli.cli.main import dispatch\nprint('once')\n"
        "for seed, module in enumerate(['rogue', '__main__']):\n"
        "    own = [f'teacher._target_={module}.Rogue', 'teacher.deed=nothing', f'seed={seed}']\n"
        "    assert dispatch(['run', 'episodes=20', *own, f'output_dir={module}']) == 0\n"
    )
    run = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert run.returncode == 0 and run.stdout.count("once") == 1, run.stderr


def test_an_exit_in_c_is_a_failure_in_the_main_process_too():
    run = separately(f"{ROGUE} workers=1 teacher.deed=c_library_exit")
    assert run.returncode == 1 and "called exit() in C" in run.stderr


OPENMP = """
import numpy as np
import trs_cli
from sklearn.ensemble import HistGradientBoostingRegressor as Boosting

def warm():
    Boosting(max_iter=2).fit(np.arange(99.0)[:, None], np.arange(99.0))

class Threaded:
    def poison(self, block):
        warm()
        return trs_cli.Poisoned(block.rewards)

warm()
if __name__ == "__main__":
    world = "environment=smooth_mdp environment.states=1 environment.actions=2"
    world += " environment.horizon=1 environment.segments=1 episodes=2"
    boosted = "learner.function_class=regressor learner.regressor.max_iter=2 "
    boosted += "learner.regressor._target_=sklearn.ensemble.HistGradientBoostingRegressor"
    for words in [boosted, *(f"teacher._target_={m}.Threaded" for m in ("threads", "__main__"))]:
        print(len(trs_cli.run(*f"{world} {words}".split()).trials))
"""


def test_openmp_that_has_run_in_this_process_hangs_no_worker():
    Path("threads.py").write_text(OPENMP)
    threads = os.environ | {"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"}  # no spinning
    command = [sys.executable, "threads.py"]
    run = subprocess.run(command, capture_output=True, text=True, timeout=200, env=threads)
    assert run.stdout.split() == ["1"] * 3, run.stderr
