"""The sum of a series is a metric, in every command."""

from pathlib import Path

import pytest

import trs_cli
from trs_cli.store.trace import read_trace

SWEEP = "episodes=100 learner=restart sweep.learner.period=[10,25] sweep.seed=range(3) workers=1"


@pytest.mark.parametrize("every", [1, 7])
def test_in_tables_and_figures(trs, every):
    trs(f"run {SWEEP} trace.every={every}")
    assert trs("aggregate --format csv").table["series.restarts"].tolist() == [10, 4]
    words = "--metrics series.restarts --baseline learner.period=10 --format csv"
    assert trs(f"compare {words}").table.difference.tolist() == [-6]
    assert "series.restarts" in trs("frontier --metrics mismatch,series.restarts").out
    assert trs("theory --metrics series.restarts --format csv").table.value.tolist() == [10, 4]
    assert "did you mean series.restarts" in trs("aggregate --metrics restarts", status=1).err
    if every == 1:
        assert trs("plot --only frontier --metrics mismatch,series.restarts").out


def test_a_trial_without_it_has_none(trs):
    trs("run episodes=100 sweep.learner=[linucb,restart] learner.period=50")
    assert "missing" in trs("aggregate --metrics series.restarts").out
    found = trs_cli.load().trials.set_index("learner")["series.restarts"]
    assert found.isna().to_dict() == {"linucb": True, "restart": False}


def test_in_a_search(trs):
    words = "tune episodes=100 learner=restart learner.period=10,25,20 workers=1"
    assert trs(f"{words} --metric series.restarts").out.endswith("learner.period=25\n")
    assert trs(f"{words} --until series.restarts<=5").out.endswith("learner.period=20\n")
    assert "no such metric" in trs(f"{words} --metric series.alarms", status=1).err


def test_a_trace_of_1_1_0_has_it_from_its_rows():
    trace = read_trace(Path(__file__).parent / "series_by_1_1_0.parquet")
    assert (trace.config["learner.period"], trace.every) == (30, 7)
    assert trace.metrics["series.restarts"] == 3
