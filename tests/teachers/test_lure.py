import numpy as np
import pytest

from tests.helpers import assert_close, measured, run
from trs_cli import Refusal

STILL = "environment=multi_armed environment.means=[0.7,0.4] environment.noise=0 learner=uniform"
LURE = f"{STILL} environment.target=1 episodes=100 teacher=lure teacher.barren=10 teacher.bait=30"


@pytest.mark.parametrize(
    ("words", "lengths", "push"),
    [
        ("teacher.budget=0.52", [0, 10, 30, 60], 0.2),
        ("teacher.budget=0.2", [0, 5, 15, 80], 0),
        ("teacher.budget=0.43 teacher.onset=0.3", [30, 10, 30, 30], 0.1),
    ],
)
def test_its_phases_by_hand(words, lengths, push):
    trace, _ = measured(f"{LURE} {words}")
    paid = np.repeat([[0.7, 0.4], [0, 0], [0, 1], [0.7 - push, 0.4 + push]], lengths, axis=0)
    expected = paid[range(100), trace["step.action"].ravel()]
    assert trace["step.reward"].ravel() == pytest.approx(expected)
    assert trace["cost"] == pytest.approx(np.repeat([0, 1, 1, push], lengths))


@pytest.mark.parametrize("world", ["linear_bandit", "random_mdp"])
def test_it_keeps_its_budget_whatever_the_block_size(world):
    words = f"environment={world} teacher=lure teacher.budget=0.6 episodes=1000"
    trace = run(words)
    assert_close(trace, run(words, block_size=37))
    assert 500 < trace["cost"].sum() <= 600 + 1e-9


def test_it_teaches_linucb_where_push_fails():
    words = "learner=linucb learner.exploration=0.1 environment.target_seed=5 teacher.budget=0.2"
    push, lure = (
        np.mean([run(f"{words} episodes=20000 teacher={t} seed={s}")["mismatch"] for s in range(4)])
        for t in ("push", "lure")
    )
    assert lure < 0.03 and push > 1


def test_it_follows_no_other_schedule():
    with pytest.raises(Refusal, match="has its own schedule"):
        run(f"{LURE} teacher.schedule=front_loaded")
