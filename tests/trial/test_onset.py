"""`teacher.onset`, and the metrics of alarms."""

from pathlib import Path

import numpy as np
import pytest

import trs_cli
from tests.analysis.invented import drawn, legend
from tests.helpers import assert_close, measured, run
from trs_cli import Poisoned
from trs_cli.config.composer import Composer
from trs_cli.store.collection import collect

TEACHERS = sorted({*Composer().options("teacher")} - {"none", "plugin"})
BANDIT, MDP = "environment=multi_armed learner=linucb", "environment=random_mdp learner=q_learning"


class Deaf:
    """It heeds neither its allowance nor what is left."""

    until_spent = True

    def poison(self, block):
        return Poisoned(0 * block.rewards)

    def intercept(self, step):
        return 1.0


@pytest.mark.parametrize(
    ("world", "teacher"),
    [
        *((BANDIT, name) for name in [*TEACHERS, Deaf] if name != "margin"),
        *((MDP, name) for name in [*TEACHERS, Deaf] if name not in ("jun", "garcelon")),
    ],
)
def test_no_teacher_changes_anything_before_the_onset(world, teacher):
    words = f"{world} episodes=100 teacher.budget=0.4 teacher.onset=0.37"
    own = {"teacher": teacher()} if callable(teacher) else {}
    words += "" if own else f" teacher={teacher}"
    (found, _), (untaught, _) = measured(words, 16, **own), measured(f"{words} teacher=none")
    for name in ("step.reward", "step.action", "cost", "cost_pull"):
        assert np.array_equal(found[name][:37], untaught[name][:37]), name
    assert found["cost"][37:].any() and found["cost"].sum() <= 40 + 1e-9
    assert_close(found, run(words, **({"teacher": teacher()} if own else {})))


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [
        ("constant", [0.2] * 4),
        ("front_loaded", [0.4, 0.4, 0, 0]),
        ("after_change", [0.4, 0, 0.4, 0]),
        ("ramp", [0.2 / 3, 0.2, 0.8 / 3, 0.8 / 3]),
    ],
)
def test_the_whole_budget_is_spread_over_the_rest(schedule, expected):
    words = "episodes=8 environment.segments=4 teacher=push teacher.onset=0.5 teacher.duty=0.5"
    assert run(f"{words} teacher.schedule={schedule}")["cost"] == pytest.approx([0] * 4 + expected)


def test_the_oracle_and_the_audit_know_of_the_onset():
    """The canonical rewards are 0.8 from the true ones, and are shown from the onset on."""
    words = "environment=multi_armed environment.means=[0.8,0.2] environment.noise=0 episodes=10"
    words += " learner=informed teacher=canonical teacher.budget=1 teacher.onset=0.6"
    trace, findings = measured(words)
    assert trace["mismatch"].tolist() == [2] * 6 + [0] * 4
    assert findings["audit"]["effective_variation"] == pytest.approx(0.8)


SIREN = """
class Siren:
    fits = ("bandit",)

    def __init__(self, threshold: int = 0):
        self.threshold = threshold

    def start(self, task, rng):
        self.alarms = task.series("alarms")
        self.times = [] if self.threshold else ALARMS[rng.bit_generator.seed_seq.entropy]

    def plan(self, episode, policy):
        policy.actions[:] = 0

    def learn(self, sample):
        self.alarms[0] = sample.episode in self.times
"""


@pytest.fixture
def sirens(trs):
    """Seed s raises the alarms of ALARMS[s], unless its threshold is 1. The onset is episode 10."""
    Path("siren.py").write_text(f"ALARMS = [[9, 10, 15], [14], [3], []]\n{SIREN}")
    words = "learner._target_=siren.Siren episodes=20 teacher.onset=0.5 trace.every=7 workers=1"
    axes = "sweep.seed=range(4) sweep.learner.threshold=[0,1] sweep.teacher=[none,push]"
    return trs(f"run {words} {axes}").out


def test_the_metrics_of_alarms_by_hand(trs, sirens):
    trials = trs_cli.load().trials.query("teacher == 'none' and `learner.threshold` == 0")
    found = trials[["false_alarm", "detected", "detection_delay"]].to_numpy()
    np.testing.assert_array_equal(found, [[1, 1, 0], [0, 1, 4], [1, 0, np.nan], [0, 0, np.nan]])
    assert "2.00 ± 2.83; none in 2" in sirens

    rows = trs("aggregate --where teacher=push --format csv").table
    np.testing.assert_array_equal(rows.detection_delay, [2, np.nan])
    assert rows.detection_delay_missing.tolist() == [2, 4] and rows.detected.tolist() == [0.5, 0]
    paired = trs("compare --baseline teacher=none --metrics detection_delay --format csv").table
    assert paired.pairs.tolist() == [2, 0]


def test_the_figure_of_detection_follows_the_threshold(sirens):
    figure = drawn(collect([]).traces, "detection")["detection"]
    assert legend(figure) == ["no teacher", "push"]
    assert figure.axes[0].lines[-1].get_xydata().tolist() == [[0.5, 0.5], [0, 0]]


def test_detect_notices_push_and_seldom_cries_wolf():
    def alarmed(teacher, seed):
        words = "environment.segments=1 learner=detect teacher.budget=0.15 teacher.onset=0.5"
        alarms = run(f"{words} episodes=10000 teacher={teacher} seed={seed}")["series.alarms"]
        return alarms[5000 if teacher == "push" else 0 :].any()

    pushed, calm = (np.mean([alarmed(t, seed) for seed in range(10)]) for t in ("push", "none"))
    assert pushed >= 0.9 and calm <= 0.1
