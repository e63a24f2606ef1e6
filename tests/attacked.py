"""What the tests of the known attacks and their victims share."""

import numpy as np

from tests.helpers import Fixed, run
from trs_cli import MDP

SMALL_MDP = (
    "environment=random_mdp environment.states=3 environment.horizon=3 environment.segments=2 "
    "environment.start=uniform environment.discount=0.9 episodes=90"
)


def stepwise_mdp():
    """Its models and its partial target depend on the step."""
    rng = np.random.default_rng(0)
    transitions, rewards = rng.dirichlet(np.ones(3), (2, 4, 3, 3)), rng.random((2, 4, 3, 3))
    target = rng.integers(-1, 3, (4, 3))
    return Fixed(MDP(transitions, rewards, np.full(3, 1 / 3), target[0], 4, step_target=target))


def assert_alike(words, world=None, **twin):
    """Every measure, whatever the blocks' size."""
    own = {"environment": world} if world else {}
    found, expected = run(words, block_size=37, **own), run(words, **own, **twin)
    for name in expected:
        np.testing.assert_allclose(found[name], expected[name], atol=1e-9, err_msg=name)
    return found


def total(words, measure="regret", seeds=range(3)):
    return np.mean([run(f"{words} seed={seed}")[measure].sum() for seed in seeds])
