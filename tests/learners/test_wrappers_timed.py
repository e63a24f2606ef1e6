"""The wrappers that forget by the clock."""

from functools import partial

import numpy as np
import pytest

from tests.adapters.test_forms import Compiled, InPython
from tests.helpers import assert_close, build, grid, run
from tests.oracles import bandit
from tests.oracles import wrappers as plain
from trs_cli.learners.wrappers.bandit_over_bandit import BanditOverBandit
from trs_cli.learners.wrappers.restart import Restart

# Both have d = 4 and K = 600: blocks of ⌊2.520·24.49⌋ = 61, a least window of ⌊2.520·8.434⌋ = 21,
# and ⌈ln(61/21)⌉ + 1 = 3 windows, of which the middle one is sqrt(21·61) = 35.8.
BANDIT = "episodes=600 environment.context_dim=2 environment.actions=2 environment.probes=4"
MDP = "episodes=600 environment=random_mdp environment.states=2 environment.actions=2"
BLOCK, WINDOWS = 61, [21, 36, 61]

BASES = [
    (BANDIT, "thompson", partial(bandit.Thompson, 0.1, ridge=0.01, discount=0.999)),
    (BANDIT, InPython, InPython),
    (BANDIT, Compiled, InPython),
    (MDP, "f_lsvi", plain.TabularLSVI),
    (MDP, Compiled, InPython),
]


def made(base):
    return grid().single([f"learner={base}"]).component("learner") if type(base) is str else base()


@pytest.mark.parametrize(("world", "base", "make"), BASES)
def test_restart_around_any_base_equals_its_plain_version(world, base, make):
    found = run(f"{world} episodes=100", learner=Restart(made(base), 30))
    assert_close(found, run(f"{world} episodes=100", learner=plain.Restart(make, 30)))
    assert np.flatnonzero(found["series.restarts"]).tolist() == [29, 59, 89]


def test_bandit_over_bandit_equals_the_published_algorithm():
    twin = bandit.BanditOverBandit(lambda w: bandit.Refitting(1.0, window=w), BLOCK, WINDOWS)
    found = run(f"{BANDIT} learner=bandit_over_bandit", block_size=53)
    assert_close(found, run(BANDIT, learner=twin))
    assert found["series.window"].tolist() == twin.played and set(twin.played) == set(WINDOWS)


class Observed:
    """Keeps the state that its learner starts."""

    def __init__(self, learner):
        self.learner = learner

    def start(self, task, rng):
        self.state = self.learner.start(task, rng)
        return self.state


@pytest.mark.parametrize(("world", "base", "make"), BASES)
def test_a_base_without_a_window_is_restarted_as_often(world, base, make):
    twin = bandit.BanditOverBandit(partial(plain.Restart, make), BLOCK, WINDOWS)
    learner = Observed(BanditOverBandit(1.0, 1.0, made(base)))
    assert_close(run(world, learner=learner), run(world, learner=twin))
    assert learner.state.chances == pytest.approx(twin.master.chances())


@pytest.mark.parametrize(("mixing", "chance"), [(None, 0.53352), (1, 0.5)])
def test_the_first_block_moves_the_chances_as_worked_out_by_hand(mixing, chance):
    """d = 2 and K = 100 give 7 blocks of 15, windows 7 and 15, γ = sqrt(2·ln 2 / (7(e − 1))).

    With γ = 0.33949, a mean reward of 0.6 at a chance of 1/2 gives its window a weight of
    exp(γ·1.2/2) = 1.22593, and so a chance of (1 − γ)·1.22593/2.22593 + γ/2.
    """
    words = "environment=multi_armed environment.means=[0.6,0.6] environment.noise=0"
    learner = Observed(BanditOverBandit(1.0, 0.5, mixing=mixing))
    first = next(build(f"{words} episodes=100 teacher=none", learner=learner).blocks(15))
    (window,) = set(first["series.window"])
    assert learner.state.chances[[7, 15].index(window)] == pytest.approx(chance, abs=1e-5)
