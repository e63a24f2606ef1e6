"""The Slurm executor on a real Slurm. `make slurm` runs these."""

import os
import shutil
import signal
import socket
import ssl
import stat
from pathlib import Path

import psutil
import pytest

from tests.execution.processes import Command, stored, wait_for
from tests.slurm.daemons import ask, slurm

PLUGIN = """
import os, pathlib, time
from trs_cli import Poisoned

class Held:
    '''In a job, the last part waits until the test lets them go.'''

    def __init__(self, part: int):
        self.late = part == 3

    def poison(self, block):
        while self.late and "SLURM_JOB_ID" in os.environ and not os.path.exists(os.environ["GO"]):
            time.sleep(0.1)
        return Poisoned(block.rewards * 0.95)
"""
# Slurm hides no partition from root. The capability lets this user into the cluster's folder.
AS_A_USER = """#!/bin/bash
exec setpriv --reuid=65534 --inh-caps=+dac_override --ambient-caps=+dac_override \\
    {squeue} "${{@/--me/--user=root}}"
"""
HELD = "run episodes=200 teacher._target_=held.Held sweep.teacher.part=range(4)"
SLURM = "executor=slurm executor.interface=lo executor.jobs=1 executor.cores=1 executor.memory=2GB"
pytestmark = pytest.mark.usefixtures("cluster", "workplace")


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    assert [name for name, card in psutil.net_if_stats().items() if card.isup] == ["lo"]
    with slurm(tmp_path_factory.mktemp("slurm")):
        yield


@pytest.fixture
def workplace(trs, tmp_path, monkeypatch):
    """A folder with an awkward name. No case may leave a job or a key."""
    (folder := tmp_path / "it's 100% $mine").mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("GO", str(folder / "go"))
    Path("held.py").write_text(PLUGIN)
    yield
    wait_for(lambda: not jobs(), 30)
    assert not list(folder.rglob("keys-*"))


def jobs(*states):
    return ask("squeue", "--all", "--noheader", "--format=%i", *(f"--states={s}" for s in states))


def halfway(words=""):
    """A sweep that has stored a trial, and cannot end before the file `go` exists."""
    sweep = Command(f"{HELD} {SLURM} executor.cores=2 {words}")
    return sweep.until(lambda: stored() >= 1)


def assert_equal_to_local(trs, words, folder="outputs/single"):
    trs(f"{words} output_dir=local workers=1")
    found, local = (trs(f"aggregate {f} --trials --format csv").out for f in (folder, "local"))
    assert found == local


def test_a_whole_sweep_equals_the_local_one(trs):
    words = "run sweep=table1"
    manual = "executor=slurm executor.jobs=2 executor.cores=1 executor.queue=short"
    sweep = Command(f"{words} {manual}").finish(600)
    assert sweep.status == 0 and stored("outputs/table1") == 180, sweep.err
    assert len(list(Path("outputs/table1/.slurm").glob("trs-*.log"))) == 2
    assert_equal_to_local(trs, words, "outputs/table1")


def test_a_job_ended_by_its_wall_time_is_replaced(trs):
    sweep = halfway("executor.walltime=00:01:00")
    (first,) = jobs()
    wait_for(lambda: first in jobs("TIMEOUT"), 180)
    Path("go").touch()
    assert sweep.finish().status == 0 and f"Job {first} ended as TIMEOUT" in sweep.err, sweep.err
    assert_equal_to_local(trs, HELD)


def test_scancel_ends_the_sweep_and_the_same_command_goes_on(trs):
    sweep = halfway()
    ask("scancel", *jobs())
    assert sweep.finish().status == 1 and "Traceback" not in sweep.err
    assert "no job is left" in sweep.err and "CANCELLED" in sweep.err and stored()
    Path("go").touch()
    again = Command(f"{HELD} {SLURM}").finish()
    assert again.status == 0 and "stored already" in again.err
    assert_equal_to_local(trs, HELD)


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("executor.queue=nowhere", "invalid partition specified: nowhere"),
        ("executor.memory=1TB", "Memory specification can not be satisfied"),
        ("executor.walltime=soon", "Invalid --time specification"),
        ("executor.walltime=02:00:00", "PartitionTimeLimit"),  # accepted, and never started
        ("executor.prologue=[exit]", "no job is left"),
    ],
)
def test_a_job_that_cannot_run_is_a_clear_failure(words, reason):
    sweep = Command(f"{HELD} {SLURM} {words}").finish()
    assert sweep.status == 1 and reason in sweep.err and "Traceback" not in sweep.err, sweep.err


@pytest.mark.parametrize("state", ["RUNNING", "PENDING"])
def test_ctrl_c_leaves_no_job(state):
    waiting = f"{HELD} {SLURM} executor.queue=closed executor.jobs=3"
    sweep = halfway() if state == "RUNNING" else Command(waiting).until(jobs)
    ours = jobs(state)
    os.killpg(sweep.pid, signal.SIGINT)
    assert sweep.finish().status == 130 and "Traceback" not in sweep.err, sweep.err
    wait_for(lambda: ours and set(ours) <= set(jobs("CANCELLED")), 30)


def test_a_job_in_a_hidden_partition_is_watched_and_cancelled(monkeypatch, tmp_path):
    (tmp_path / "squeue").write_text(AS_A_USER.format(squeue=shutil.which("squeue")))
    (tmp_path / "squeue").chmod(0o700)
    with monkeypatch.context() as shell:
        shell.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
        shell.setenv("SQUEUE_PARTITION", "short")
        shell.setenv("SCANCEL_PARTITION", "short")
        sweep = Command(f"{HELD} {SLURM} executor.queue=unlisted executor.memory=500")
    sweep.until(jobs)
    assert ask("squeue", "--all", "--noheader", "--format=%m") == ["500M"]
    (job,) = jobs()
    sweep.until(lambda: b"A job waits" in os.pread(sweep._files[2].fileno(), 10_000, 0))
    assert sweep.send(signal.SIGINT).finish().status == 130, sweep.err
    wait_for(lambda: job in jobs("CANCELLED"), 30)


def test_the_jobs_of_a_killed_sweep_end_by_themselves():
    halfway().send(signal.SIGKILL).finish()
    wait_for(lambda: not jobs(), 90)
    shutil.rmtree("outputs")  # with a key that opens nothing


def test_a_trial_past_its_time_limit_fails_alone():
    sweep = Command(f"{HELD} {SLURM} executor.cores=2 executor.time_limit=5").finish()
    assert sweep.status == 1 and "1 of 4 trials failed" in sweep.err and stored() == 3
    assert "longer than executor.time_limit=5" in sweep.err


def test_the_scheduler_asks_for_a_key_that_only_its_user_can_read():
    sweep = halfway()
    (keys,) = Path("outputs/single/.slurm").glob("keys-*")
    modes = [stat.S_IMODE(path.stat().st_mode) for path in [keys, *keys.iterdir()]]
    assert modes == [0o700, 0o600, 0o600, 0o600]
    listening = [own.laddr for own in psutil.net_connections() if own.status == "LISTEN"]
    assert {address.ip for address in listening} == {"127.0.0.1"}
    script = ask("scontrol", "write", "batch_script", *jobs(), "-")
    (port,) = (word.rpartition(":")[2] for word in script if word.startswith("tls://127.0.0.1:"))

    def greeting(with_key):
        context = ssl.create_default_context(cafile=keys / "ca_file")
        context.verify_flags = ssl.VERIFY_DEFAULT
        if with_key:
            context.load_cert_chain(keys / "cert", keys / "key")
        plain = socket.create_connection(("127.0.0.1", int(port)), timeout=10)
        with context.wrap_socket(plain, server_hostname="dask-internal") as line:
            return line.recv(1)

    assert greeting(with_key=True)
    with pytest.raises((ssl.SSLError, ConnectionError)):
        greeting(with_key=False)
    Path("go").touch()
    assert sweep.finish().status == 0
