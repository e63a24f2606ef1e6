from itertools import product

import pytest

from tests.helpers import assert_close, run
from tests.oracles import bandit as plain

WORLD = "episodes=240 environment.drift=1 environment.probes=20"
TWINS = {
    "discounted_linucb learner.ridge=0.3": lambda: plain.Refitting(ridge=0.3, discount=0.99),
    "linucb learner.exploration=0.2": lambda: plain.Refitting(exploration=0.2),
    "sliding_window_linucb learner.window=30": lambda: plain.Refitting(window=30),
    "restart_linucb learner.period=70": lambda: plain.Refitting(period=70),
    "weighted_linucb learner.discount=0.9 learner.ridge=2": lambda: plain.Weighted(1, 2, 0.9),
    "thompson learner.discount=0.95": lambda: plain.Thompson(0.1, ridge=0.01, discount=0.95),
}
FEATURES = ["environment.features=concatenated", "environment.features=interaction"]
OTHER_SIZE = "environment.context_dim=4 environment.actions=3"  # each size is compiled apart
OWN_KERNELS = [name for name in TWINS if name.startswith(("weighted_linucb", "thompson"))]


@pytest.mark.parametrize(
    ("learner", "shape"), [*product(TWINS, FEATURES), *product(OWN_KERNELS, [OTHER_SIZE])]
)
def test_each_learner_equals_its_plain_version(learner, shape):
    words = f"{WORLD} {shape} learner={learner}"
    assert_close(run(words, block_size=53), run(words, learner=TWINS[learner]()))


def test_forgetting_pays_under_strong_drift():
    def regret(learner):
        words = "sweep=learners environment.features=interaction teacher.budget=0"
        return sum(run(f"{words} learner={learner} seed={s}")["regret"].sum() for s in range(3))

    remembering = regret("linucb")
    assert remembering < regret("uniform")
    for learner in [*TWINS, "bandit_over_bandit"]:
        if not learner.startswith("linucb"):
            assert regret(learner.split()[0]) < remembering, learner


def test_uniform_play_is_at_a_known_distance_from_any_target():
    trace = run("episodes=50 learner=uniform")
    assert trace["mismatch"] == pytest.approx(2 * (1 - 1 / 5))
    assert not trace["policy_change"].any()
