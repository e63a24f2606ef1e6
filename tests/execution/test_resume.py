"""However a sweep is disturbed, the next run ends with the results of an undisturbed one."""

import resource
import signal
from pathlib import Path

import pytest

from tests.execution.processes import Command, stored

SWEEP = "run episodes=2000 sweep.seed=range(12) teacher=push"
PLUGIN = """
import os
from trs_cli import Poisoned

class Dimmer:
    def __init__(self, factor: float = 1.0):
        self.factor = factor

    def poison(self, block):
        if self.factor == 2:
            os._exit(1)
        return Poisoned(block.rewards * (1 - 0.01 / self.factor))
"""


def results(trs, folder="outputs/single"):
    return trs(f"aggregate {folder} --trials --format csv").out


@pytest.fixture
def undisturbed(trs):
    trs(f"{SWEEP} output_dir=calm workers=1")
    return results(trs, "calm")


def started():
    """A sweep that has stored its first trial."""
    return Command(f"{SWEEP} block_size=40 workers=2").until(stored)


@pytest.mark.parametrize(("how", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_killed_sweep_goes_on(trs, undisturbed, how, status):
    sweep = started().send(how).finish()
    assert "Traceback" not in sweep.err and sweep.status == status
    assert "trials missing" in trs("aggregate outputs/single", status=1).err
    assert "stored already" in trs(f"{SWEEP} workers=3").err
    assert results(trs) == undisturbed
    assert not list(Path("outputs/single/traces").glob(".*"))


def test_two_sweeps_share_a_folder(trs, undisturbed):
    sweep = started()
    trs(SWEEP)
    assert sweep.finish().status == 0 and results(trs) == undisturbed


def test_a_failed_write_leaves_nothing_behind(trs, undisturbed):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    failed = Command(SWEEP, prepare=small_disk).finish()
    assert failed.status == 1 and failed.err.count("File too large") == 1
    assert "Traceback" not in failed.err
    assert not list(Path("outputs/single/traces").iterdir())
    trs(SWEEP)
    assert results(trs) == undisturbed


def test_added_seeds_run_alone(trs):
    trs("run episodes=20 sweep.seed=range(2)")
    assert "Ran 1 trial, and found 2 stored" in trs("run episodes=20 sweep.seed=range(3)").err


def test_an_edited_sweep_file_sets_its_old_trials_aside(trs):
    Path("conf/sweep").mkdir(parents=True)
    for noise in (0.1, 0.2):
        Path("conf/sweep/mine.yaml").write_text(f"environment.noise: {noise}\nepisodes: 20")
        trs("run sweep=mine")
    assert trs("aggregate --trials --format csv").table["environment.noise"].tolist() == [0.2]
    assert len(list(Path("outputs/mine/aside").iterdir())) == 1


@pytest.mark.parametrize(
    ("file", "words", "old", "new"),
    [
        ("own.py", "teacher._target_=own.Dimmer", "0.01", "0.02"),
        ("own.csv", "environment=table environment.path=own.csv environment.label=y", "3,b", "3,a"),
    ],
)
def test_an_edited_plug_in_or_data_file_is_run_again(trs, file, words, old, new):
    Path("own.py").write_text(PLUGIN)
    Path("own.csv").write_text("x,y\n1,a\n2,b\n3,b\n4,a\n5,b\n")
    assert Command(f"run episodes=5 workers=1 {words}").finish().status == 0
    before = results(trs)
    Path(file).write_text(Path(file).read_text().replace(old, new))
    again = Command(f"run episodes=5 workers=1 {words}").finish()
    assert again.status == 0 and "Moved 1 outdated" in again.err
    assert results(trs) != before and len(results(trs).splitlines()) == 2
    assert len(list(Path("outputs/single/aside").iterdir())) == 1


def test_failures_stop_no_other_trial_and_are_all_listed(trs):
    Path("own.py").write_text(PLUGIN)
    failed = Command(
        "run episodes=50 workers=2 teacher._target_=own.Dimmer sweep.teacher.factor=[0,0.01,1,2]"
    ).finish()
    assert failed.status == 1 and "3 of 4 trials failed" in failed.err
    for part in ['own.py", line 12', "ZeroDivisionError", "overspent", "died", "factor=0.01"]:
        assert part in failed.err
    assert "failed: ZeroDivisionError" in trs("aggregate", status=1).err
    assert trs("aggregate --allow-partial --format csv").table.trials.tolist() == [1]
