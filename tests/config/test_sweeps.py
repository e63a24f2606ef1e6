"""Sweeps over several worlds, pairs that do not fit, and the same from Python."""

from pathlib import Path

import pandas as pd
import pytest

import trs_cli
from trs_cli.config.composer import Composer
from trs_cli.config.grid import Grid
from trs_cli.execution import runner
from trs_cli.execution.session import Session
from trs_cli.store.collection import collect

WORLDS = """
episodes: 20
teacher: [push, margin]
environment.drift: 0.5
cases:
  - {environment: linear_bandit, environment.name: still, environment.segments: 1}
  - {environment: linear_bandit, environment.segments: [2, 4], environment.noise: 0}
  - {environment: river_swim, episodes: 10, learner: uniform}
"""


@pytest.fixture
def worlds(trs):
    Path("conf/sweep").mkdir(parents=True)
    Path("conf/sweep/worlds.yaml").write_text(WORLDS)


def test_each_case_has_settings_of_its_own_and_a_pin_picks_cases(worlds):
    def planned(*words):
        recipes = Grid(Composer()).plan(["sweep=worlds", "teacher=push", *words]).recipes
        keys = ("environment", "environment.segments", "environment.drift", "episodes")
        return [tuple(map(recipe.settings.get, keys)) for recipe in recipes]

    bandits = [("still", 1, 0.5, 20), ("linear_bandit", 2, 0.5, 20), ("linear_bandit", 4, 0.5, 20)]
    assert planned() == [*bandits, ("river_swim", 5, 0.5, 10)]
    assert planned("environment=river_swim", "episodes=7") == [("river_swim", 5, 0.5, 7)]


def test_pairs_that_do_not_fit_are_left_out_and_counted(trs):
    command = "run episodes=20 sweep.teacher=[push,margin] sweep.seed=range(3)"
    for _ in range(2):
        assert (
            "Left out 3 trials whose parts do not fit, such as teacher=margin" in trs(command).err
        )
    assert trs("aggregate --trials --format csv").table.teacher.tolist() == ["push"] * 3


def test_a_run_from_python_is_the_commands(trs):
    words = ["episodes=20", "sweep.seed=range(2)", "learner=linucb"]
    trials = trs_cli.run(*words).trials
    assert "found 2 stored" in trs(f"run {' '.join(words)}").err
    pd.testing.assert_frame_equal(trials, trs_cli.load().trials)
    trace = trs_cli.simulate("episodes=20", "seed=1", learner="linucb", teacher="mixture")
    assert trace.regret.sum() == pytest.approx(trials.dynamic_regret[1])
    with pytest.raises(trs_cli.Refusal, match="teacher=margin does not fit"):
        trs_cli.simulate(teacher="margin")


def test_a_run_keeps_its_whole_table_when_another_thins_the_same_trials(trs, monkeypatch):
    command, fresh = "run episodes=20 sweep.seed=range(3)", runner.Run._fresh

    def overtaken(run, recipes):
        monkeypatch.setattr(runner.Run, "_fresh", fresh)
        trs_cli.run("episodes=20", "sweep.seed=range(2)", "trace.every=10")
        return fresh(run, recipes)

    monkeypatch.setattr(runner.Run, "_fresh", overtaken)
    assert trs(command).out == trs(f"{command} output_dir=calm").out


def test_a_trace_stays_until_its_thinned_twin_takes_its_place(trs, monkeypatch):
    trs("run episodes=20")
    monkeypatch.setattr(Session, "run", lambda *_, **__: {})  # as if still running
    trs("run episodes=20 trace.every=10")
    assert len(trs_cli.load().traces) == 20


def test_a_taught_trial_is_run_with_its_steps_and_its_control(trs):
    trs("run episodes=300 learner=linucb learner.exploration=0 teacher=push trace.steps=true")
    (trace,) = collect([]).traces
    assert trace.steps and trace.findings["untaught_mismatch"] == 0  # both sit on action 0
