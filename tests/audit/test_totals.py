"""The audit's totals, against hand calculations and plain loops."""

import math
from itertools import pairwise

import numpy as np
import pytest

from tests.helpers import Fixed, Recorded, build, measured
from trs_cli import MDP, Poisoned
from trs_cli.audit import mdp

ARMS = "environment=multi_armed environment.noise=0 environment.target=1"


def audit_of(words, block_size=None, **objects):
    return measured(words, block_size, **objects)[1]["audit"]


def assert_totals(audit, **expected):
    assert {name: audit[name] for name in expected} == pytest.approx(expected, abs=1e-9)


class Always:
    def __init__(self, policy):
        self.chances = np.array(policy, float)

    def policy(self):
        return self.chances

    def update(self, *episode):
        pass


def test_a_bandit_by_hand():
    """Halfway to rᶜ = (0, 1), means (0.8, 0.2) and (0.5, 0.4) are (0.4, 0.6) and (0.25, 0.7)."""
    words = f"{ARMS} environment.means=[[0.8,0.2],[0.5,0.4]] teacher.budget=0.5 episodes=4"
    audit = audit_of(f"{words} learner=informed")
    assert_totals(audit, true_variation=0.3, effective_variation=0.15, kappa=1.5)
    assert_totals(audit, canonical_cost=2 * 0.8 + 2 * 0.6, canonical_gap=0.5, shown_canonical=0)
    assert_totals(audit, target_regret=2 * 0.6 + 2 * 0.1, poisoned_regret=0)
    assert_totals(audit, value_gap_per_cost=0.4 / audit["least_cost"], steady_episodes=1)
    assert audit_of(f"{words} learner=informed teacher.budget=1")["shown_canonical"] == 1


def test_the_targets_occupancy_advances():
    """From (¼, ¾), action 1 leads to state 0 with chance 0.9; so the second step has (0.9, 0.1)."""
    moves = np.broadcast_to([[0.5, 0.5], [0.9, 0.1]], (1, 2, 2, 2))
    world = MDP(moves, np.zeros((1, 2, 2)), np.array([0.25, 0.75]), np.array([1, 1]), 2, 0.5)
    wrong_in_state_0 = Always([[[1, 0], [0, 1]]] * 2)
    trace, findings = measured("episodes=1", environment=Fixed(world), learner=wrong_in_state_0)
    assert trace["mismatch"] == pytest.approx([2 * (0.25 + 0.9) / 2])
    assert_totals(findings["audit"], stepwise_gap=0.5 * 0.1 / 2, kappa=1.5 + 1.5**2 / 2)


def test_an_mdp_that_depends_on_the_step_by_hand():
    """Its rewards move by 0.1 and 0.3 at the two steps, then by 0.2 and 0; P by 0 and 0.5 once."""
    rewards, moves = np.full((3, 2, 2, 2), 0.4), np.full((3, 2, 2, 2, 2), 0.5)
    rewards[1:, 0, 0, 0] += 0.1
    rewards[1:, 1, 1, 0] += 0.3
    rewards[2, 0, 1, 0] -= 0.2
    moves[2, 1, 0, 1] = 0.75, 0.25
    world = MDP(moves, rewards, np.array([0.5, 0.5]), np.array([1, 1]), 2)

    class Halving:
        def poison(self, block):
            return Poisoned(block.rewards / 2)

    words = "episodes=6 learner=uniform teacher.budget=1"
    for block_size in (1, None):
        audit = audit_of(words, block_size, environment=Fixed(world), teacher=Halving())
        assert_totals(audit, true_variation=0.3 + 0.2 + 0.5, effective_variation=0.15 + 0.1 + 0.5)
        assert_totals(audit, reward_variation=0.6, transition_variation=0.5, kappa=4)
        assert_totals(audit, reward_rate=0.3, transition_rate=0.5)
        assert_totals(audit, poisoned_reward_variation=0.3, poisoned_reward_rate=0.15)


@pytest.mark.parametrize(
    "words",
    [
        "teacher=mixture teacher.schedule=after_change environment.target_segments=2",
        "teacher=canonical teacher.budget=1",
        "teacher=random",
        "teacher=push environment.gradual=true",
    ],
)
def test_an_mdps_totals_agree_with_a_plain_loop(words):
    words = f"environment=random_mdp environment.horizon=3 learner=uniform episodes=40 {words}"
    episodes = list(build(words).play(block_size=1))

    def gaps(block, moves, rewards):
        return abs(block.transitions - moves).sum(-1).max(), abs(block.rewards - rewards).max()

    def steps(blocks):
        return np.array([gaps(b, a.transitions, a.rewards) for a, b in pairwise(blocks)])

    def value(block, choose):
        values = np.zeros(5)
        for _ in range(3):
            values = choose(block.rewards[0] + block.transitions[0] @ values, axis=1)
        return values[0]

    true, poisoned = [own.true for own in episodes], [own.poisoned for own in episodes]
    pairs = list(zip(true, poisoned, strict=True))
    costs = np.array([sum(gaps(t, p.transitions, p.rewards)) for t, p in pairs])
    value_gaps = np.array([abs(value(t, np.mean) - value(p, np.mean)) for t, p in pairs])
    assert_totals(
        audit_of(words, 6),
        true_variation=steps(true).sum(),
        effective_variation=steps(poisoned).sum(),
        transition_variation=3 * steps(true)[:, 0].sum(),
        poisoned_reward_variation=3 * steps(poisoned)[:, 1].sum(),
        reward_rate=steps(true)[:, 1].max(),
        poisoned_transition_rate=steps(poisoned)[:, 0].max(),
        steady_episodes=(steps(poisoned)[1:].sum(axis=1) == 0).sum(),
        full_cost=costs.sum(),
        canonical_cost=sum(sum(gaps(t, t.canonical_transitions, t.canonical)) for t in true),
        poisoned_regret=sum(value(p, np.max) - value(p, np.mean) for p in poisoned),
        value_gap_per_cost=(value_gaps[costs > 0] / costs[costs > 0]).max(),
    )


def test_a_model_that_stays_is_examined_once(monkeypatch):
    calls, distance = [], mdp.model_distance
    monkeypatch.setattr(mdp, "model_distance", lambda *own: calls.append(1) or distance(*own))
    audit_of("environment=random_mdp environment.segments=2 learner=uniform episodes=100", 5)
    assert len(calls) == 2


def test_a_bandits_suprema_are_taken_on_the_probes():
    words = "episodes=30 environment.segments=3 environment.drift=1 learner=uniform teacher=mixture"
    model = build(words).dynamics.world.reward_model
    means = model.on_probes(np.array([0, 10, 20]))
    variation = abs(np.diff(means, axis=0)).max(axis=(1, 2)).sum()
    audit = audit_of(words)
    assert variation > 0.5
    assert_totals(audit, true_variation=variation, effective_variation=0.9 * variation)
    assert_totals(audit, canonical_cost=10 * abs(means - model.canonical).max(axis=(1, 2)).sum())


class Seesaw:
    """It favours each of two actions in turn, so the poisoned model moves by twice its cost."""

    memoryless = True

    def poison(self, block):
        favoured = block.episodes[:, None] % 2 == np.arange(2)
        return Poisoned(block.rewards + np.where(favoured, 0.1, -0.1), cost=0.1)


def test_a_teacher_that_heeds_the_episode_is_followed_in_every_one():
    words = f"{ARMS} environment.means=[0.5,0.5] episodes=50 learner=uniform"
    audit = audit_of(words, teacher=Seesaw())
    assert_totals(audit, effective_variation=49 * 0.2, full_cost=5, steady_episodes=0)


def test_a_false_statement_of_assumption_5s_constants_is_caught():
    class Boaster(Always):
        diagnostics = {"contraction": 0.5, "transition_sensitivity": 0, "reward_sensitivity": 1}  # noqa: RUF012

        def update(self, *episode):
            self.chances[0, 0] = (share := next(shares)), 1 - share

    # It moves by 0.8, 0.4, 0.3, 0.4 and 0.4. The reward's step of 0.25 excuses the first 0.4 only.
    shares = iter([0.6, 0.4, 0.25, 0.05, 0.25, 0])
    rewards = np.array([0.5, 0.5, 0.75]).reshape(3, 1, 1) * np.ones(2)
    world = MDP(np.ones((3, 1, 2, 1)), rewards, np.ones(1), np.array([0]), 1)
    objects = {"environment": Fixed(world), "learner": Boaster([[[1, 0]]])}
    audit = audit_of("episodes=6 teacher=none", **objects)
    assert_totals(audit, first_change=0.8, lipschitz_episodes=4, lipschitz_breaks=2)
    assert_totals(audit, steady_episodes=3, uncontracted=1)


def test_feng_et_als_radii_are_their_theorems():
    """For a table of d = 2·2 cells, H = 2, K = 10 and δ = 0.05, so KH/δ = 400."""
    words = (
        "environment=random_mdp environment.states=2 environment.actions=2 environment.horizon=2 "
        "episodes=10 teacher=none learner.radius=theory"
    )
    log_cover = 4 * math.log(1 + 2 * 10)  # 4 numbers in [0, H], each to within 1/K

    def radii(learner):
        state = Recorded(f"{words} learner={learner}").state
        return getattr(state, "radii", getattr(state, "limits", None))

    assert radii("sw_opea_relaxed") == pytest.approx([2**2 * (math.log(400) + 2 * log_cover)])
    assert radii("f_lsvi") == pytest.approx([3 * 2**2 * (math.log(400) + 5 * log_cover) + 2])
