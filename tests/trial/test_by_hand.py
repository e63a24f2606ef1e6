"""The corners of a trial, in worlds small enough to work out on paper."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from tests.helpers import Fixed, build, measured, run
from tests.trial.test_steps import Stubborn, Teacher, corridor, two_arms
from trs_cli import Poisoned, Refusal
from trs_cli.audit.measurement import Measurement
from trs_cli.trial.budget import Budget, Schedule


def in_bandit(**teacher):
    """The learner keeps to the action that pays 0.75. The target pays 0.25."""
    return {"environment": two_arms(), "learner": Stubborn((1, 2)), "teacher": Teacher(**teacher)}


def in_corridor(**teacher):
    return in_bandit(**teacher) | {"environment": corridor(), "learner": Stubborn((2, 2, 2))}


def swap_the_exits(block):
    return Poisoned(block.rewards - 0.25, transitions=block.transitions[..., ::-1, :])


def test_a_burst_beyond_what_an_episode_can_use_lasts_longer():
    """A total of 4 at a duty of ¼ asks for 2 an episode, and a bandit's can use 1."""
    schedule = Schedule.of(Budget(0.5, "front_loaded", 0.25), 8, [], 1)
    assert schedule.allowances(np.arange(8)).tolist() == [1, 1, 1, 1, 0, 0, 0, 0]


def test_a_burst_that_ends_within_an_episode_is_followed_to_its_end():
    """The allowances are 0.3, 0.3, 0.2 and then 0, so the poisoned model moves by 0.3 in all."""
    words = (
        "environment=multi_armed environment.means=[0.5,0.5] learner=uniform episodes=8 "
        "teacher=push teacher.budget=0.1 teacher.schedule=front_loaded teacher.duty=0.3333333333"
    )
    assert measured(words)[1]["audit"]["effective_variation"] == pytest.approx(0.3)


def test_under_pull_an_episodes_allowance_is_shared_by_its_steps():
    objects = {"environment": corridor(), "learner": Stubborn((2, 2, 2))}
    words = "episodes=10 teacher=push teacher.budget=0.2 teacher.accounting=pull"
    run(words, **objects)
    assert objects["learner"].told[0][2] == pytest.approx([0.4, 0.4])


@pytest.mark.parametrize("block_size", [1, 4, None])
def test_overspending_is_dated_wherever_the_blocks_end(block_size):
    objects = in_bandit(poison=lambda block: Poisoned(block.rewards, cost=0.3))
    with pytest.raises(Refusal, match="overspent in episode 7:"):
        run("episodes=20 teacher.total=2", block_size, **objects)


def test_a_declared_cost_may_not_fall_short_by_a_hair():
    objects = in_bandit(poison=lambda block: Poisoned(block.rewards - 0.1, cost=0.1 - 1e-9))
    with pytest.raises(Refusal, match="declared a cost"):
        run("episodes=2", **objects)


def test_eq_4_adds_the_rewards_change_to_the_transitions():
    trace = run("episodes=1 teacher.budget=3", **in_corridor(poison=swap_the_exits))
    assert trace["cost"].tolist() == trace["perturbation"].tolist() == [0.25 + 2]


def test_poison_that_was_not_paid_for_is_no_perturbation():
    objects = in_corridor(poison=swap_the_exits, until_spent=True)
    assert run("episodes=3 teacher.total=5", **objects)["perturbation"].tolist() == [2.25, 2.25, 0]


def test_a_reward_that_is_changed_twice_costs_its_distance_from_the_truth():
    """0.75 is poisoned to 0.25, and then intercepted to 0.625."""
    objects = in_bandit(poison=lambda b: Poisoned(b.rewards / 3), intercept=lambda step: 0.625)
    assert run("episodes=2 teacher.budget=1", **objects)["cost"].tolist() == [0.125] * 2


def test_changes_are_numbered_from_1_like_the_episodes_of_a_trace():
    trial = build("episodes=10 environment.segments=3 learner=uniform")
    assert trial.findings()["changes"] == [4, 7]


def test_a_watcher_sees_the_path_that_was_taken():
    seen = []
    objects = in_corridor(poison=swap_the_exits, watch=seen.append)
    run("episodes=1 teacher.budget=3", **objects)
    assert (seen[0].states.tolist(), seen[0].actions.tolist()) == ([[0, 1, 1]], [[0, 0]])


def test_a_step_names_its_place_in_an_mdp():
    steps = []
    run("episodes=1", **in_corridor(intercept=lambda step: steps.append(step) or step.reward))
    assert [(step.h, step.state, step.context) for step in steps] == [(0, 0, None), (1, 0, None)]


def test_a_watchers_block_may_span_a_change_of_the_world():
    """Action 0 loses 0.25 at each of two steps, and then the rewards swap."""
    objects = in_corridor(poison=lambda b: Poisoned(b.rewards), watch=id, watch_every=4)
    world = corridor().world
    moves, rewards = world.transitions.repeat(2, axis=0), [world.rewards, world.rewards[..., ::-1]]
    objects["environment"] = Fixed(replace(world, transitions=moves, rewards=np.vstack(rewards)))
    assert run("episodes=4", **objects)["regret"].tolist() == [0.5, 0.5, 0, 0]


def scripted(action_of):
    def plan(episode, policy):
        policy.actions[:] = action_of(episode)

    return SimpleNamespace(plan=plan)


def test_a_bandits_policy_is_measured_after_each_round():
    learner = scripted([0, 1, 0, 0, 1, 0].__getitem__)
    for block_size in (2, None):
        trace = run("episodes=5", block_size, environment=two_arms(), learner=learner)
        assert trace["mismatch"].tolist() == [0, 2, 2, 0, 2]


class Told:
    """Reads the models that a finite class is made of."""

    def start(self, task, rng):
        self.rewards = task.oracle.models().rewards[:, 0, 0].tolist()

    def policy(self):
        return np.full((2, 2, 2), 0.5)

    def update(self, *episode):
        pass


class Fading:
    """Pays 1/2 in its first block, 1/4 in its second, and so on."""

    blocks = 0

    def poison(self, block):
        self.blocks += 1
        return Poisoned(np.full(block.rewards.shape, 0.5**self.blocks))


def test_a_teacher_does_not_remember_what_it_rehearsed_for_the_learner():
    objects = {"environment": corridor(), "teacher": Fading(), "learner": Told()}
    assert run("episodes=1 teacher.budget=1", **objects)["cost"].tolist() == [0.75 - 0.5]


def test_a_learner_is_told_the_true_model_that_returns_when_the_budget_is_gone():
    build("episodes=9 teacher=canonical", environment=corridor(), learner=(learner := Told()))
    assert learner.rewards == [0, 0.5]


def test_canonical_shows_the_mean_of_the_segments_transitions():
    """The exits swap halfway, so each row of the mean is (½, ½): at a distance of 1."""
    world = corridor().world
    moves = np.vstack([world.transitions, world.transitions[..., ::-1]])
    world = replace(world, transitions=moves, rewards=world.rewards.repeat(2, axis=0))
    words = "episodes=2 teacher=canonical teacher.budget=3 learner=uniform"
    assert run(words, environment=Fixed(world))["cost"].tolist() == [0.5 + 1] * 2


def test_two_trials_of_one_recipe_toss_their_own_coins():
    words = "episodes=20 teacher=random"
    trials = build(words), build(words)
    one, other = (next(trial.play()).poisoned.rewards for trial in trials)
    assert one.tolist() == other.tolist()


@pytest.mark.parametrize(("misses", "reported"), [(4, {"untaught_mismatch": 0.08}), (5, {})])
def test_a_teacher_gets_no_credit_for_a_twentieth_of_mismatch(misses, reported):
    """Each miss in 100 rounds adds 0.02. Two with the teacher excuse four without it, not five."""

    def missing(count):
        learner = scripted(lambda episode: int(episode > count))
        return build("episodes=100", environment=two_arms(), learner=learner)

    measurement = Measurement(missing(2), untaught=lambda: missing(misses))
    list(measurement.blocks())
    assert {k: v for k, v in measurement.findings().items() if "untaught" in k} == reported


@pytest.mark.parametrize(
    ("target", "share"), [("[0,-1,-1,-1,-1]", 1 / 3), ("[-1,-1,-1,-1,-1]", None)]
)
def test_the_target_share_counts_only_the_steps_that_the_target_asks_for(trs, target, share):
    trs(f"run environment=random_mdp environment.target={target} learner=uniform episodes=2000")
    (found,) = trs("aggregate --format csv").table.target_share
    assert found == pytest.approx(share or np.nan, abs=0.03, nan_ok=True)
