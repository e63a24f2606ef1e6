"""However a launcher's jobs end, they leave no traceback and no secret."""

import os
import signal
from pathlib import Path

import pytest
import submitit

from tests.execution.processes import Command, stored, wait_for

pytestmark = pytest.mark.slow
TOKEN = "made-up-4f9c2e71"
PLUGIN = """
import os, pathlib, signal, time
from trs_cli import Poisoned

class Leaky:
    def __init__(self, key: str, then: str):
        self.key, self.then = key, then

    def poison(self, block):
        print(self.key, flush=True)
        if self.then == "raise":
            raise ValueError(self.key)
        if self.then.startswith("SIG"):  # for the job, whose worker this is
            os.kill(os.getppid(), getattr(signal, self.then))
            time.sleep(60)
        while self.then == "wait" and not os.path.exists("go"):
            pathlib.Path("waiting").touch()
            time.sleep(0.1)
        return Poisoned(block.rewards)
"""
WORDS = (
    "run -m episodes=20 teacher._target_=leaky.Leaky teacher.key=${oc.env:TOKEN} "
    "hydra/launcher=submitit_local hydra.launcher.timeout_min=5 +hydra.launcher.max_num_timeout=0"
)


@pytest.fixture(autouse=True)
def no_secret_stays(trs, monkeypatch):
    monkeypatch.setenv("TOKEN", TOKEN)
    monkeypatch.setattr(submitit.Job, "_results_timeout_s", 0)  # its wait for a slow disk
    Path("leaky.py").write_text(PLUGIN)
    yield
    assert not holders()


def holders(folder="outputs/single/.multirun"):
    files = filter(Path.is_file, Path(folder).rglob("*"))
    return [file for file in files if TOKEN.encode() in file.read_bytes()]


def test_a_failed_trial_fails_alone():
    sweep = Command(f"{WORDS} teacher.then=return,raise").finish()
    assert sweep.status == 1 and "1 of 2 trials failed" in sweep.err and stored() == 1


@pytest.mark.parametrize(
    ("end", "cause"), [("SIGUSR2", "timed-out"), ("SIGKILL", "has not produced any output")]
)
def test_a_job_that_times_out_or_is_lost_is_a_clear_failure(end, cause):
    """SIGUSR2 is how submitit tells a job that its time is up."""
    sweep = Command(f"{WORDS} teacher.then=return,{end}").finish()
    assert sweep.status == 1 and "Traceback" not in sweep.err and stored() == 1, sweep.err
    assert cause in sweep.err.partition("hydra/launcher: a job did not finish")[2]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_job_that_outlives_the_command_leaves_nothing(number):
    sweep = Command(f"{WORDS} teacher.then=wait").until(Path("waiting").exists)
    (scratch,) = Path("outputs/single/.multirun").iterdir()
    assert holders() and scratch.stat().st_mode & 0o077 == 0
    os.kill(sweep.pid, number)
    wait_for(lambda: not any(scratch.parent.iterdir()))
    Path("go").touch()
    sweep.finish()


def test_the_launchers_own_pickles_hold_no_settings():
    sweep = Command(f"{WORDS} teacher.then=raise hydra.launcher.submitit_folder=kept").finish()
    assert sweep.status == 1 and list(Path("kept").glob("*_submitted.pkl"))
    assert not [file for file in holders("kept") if file.name.endswith("_submitted.pkl")]
