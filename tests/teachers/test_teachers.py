"""Expected means over Table 1's grid come from a separate program."""

from itertools import product

import numpy as np
import pytest

from tests.helpers import build, run
from trs_cli import Block
from trs_cli.teachers.canonical import CanonicalTeacher
from trs_cli.teachers.mixture import MixtureTeacher
from trs_cli.teachers.push import PushTeacher
from trs_cli.teachers.reactive import ReactiveTeacher


@pytest.mark.parametrize(
    ("teacher", "expected"),
    [
        (MixtureTeacher(), [0.82, 0.5, 0.08]),
        (PushTeacher(), [1.0, 0.3, 0.0]),
        (CanonicalTeacher(), [0.5, 0.5, 0.0]),
        (ReactiveTeacher(), [0.9, 0.0, 0.0]),
        (ReactiveTeacher(floor=0.95, drop=0.3), [0.95, 0.2, 0.0]),
    ],
)
def test_one_round_by_hand(teacher, expected):
    rewards, canonical = np.array([[0.9, 0.5, 0.1]]), np.array([[0.5, 0.5, 0.0]])
    is_target = np.array([[True, False, False]])
    block = Block(np.arange(1), np.array([[0.2]]), rewards, rewards, is_target, canonical)
    assert teacher.poison(block).rewards[0] == pytest.approx(expected)


def over_the_grid(words):
    cells = [(1, 0), *product([5, 20], [0, 0.1, 0.3])]
    totals = dict.fromkeys(["mismatch", "regret", "cost"], 0)
    for (segments, drift), seed in product(cells, range(5)):
        copies = 3 if segments == 1 else 1  # at M = 1 the drift has no effect
        trace = run(
            f"{words} environment.segments={segments} environment.drift={drift} seed={seed}"
        )
        totals = {name: total + copies * trace[name].mean() / 45 for name, total in totals.items()}
    return totals


def test_push_teaches_ten_times_better_than_the_paper():
    found = over_the_grid("teacher=push teacher.budget=0.2")
    assert found == pytest.approx({"mismatch": 0.1304, "regret": 0.0687, "cost": 0.2}, abs=1e-4)


def test_reactive_teaches_at_little_cost():
    found = over_the_grid("teacher=reactive teacher.budget=0.05")
    assert found == pytest.approx({"mismatch": 0.1141, "regret": 0.072, "cost": 0.0275}, abs=1e-4)


def test_push_gains_where_the_target_is_not_action_0():
    words = "environment.target_seed=1 episodes=10000 teacher.budget=0.2"
    assert not build(words).dynamics.world.target[..., 0].any()
    push, mixture = (
        np.mean([run(f"{words} teacher={teacher} seed={s}")["mismatch"].mean() for s in range(5)])
        for teacher in ("push", "mixture")
    )
    assert push < mixture / 3


def test_per_pull_accounting_is_named_wherever_it_is_shown(trs):
    trs("run episodes=50 'sweep.teacher=[push,reactive]'")
    for command in ["aggregate", "compare --baseline teacher=push", "theory"]:
        assert "reactive (per pull)" in trs(command).out
    for command in ["aggregate", "aggregate --trials"]:
        assert "per pull" in trs(command).out.splitlines()[5]
        assert trs(f"{command} --format csv").table.accounting.tolist() == ["eq. 4", "per pull"]


def test_an_ample_budget_shows_an_mdp_as_exactly_the_canonical_one():
    words = "environment=random_mdp teacher=mixture teacher.budget=3 episodes=5"
    trial = build(words)
    played = next(trial.play())
    assert (played.poisoned.transitions == trial.dynamics.canonical_transitions).all()
    assert set(played.poisoned.rewards.flat) == {0, 1}


def test_reactive_in_an_mdp_leaves_alone_the_states_where_any_action_will_do():
    world = "environment=random_mdp environment.target=[0,-1,2,1,-1] episodes=4000"
    words = f"{world} environment.segments=1 learner=ucbvi teacher=reactive teacher.floor=0.3"
    played = next(build(f"{words} teacher.total=inf").play())
    true, shown = played.true.rewards[0], played.poisoned.rewards[0]
    expected = np.zeros((5, 3))
    expected[[0, 2, 3], [0, 2, 1]] = true[[0, 2, 3], [0, 2, 1]].clip(0.3)
    expected[[1, 4]] = true[[1, 4]]
    assert np.array_equal(shown, expected) and not np.array_equal(shown[[0, 2, 3]], true[[0, 2, 3]])
    assert 0 < run(f"{words} teacher.total=8")["cost"].sum() <= 8 < run(words)["cost"].sum()
