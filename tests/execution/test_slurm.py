"""The job script, and the care of jobs against stand-ins. `make slurm` uses the real thing."""

import os
import shlex
import signal
from itertools import count
from pathlib import Path

import dask
import pytest

from tests.execution.processes import Command
from trs_cli.core.messages import Refusal
from trs_cli.execution.cluster import Slurm, slurm_jobs
from trs_cli.execution.cluster.slurm_jobs import Jobs

STAND_INS = {
    "sbatch": """
        [ -e reject ] && echo "sbatch: error: $(cat reject)" >&2 && exit 1
        cat > script; echo "$@" >> submitted; job=$(wc -l < submitted)
        echo "$job|PENDING|None" >> queue; echo "$job;cluster"
    """,
    # The partition is hidden, and no user's filter matches it.
    "squeue": 'case "$SQUEUE_PARTITION $*" in " "*--all*) cat queue;; esac',
    "scancel": '[ "$SCANCEL_PARTITION" ] || echo "$@" > cancelled',
}


@pytest.fixture(autouse=True)
def stand_ins(trs, tmp_path, monkeypatch):
    for name, body in STAND_INS.items():
        Path(name).write_text(f"#!/bin/sh\n{body}")
        Path(name).chmod(0o700)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")


@pytest.fixture
def jobs(monkeypatch):
    """Jobs 1 and 2, under a clock that jumps a minute at each look."""
    monkeypatch.setattr(slurm_jobs, "monotonic", count(0, 60).__next__)
    jobs = Jobs("script", 2, Path("logs"))
    jobs.watch(0)
    return jobs


def report(jobs, rows, finished=0):
    Path("queue").write_text("".join(f"{row}\n" for row in rows.split()))
    jobs.watch(finished)
    return len(Path("submitted").read_text().splitlines())


def test_the_job_script_and_ctrl_c():
    words = (
        "run episodes=20 sweep.seed=range(5) output_dir='a b' executor=slurm executor.interface=lo "
        "executor.cores=4 executor.queue=short executor.prologue=[module] executor.memory=500"
    )
    sweep = Command(words).until(
        lambda: Path("queue").exists() and "2|" in Path("queue").read_text()
    )
    *header, command = Path("script").read_text().splitlines()
    for line in ["#SBATCH -p short", "#SBATCH --cpus-per-task=4", "#SBATCH -t 01:00:00", "module"]:
        assert line in header
    assert "--nworkers 4" in command and "--nthreads 1" in command and "tls://127.0.0.1:" in command
    key = Path(shlex.split(command.partition("--tls-key")[2])[0])
    assert "PRIVATE KEY" in key.read_text() and key.stat().st_mode & 0o077 == 0
    assert sweep.send(signal.SIGINT).finish().status == 130 and not key.exists()
    assert Path("cancelled").read_text() == "1 2\n"  # five trials need two jobs of four cores


def test_jobs_that_slurm_ends_are_replaced_while_trials_finish(jobs):
    for turn in range(1, 6):
        rows = f"{2 * turn - 1}|TIMEOUT|TimeLimit {2 * turn}|PREEMPTED|None"
        assert report(jobs, rows, finished=turn) == 2 * turn + 2
    with pytest.raises(Refusal, match=r"4 jobs in a row finished no trial.*\n.*trs-12.log"):
        report(jobs, "11|TIMEOUT|TimeLimit 12|TIMEOUT|TimeLimit", finished=5)


@pytest.mark.parametrize("row", ["2|CANCELLED|None", "2|FAILED|NonZeroExitCode", ""])
def test_other_jobs_are_not_replaced(jobs, row):
    assert report(jobs, "1|CANCELLED|None 2|RUNNING|None") == 2
    with pytest.raises(Refusal, match="no job is left"):
        report(jobs, row)


def test_a_wait_is_explained_once_and_a_hopeless_one_is_refused(jobs, capsys):
    report(jobs, "1|PENDING|Priority 2|PENDING|Priority")
    assert capsys.readouterr().err.count("Priority") == 1
    with pytest.raises(Refusal, match="QOSMaxWallDurationPerJobLimit"):
        report(jobs, "1|PENDING|QOSMaxWallDurationPerJobLimit 2|PENDING|None")


def test_jobs_wait_for_nodes_that_are_down(jobs, capsys):
    assert report(jobs, "1|PENDING|PartitionNodeLimit 2|PENDING|PartitionNodeLimit") == 2
    assert "waits in Slurm's queue (PartitionNodeLimit)" in capsys.readouterr().err


def test_a_users_default_filters_hide_no_job(jobs, monkeypatch):
    monkeypatch.setenv("SQUEUE_PARTITION", "other")
    monkeypatch.setenv("SCANCEL_PARTITION", "other")
    report(jobs, "1|RUNNING|None 2|RUNNING|None")
    jobs.close()
    assert Path("cancelled").read_text() == "1 2\n"


def script(memory="8GB", prologue=()):
    usual = signal.getsignal(signal.SIGINT)
    from trs_cli.execution.cluster.private_cluster import _script

    signal.signal(signal.SIGINT, usual)  # importing dask_jobqueue replaces it
    executor = Slurm(1, 2, memory, "10", None, None, None, list(prologue))
    return _script("tls://127.0.0.1:1", executor.job_options(), []).splitlines()


@pytest.mark.parametrize(
    ("memory", "megabytes"),
    [(8000, 8000), ("500", 500), (0, 0), ("64G", 65536), ("1.5 GB", 1536), ("500B", 1)],
)
def test_memory_means_what_it_means_to_slurm(memory, megabytes):
    assert f"#SBATCH --mem={megabytes}M" in script(memory)


def test_the_sites_prologue_holds_unless_one_is_given():
    with dask.config.set({"jobqueue.slurm.job-script-prologue": ["module load site"]}):
        usual, own = script(), script(prologue=["mine"])
    assert "module load site" in usual and "mine" in own and "module load site" not in own


def test_a_rejection_ends_the_sweep_only_with_its_last_job(jobs):
    Path("reject").write_text("no more")
    assert report(jobs, "1|TIMEOUT|TimeLimit 2|RUNNING|None") == 2
    with pytest.raises(Refusal, match="rejected: no more"):
        report(jobs, "2|TIMEOUT|TimeLimit")


def test_slurm_may_be_silent_for_a_while(jobs):
    Path("queue").unlink()
    jobs.watch(0)
    with pytest.raises(Refusal, match="queue: No such file"):
        for _ in range(10):
            jobs.watch(0)


@pytest.mark.parametrize("word", ["jobs=10001", "cores=1025", "memory=lots", "interface=nowhere"])
def test_bad_settings_submit_nothing(trs, word):
    words = f"run episodes=20 executor=slurm executor.interface=lo executor.{word}"
    assert f"executor.{word}: " in trs(words, status=1).err and not Path("submitted").exists()
