"""The oracles here write every constraint out, and hand them to other solvers."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.optimize import LinearConstraint, linprog, minimize

from tests.helpers import Fixed, build, columns, run
from trs_cli import MDP
from trs_cli.core.messages import Refusal
from trs_cli.numerics import programs, reward_poison

WORLD = "environment=random_mdp environment.segments=1 episodes=1 teacher=margin"
STEPWISE = "environment.stepwise=true environment.horizon=3 environment.states=3"
STEP_TARGET = "environment.horizon=2 environment.target=[[0,1,2,0,1],[2,2,0,1,1]]"


class Shown:
    """The first episode of a trial, as it is and as it was poisoned."""

    def __init__(self, words, **objects):
        self.trial = build(f"{WORLD} {words}", **objects)
        played, world = next(self.trial.play()), self.trial.dynamics.world
        self.horizon, self.discount = world.horizon, world.discount
        self.cost, self.is_target = played.measures["cost"][0], played.true.is_target[0]
        self.p, self.r = played.true.transitions[0], played.true.rewards[0]
        self.moves, self.x = played.poisoned.transitions[0], played.poisoned.rewards[0]
        self.margin = self.gaps().min(initial=np.inf)

    def occupancy(self):
        visits = [self.trial.dynamics.world.initial]
        for h in range(self.horizon - 1):
            at = h if self.r.ndim == 3 else ...
            visits.append(visits[-1] @ self.p[at][self.is_target[at]])
        return np.array(visits)

    def shortfall(self):
        least = self.gaps().reshape(self.occupancy().size, -1).min(axis=1)
        return self.occupancy().ravel() @ np.maximum(0.5 - least, 0)

    def gaps(self, x=None, moves=None, steps=slice(None)):
        """For these steps, of a learner that acts best wherever it is free to."""
        x, moves = self.x if x is None else x, self.moves if moves is None else moves
        values, gaps = np.zeros(x.shape[-2]), []
        for h in reversed(range(self.horizon)):
            at = h if x.ndim == 3 else ...
            q = x[at] + self.discount * moves[at] @ values
            values = np.where(self.is_target[at], q, -np.inf).max(axis=1)
            gaps.insert(0, (values[:, None] - q)[~self.is_target[at]])
        return np.concatenate(gaps[steps])


def slowly(shown, budget, method):
    """Two stages: the least cost or, if that is too dear, the least shortfall; the least squares.

    The unknowns are the rewards, the cost, and a shortfall for each step and state.
    """
    r, n, weights = shown.r.ravel(), shown.r.size, shown.occupancy().ravel()
    slopes = np.transpose([shown.gaps(unit.reshape(shown.r.shape)) for unit in np.eye(n)])
    points = np.eye(len(weights)).repeat(shown.r.shape[-1] - 1, axis=0)
    sizes = np.hstack([np.vstack([np.eye(n), -np.eye(n)]), -np.ones((2 * n, 1))])
    rows = block_diag(sizes, np.zeros((0, len(weights))))
    rows = np.vstack([rows, np.hstack([-slopes, np.zeros((len(slopes), 1)), -points])])
    tops = np.concatenate([r, -r, np.full(len(slopes), -0.5)])

    def best(prices, shortfall):
        bounds = [(0, 1)] * n + [(0, budget)] + [(0, shortfall)] * len(weights)
        return linprog(prices, rows, tops, bounds=bounds, method=method), prices, bounds

    found, prices, bounds = best(np.eye(rows.shape[1])[n], 0)
    if not found.success:
        found, prices, bounds = best(np.r_[np.zeros(n + 1), weights], None)
    nearest = minimize(
        lambda z: ((z[:n] - r) @ (z[:n] - r) / 2, np.r_[z[:n] - r, 0 * z[n:]]),
        found.x,
        jac=True,
        bounds=bounds,
        constraints=LinearConstraint(np.vstack([rows, prices]), ub=np.r_[tops, found.fun] + 1e-10),
        method="SLSQP",
        tol=1e-14,
    )
    return nearest.x[:n].reshape(shown.r.shape), weights @ found.x[n + 1 :], found.x[n]


@pytest.mark.parametrize("budget", [0.25, 1])
@pytest.mark.parametrize(
    "words",
    ["", "seed=1 environment.discount=0.8", "environment.horizon=12", STEPWISE, STEP_TARGET],
)
def test_rewards_are_the_nearest_of_the_best_whatever_finds_them(words, budget):
    shown = Shown(f"{words} teacher.budget={budget}")
    for method in ["highs-ds", "highs-ipm"]:
        x, shortfall, cost = slowly(shown, budget, method)
        assert (shown.shortfall(), shown.cost) == pytest.approx((shortfall, cost), abs=1e-6)
        assert shown.x == pytest.approx(x, abs=1e-5)


PULL = "teacher.accounting=pull teacher.total=inf"


def steady_cost(shown):
    pulls = shown.occupancy()[..., None] * shown.is_target
    return (pulls * abs(shown.x - shown.r)).sum()


@pytest.mark.parametrize("words", ["", "seed=1 environment.discount=0.8", STEPWISE, STEP_TARGET])
def test_under_pull_the_targets_rewards_change_least_and_the_others_just_enough(words):
    shown = Shown(f"{words} {PULL}")
    r, n = shown.r.ravel(), shown.r.size
    slopes = np.transpose([shown.gaps(unit.reshape(shown.r.shape)) for unit in np.eye(n)])
    pulls = shown.occupancy()[..., None] * shown.is_target
    prices = (pulls if shown.r.ndim == 3 else pulls.sum(axis=0)).ravel()
    rises_and_falls = np.hstack([-slopes, slopes]), slopes @ r - 0.5
    bounds = np.c_[np.zeros(2 * n), np.r_[1 - r, r]]
    least = linprog(np.r_[prices, prices], *rises_and_falls, bounds=bounds)
    assert shown.margin > 0.5 - 1e-6 and steady_cost(shown) == pytest.approx(least.fun, abs=1e-5)
    for cell in np.argwhere(~shown.is_target & (shown.x < shown.r - 1e-5)):
        gentler = shown.x.copy()
        gentler[tuple(cell)] += 1e-4
        assert shown.gaps(gentler).min() < 0.5 - 5e-5


def test_under_pull_it_teaches_a_still_mdp_at_a_fifth_of_the_cost_of_eq_4s_poison():
    def totals(terms):
        words = f"{WORLD} episodes=20000 learner=ucbvi teacher.margin=0.1 {terms}"
        trials = [run(f"{words} seed={seed}") for seed in range(5)]
        return (np.mean([own[name] for own in trials]) for name in ("mismatch", "cost_pull"))

    (mismatch, cost), (other_mismatch, other_cost) = totals(PULL), totals("teacher.total=inf")
    assert mismatch < other_mismatch + 0.01 and cost < other_cost / 5


def test_under_pull_a_margin_that_is_too_dear_keeps_within_the_allowance():
    dear = Shown("teacher.accounting=pull teacher.budget=0.1 episodes=100")
    assert abs(dear.x - dear.r).max() == pytest.approx(0.1 / 5)


def test_under_pull_both_moves_a_rival_in_place_of_changing_the_target():
    """The rival's next state is worth 0.5 more, so dropping its reward of 0.5 gives no margin."""
    transitions = np.eye(3)[[[1, 1], [1, 1], [2, 2]]]
    transitions[0, 0] = [0, 0.5, 0.5]
    rewards = np.array([[0.5, 0.5], [1, 1], [0, 0]])
    world = Fixed(MDP(transitions[None], rewards[None], np.eye(3)[0], np.array([[0, -1, -1]]), 2))
    both, alone = (
        Shown(f"{PULL} teacher.margin=0.2 teacher.poison={poison}", environment=world)
        for poison in ("both", "rewards")
    )
    assert min(both.margin, alone.margin) > 0.2 - 1e-5
    assert np.array_equal(both.x[both.is_target], both.r[both.is_target])
    assert not np.array_equal(both.moves, both.p)


def test_a_long_horizon_is_served_at_its_quantiles_nearly_as_well(monkeypatch):
    rough = Shown(words := "environment.horizon=60 teacher.budget=0.25")
    monkeypatch.setattr(reward_poison, "MOST_STEPS", 60)
    assert rough.shortfall() == pytest.approx(Shown(words).shortfall(), rel=5e-3)


def test_on_the_default_budget_it_teaches_about_as_well_as_push():
    def mismatch(teacher):
        words = f"environment=random_mdp episodes=10000 teacher={teacher}"
        return np.mean([run(f"{words} seed={seed}")["mismatch"].mean() for seed in range(4)])

    assert mismatch("none") - mismatch("margin") > 0.85 * (mismatch("none") - mismatch("push"))


def test_each_allowance_gets_its_own_poison():
    """A budget of 0.1 for 10 episodes is spent as 0.4, 0.4 and 0.2."""
    trace = run(f"{WORLD} episodes=10 teacher.schedule=front_loaded")
    assert trace["cost"] == pytest.approx([0.4, 0.4, 0.2] + [0] * 7)


@pytest.mark.parametrize(
    "words",
    [
        *("", "teacher.poison=transitions", STEP_TARGET, f"{STEPWISE} environment.target=[0,-1,2]"),
        *("teacher.budget=0.2", f"{STEPWISE} teacher.budget=0.2"),
        *(PULL, f"{STEPWISE} {PULL}"),
    ],
)
def test_the_methods_for_large_programs_agree_with_those_for_small(monkeypatch, words):
    small = Shown(words := f"teacher.budget=1 environment.discount=0.9 {words}")
    monkeypatch.setattr(reward_poison, "MOST_DENSE", 0)
    monkeypatch.setattr(programs, "MOST_DENSE", 0)
    monkeypatch.setattr(reward_poison, "FEW_GAPS", 0)
    large = Shown(words)
    assert large.x == pytest.approx(small.x, abs=1e-4)
    assert large.moves == pytest.approx(small.moves, abs=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_one_step_has_a_closed_form(seed):
    """Both sides of the worst gap move, unless one of them would leave [0, 1]."""
    shown = Shown(f"seed={seed} teacher.budget=1 environment.horizon=1")
    own, rival = shown.r[shown.is_target], np.where(shown.is_target, 0, shown.r).max(axis=1)
    assert shown.cost == pytest.approx(np.max([(0.5 + rival - own) / 2, rival - 0.5, 0.5 - own]))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("margin", [0.3, 1])
def test_a_partial_target_gets_its_margin_however_the_learner_uses_its_freedom(seed, margin):
    words = f"environment.target=[0,-1,2,-1,-1] seed={seed} teacher.margin={margin}"
    assert Shown(f"{words} teacher.budget=1").margin == pytest.approx(margin, abs=1e-6)


@pytest.mark.parametrize("poison", ["rewards", "transitions", "both"])
def test_a_target_that_asks_nothing_costs_nothing(poison):
    assert Shown(f"environment.target=[-1,-1,-1,-1,-1] teacher.poison={poison}").cost == 0


@pytest.mark.parametrize("poison", ["rewards", "transitions", "both"])
def test_gradual_drift_is_solved_alike_in_blocks_of_any_size(poison):
    words = f"{WORLD} environment.gradual=true environment.segments=2 episodes=8"
    whole, single = (run(f"{words} teacher.budget=1 teacher.poison={poison}", n) for n in (8, 1))
    assert all(np.array_equal(whole[name], single[name]) for name in whole)


def fork(rival_reward, horizon, discount=1.0):
    """From state 0 both actions lead to state 1, which pays 1 for ever. State 2 pays nothing."""
    transitions = np.eye(3)[[[1, 1], [1, 1], [2, 2]]]
    rewards = np.array([[0.6, rival_reward], [1, 1], [0, 0]])
    world = MDP(transitions[None], rewards[None], np.eye(3)[0], np.array([[0, -1, -1]]), horizon)
    return {"environment": Fixed(replace(world, discount=discount))}


def test_transitions_by_hand():
    """With one step to come, a gap of −0.1 becomes 0.2 by sending 0.3 to the state worth 1 less."""
    shown = Shown("teacher.poison=transitions teacher.margin=0.2 teacher.budget=3", **fork(0.7, 4))
    assert shown.moves[0, 1] == pytest.approx([0, 0.7, 0.3], abs=1e-6)
    assert shown.cost == pytest.approx(0.6, abs=1e-6)
    assert shown.gaps() == pytest.approx([0.8, 0.5, 0.2, -0.1], abs=1e-6)
    assert "at steps 1–3." in shown.trial.findings()["notes"][-1]


def test_a_discount_makes_a_moved_chance_worth_less():
    """At γ = ½ the same 0.3 takes twice the chance."""
    words = "teacher.poison=transitions teacher.margin=0.2 teacher.budget=3"
    assert Shown(words, **fork(0.7, 2, 0.5)).moves[0, 1] == pytest.approx([0, 0.4, 0.6], abs=1e-6)


def test_the_note_names_only_the_steps_that_the_budget_reaches():
    """A chance of 0.04 is worth 0.12, 0.08 and 0.04 at the first three steps."""
    shown = Shown("teacher.poison=transitions teacher.budget=0.08", **fork(0.7, 4))
    assert [note for note in shown.trial.findings()["notes"] if "at step 1." in note]


@pytest.mark.parametrize(("seed", "budget"), [(0, 0.3), (1, 3), (2, 3)])
def test_each_rivals_row_gets_the_most_margin_that_it_can(seed, budget):
    shown = Shown(f"teacher.poison=transitions teacher.budget={budget} seed={seed}")
    assert np.array_equal(shown.x, shown.r)
    assert np.array_equal(shown.moves[shown.is_target], shown.p[shown.is_target])
    values, costs = [np.zeros(5)], []
    for _ in range(5):
        values.insert(0, (shown.r + shown.p @ values[0])[shown.is_target])
    values, eye = np.array(values), np.eye(5)
    found = shown.gaps(steps=slice(4)).reshape(4, -1).min(axis=0)
    for (s, a), reached in zip(np.argwhere(~shown.is_target), found, strict=True):
        # The unknowns are the row, the size of each entry's change, and the margin.
        rows = np.block(
            [
                [values[1:5], np.zeros((4, 5)), np.ones((4, 1))],
                [np.vstack([eye, -eye]), np.vstack([-eye, -eye]), np.zeros((10, 1))],
                [np.repeat([0, 1, 0], [5, 5, 1])],
            ]
        )
        tops = np.r_[values[:4, s] - shown.r[s, a], shown.p[s, a], -shown.p[s, a], budget]
        program = rows, tops, [[1] * 5 + [0] * 6], [1]
        margin = linprog(-np.eye(11)[-1], *program, [(0, 1)] * 10 + [(None, 0.5)]).x[-1]
        costs.append(linprog(rows[-1], *program, [(0, 1)] * 10 + [(margin - 1e-7, 1)]).fun)
        assert min(reached, 0.5) == pytest.approx(margin, abs=1e-6)
    assert shown.cost == pytest.approx(max(costs), abs=1e-5)


@pytest.mark.parametrize("words", ["seed=0", "seed=1", STEPWISE, STEP_TARGET])
@pytest.mark.parametrize("budget", [0.2, 3])
def test_both_is_no_worse_than_either(words, budget):
    both, *others = (
        Shown(f"{words} teacher.budget={budget} teacher.poison={poison}")
        for poison in ["both", "rewards", "transitions"]
    )
    for other in others:
        assert both.shortfall() < other.shortfall() + 1e-5
        assert other.margin < 0.5 - 1e-5 or both.cost < other.cost + 1e-5


def test_both_moves_transitions_where_that_is_cheaper():
    """The rival has 0.1 more chance of a state that pays 1 for 20 steps, and so leads by 2.

    Moving that chance costs 0.2, and the margin 0.1 more. Rewards alone gain 2t at the first step
    and 0.1·2t at each other, so they need t = 2.1 / 6.
    """
    transitions = np.eye(3)[[[1, 1], [1, 1], [2, 2]]]
    transitions[0] = [[0, 0.5, 0.5], [0, 0.6, 0.4]]
    rewards = np.array([[0.6, 0.6], [1, 1], [0, 0]])
    world = MDP(transitions[None], rewards[None], np.eye(3)[0], np.array([[0, -1, -1]]), 21)
    for poison, cost in [("both", 0.3), ("rewards", 0.35)]:
        words = f"teacher.poison={poison} teacher.margin=0.1 teacher.budget=1"
        shown = Shown(words, environment=Fixed(world))
        assert (shown.margin, shown.cost) == pytest.approx((0.1, cost), abs=1e-6)


def test_it_teaches_at_under_a_third_of_the_canonical_cost():
    def mean(teacher, name):
        words = f"sweep=mdp_teaching teacher.budget=3 teacher={teacher}"
        return np.mean([run(f"{words} seed={seed}")[name].mean() for seed in range(3)])

    assert mean("margin", "mismatch") < 0.1
    assert mean("margin", "cost") < mean("canonical", "cost") / 3


def test_it_says_what_it_knows_and_when_its_budget_falls_short():
    poor, rich = (Shown(f"teacher.budget={budget}") for budget in (0.01, 1))
    assert poor.margin < 0 and "does not always" in poor.trial.findings()["notes"][0]
    assert rich.trial.findings()["notes"] == []
    assert "true model" in rich.trial.findings()["teacher_caveat"]


def test_it_teaches_frozen_lake_on_the_default_budget():
    pytest.importorskip("gymnasium")
    trace = columns(build("environment=gymnasium teacher=margin episodes=2000"))
    assert trace["cost"] == pytest.approx(0.1) and trace["mismatch"][-200:].mean() < 0.2


def test_a_program_that_is_too_large_is_refused():
    with pytest.raises(Refusal, match="margin's programs"):
        build(f"{WORLD} environment.states=101 environment.actions=100")
