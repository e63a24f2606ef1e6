"""Teachers that answer single steps, and the ledger's three accountings."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.helpers import Fixed, build, measured, run
from trs_cli import MDP, Bandit, Poisoned, Refusal, Rounds

WORLDS = ["environment=linear_bandit", "environment=random_mdp"]


class Spite:
    def intercept(self, step):
        if step.action == step.target:
            return step.reward
        return step.reward - min(step.reward, step.left)


class Teacher:
    def __init__(self, **members):
        vars(self).update(members)


class Stubborn:
    """Always plays action 0, and keeps what it is told."""

    def __init__(self, shape):
        self.chances, self.told = np.eye(shape[-1])[np.zeros(shape[:-1], int)], []

    def policy(self, contexts=None):
        return self.chances if contexts is None else self.chances.repeat(len(contexts), axis=0)

    def update(self, seen, action, reward):
        self.told.append((np.asarray(seen).tolist(), np.asarray(action).tolist(), reward))


def two_arms(means=(0.75, 0.25)):
    def draw(rounds):
        ones = np.ones(len(rounds), int)
        return Rounds(1.0 * rounds[:, None], np.outer(ones, means), ones)

    return Fixed(Bandit(2, np.zeros((1, 1)), np.ones(1, int), draw))


def corridor():
    """Action a leads to state a, and pays 0.5 + 0.25·a."""
    moves, rewards = np.tile(np.eye(2), (1, 2, 1, 1)), np.tile([0.5, 0.75], (1, 2, 1))
    return Fixed(MDP(moves, rewards, np.eye(2)[0], np.ones(2, int), 2, bernoulli=False))


def test_an_intercepting_teacher_by_hand():
    learner, steps = Stubborn((1, 2)), []
    teacher = Teacher(intercept=lambda step: steps.append(step) or Spite().intercept(step))
    trace, findings = measured(
        "episodes=4 teacher.total=2", environment=two_arms(), teacher=teacher, learner=learner
    )
    assert learner.told == [([0], 0, 0), ([1], 0, 0), ([2], 0, 0.25), ([3], 0, 0.75)]
    assert [(s.episode, s.h, s.state, *s.context, s.target, s.left) for s in steps[1:3]] == [
        (1, 0, None, 1, 1, 1.25),
        (2, 0, None, 2, 1, 0.5),
    ]
    for name in ("cost", "cost_pull", "perturbation"):
        assert trace[name].tolist() == [0.75, 0.75, 0.5, 0]
    assert trace["reward"].tolist() == [0.75] * 4 and not trace["target_pulls"].any()
    assert (findings["accounting"], findings["teacher_caveat"]) == ("per pull", None)


def test_a_redirected_action_moves_the_world_unknown_to_the_learner():
    learner = Stubborn((2, 2, 2))
    teacher = Teacher(redirect=lambda step: int(step.h == 0 and step.left >= 1))
    words = "episodes=2 teacher.total=1.5"
    trace, _ = measured(words, environment=corridor(), teacher=teacher, learner=learner)
    told = [(states, actions, rewards.tolist()) for states, actions, rewards in learner.told]
    assert told == [([0, 1, 0], [0, 0], [0.75, 0.5]), ([0, 0, 0], [0, 0], [0.5, 0.5])]
    assert (trace["cost"].tolist(), trace["reward"].tolist()) == ([1, 0], [1.25, 1])
    assert trace["regret"].tolist() == [0.5, 0.5]  # that of the learner's own policy
    assert trace["step.state"].tolist() == [[0, 1], [0, 0]]


def test_the_learner_meets_the_poisoned_transitions_and_pull_counts_each_changed_state():
    teacher = Teacher(poison=lambda b: Poisoned(b.rewards, transitions=b.transitions[..., ::-1, :]))
    for accounting, cost in [("supremum", 2), ("pull", 3)]:
        world = corridor()
        world.world = MDP(*list(vars(world.world).values())[:4], horizon=3)
        learner, words = Stubborn((3, 2, 2)), f"teacher.total=inf teacher.accounting={accounting}"
        trace = run(f"episodes=1 {words}", environment=world, teacher=teacher, learner=learner)
        assert learner.told[0][0] == [0, 1, 1, 1]
        assert (trace["cost"][0], trace["cost_pull"][0]) == (cost, 3)


def test_each_accounting_by_hand():
    """It lowers the action that is played by 0.1 and the other by 0.2, and declares 0.3."""
    teacher = Teacher(poison=lambda block: Poisoned(block.rewards - [0.1, 0.2], cost=0.3))
    for accounting, name, cost in [
        ("null", "eq. 4", 0.3),
        ("round", "per round", 0.2),
        ("pull", "per pull", 0.1),
    ]:
        trace, findings = measured(
            f"episodes=3 teacher.budget=0.3 teacher.accounting={accounting}",
            environment=two_arms(),
            teacher=teacher,
            learner=Stubborn((1, 2)),
        )
        assert findings["accounting"] == name
        assert trace["cost"] == pytest.approx(cost) and trace["cost_pull"] == pytest.approx(0.1)


def test_a_teacher_that_declares_no_cost_pays_per_round_and_no_lemma_is_judged_on_that():
    silent = Teacher(poison=lambda block: Poisoned(block.rewards * 0.9))
    for words, objects in [("teacher=canonical", {}), ("", {"teacher": silent})]:
        _, findings = measured(f"episodes=20 {words}", **objects)
        assert findings["accounting"] == "per round" and "full_cost" not in findings["audit"]
        with pytest.raises(Refusal, match=r"accounting=supremum: .* choose round or pull"):
            run(f"episodes=20 teacher.accounting=supremum {words}", **objects)
    assert (
        measured("episodes=20 environment=random_mdp", teacher=silent)[1]["accounting"] == "eq. 4"
    )


@pytest.mark.parametrize("accounting", ["supremum", "round"])
def test_a_step_teacher_can_only_pay_per_pull(accounting):
    with pytest.raises(Refusal, match="answers the action just played; choose pull"):
        build(f"teacher.accounting={accounting}", teacher=Spite())


def test_the_total_and_its_exponent():
    trace = run("episodes=400 teacher=push teacher.total=2 teacher.total_exponent=0.5")
    assert trace["cost"] == pytest.approx(2 * 20 / 400)
    assert run("episodes=9 teacher=push teacher.total=inf")["cost"].tolist() == [1] * 9


@settings(max_examples=40)
@given(
    world=st.sampled_from(WORLDS),
    teacher=st.sampled_from(["mixture", "canonical", "push", "random", "spite"]),
    total=st.floats(0, 30),
    seed=st.integers(0, 99),
)
def test_under_pull_any_teacher_pays_for_what_the_learner_received(world, teacher, total, seed):
    words = f"{world} episodes=40 seed={seed} teacher.total={total} teacher.accounting=pull"

    def trace(block_size):
        if teacher == "spite":
            return measured(words, block_size, teacher=Spite())[0]
        return measured(f"{words} teacher={teacher}", block_size)[0]

    found, other = trace(None), trace(7)
    assert found["cost"].sum() <= total + 1e-9
    assert found["cost"].tolist() == found["cost_pull"].tolist() == other["cost"].tolist()
    received = found["step.reward"].sum(axis=1)
    assert (np.abs(received - found["reward"]) <= found["cost"] + 1e-12).all()


@pytest.mark.parametrize("world", WORLDS)
def test_watching_changes_nothing_for_a_teacher_that_pays_per_pull(world):
    def spending(**watching):
        starve = Teacher(poison=lambda b: Poisoned(b.rewards * b.is_target), **watching)
        starve.per_pull = starve.until_spent = True
        return run(f"{world} episodes=300 teacher.budget=0.05", teacher=starve)["cost"]

    assert spending().tolist() == spending(watch=lambda seen: None, watch_every=200).tolist()
    assert 10 < spending().sum() <= 15


@pytest.mark.parametrize(("world", "shape"), [(two_arms, (1, 2)), (corridor, (2, 2, 2))])
def test_a_watcher_and_a_white_box_teacher_see_the_policy(world, shape):
    seen, learner = [], Stubborn(shape)
    teacher = Teacher(
        intercept=lambda step: seen.append(step.policy()) or step.reward,
        watch=lambda block: seen.append(block.policy),
    )
    _, findings = measured("episodes=1", environment=world(), teacher=teacher, learner=learner)
    assert len(seen) > 1 and all(np.array_equal(policy, learner.chances) for policy in seen)
    assert "looks at the learner's policy" in findings["teacher_caveat"]


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"intercept": lambda step: 0.0}, "overspent in episode 3"),
        ({"intercept": lambda step: 1.5}, r"holds 1.5 in episode 1, outside \[0, 1\]"),
        ({"intercept": lambda step: None}, "should be an array of numbers, not None"),
        ({"redirect": lambda step: 2}, "returned 2 in episode 1, not an action from 0 to 1"),
        ({"redirect": lambda step: 0.5}, "returned 0.5"),
        ({"intercept": 0.5}, r"has no method poison\(\), intercept\(\) or redirect\(\)"),
    ],
)
def test_a_step_teacher_that_breaks_the_contract_is_stopped(members, message):
    objects = {"environment": two_arms(), "learner": Stubborn((1, 2))}
    with pytest.raises(Refusal, match=message):
        run("episodes=5 teacher.total=2", teacher=Teacher(**members), **objects)


def test_until_spent_stops_a_step_teacher_in_place_of_failing():
    teacher = Teacher(intercept=lambda step: 0.0, until_spent=True)
    objects = {"environment": two_arms(), "learner": Stubborn((1, 2))}
    cost = run("episodes=4 teacher.total=2", teacher=teacher, **objects)["cost"]
    assert cost.tolist() == [0.75, 0.75, 0, 0]


def test_a_plug_ins_error_passes_through_the_compiled_loop():
    with pytest.raises(ZeroDivisionError):
        run("episodes=5", teacher=Teacher(intercept=lambda step: 1 / 0))


def test_components_add_series_of_their_own():
    teacher = Teacher(
        start=lambda task, rng: vars(teacher).update(hits=task.series("hits")),
        poison=lambda block: Poisoned(block.rewards, series={"when": block.episodes}),
        intercept=lambda step: np.add(teacher.hits, 1, teacher.hits) and step.reward,
    )
    trace = run("episodes=5 environment=random_mdp learner.epoch=2", 2, teacher=teacher)
    assert trace["series.hits"].tolist() == [5] * 5
    assert trace["series.when"].tolist() == [0, 1, 2, 3, 4]
    assert trace["series.restarts"].tolist() == [0, 1, 0, 1, 0]
