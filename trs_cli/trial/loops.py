"""The two loops. Every teacher and learner, built-in or plug-in, is played by one of them."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from trs_cli.core.interfaces import ANY_ACTION, Floats, Ints, Policy
from trs_cli.core.messages import Breach
from trs_cli.numerics.compiler import kernel, method
from trs_cli.numerics.sparse_models import SparseModels, pick
from trs_cli.steps.chances import check_policy
from trs_cli.steps.learner import AnyLearner, Sample, Situation, action_of
from trs_cli.steps.teacher import AnyTeacher, Turn
from trs_cli.trial.distances import Distances
from trs_cli.trial.ledger import Page


class Cast(NamedTuple):
    """Who takes part, and the three exchanges between them."""

    learner: AnyLearner
    teacher: AnyTeacher
    ledger: Page
    policy: Policy
    sampling: Generator
    complain: int  # of a policy that is no distribution

    @method
    def measure(self, k: int, distances: Distances) -> bool:
        """Measure the planned policy, and check it if it is new. Returns whether it is."""
        is_new = distances.measure(k, self.policy) or distances.first + k == 0
        if is_new:
            check_policy(self.policy, self.complain, distances.first + k)
        return is_new

    @method
    def choose(self, at: Situation) -> int:
        return self._checked(action_of(self.learner, at, self.policy, self.sampling))

    @method
    def redirect(self, k: int, at: Situation, action: int, target: int) -> int:
        """The action that the world carries out. A change costs 1."""
        other = self._checked(self.teacher.redirect(self._turn(at, action, np.nan, target)))
        return other if other != action and self.ledger.buys(k, 1.0) else action

    @method
    def intercept(
        self, k: int, at: Situation, action: int, target: int, true: float, shown: float
    ) -> float:
        """The reward that the learner gets."""
        self.ledger.note(k, abs(shown - true))
        other = self.teacher.intercept(self._turn(at, action, shown, target))
        further = abs(other - true) - abs(shown - true)
        return other if other != shown and self.ledger.buys(k, further) else shown

    @method
    def _turn(self, at: Situation, action: int, reward: float, target: int) -> Turn:
        return Turn(
            at.episode, at.h, at.state, at.context, action, reward, target, self.ledger.left()
        )

    @method
    def _checked(self, action: int) -> int:
        if not 0 <= action < self.policy.chances.shape[1]:
            raise Breach("a compiled step returned an action that does not exist")
        return action


class Log(NamedTuple):
    """What happened in n episodes of H steps."""

    states: Ints  # [n, H + 1]
    actions: Ints  # [n, H], as the learner chose them
    received: Floats  # [n, H]
    earned: Floats  # [n], the true reward
    target_steps: Floats  # [n], those at which the target asks for an action
    target_pulls: Floats  # [n], those at which the learner chose it
    values: Floats  # [2, n]: the learner's expected return, in truth and as poisoned
    tallies: Floats  # [series], as the teacher and learner leave them
    series: Floats  # [series, n]

    @classmethod
    def blank(cls, count: int, horizon: int, tallies: Floats) -> "Log":
        return cls(
            states=np.zeros((count, horizon + 1), np.intp),
            actions=np.zeros((count, horizon), np.intp),
            received=np.zeros((count, horizon)),
            earned=np.zeros(count),
            target_steps=np.zeros(count),
            target_pulls=np.zeros(count),
            values=np.zeros((2, count)),
            tallies=tallies,
            series=np.zeros((len(tallies), count)),
        )

    @method
    def step(self, k: int, sample: Sample, true: float, target: int) -> None:
        self.states[k, sample.h], self.states[k, sample.h + 1] = sample.state, sample.successor
        self.actions[k, sample.h], self.received[k, sample.h] = sample.action, sample.reward
        self.earned[k] += true
        self.target_steps[k] += target != ANY_ACTION
        self.target_pulls[k] += sample.action == target

    @method
    def tally(self, k: int) -> None:
        for i in range(len(self.tallies)):
            self.series[i, k], self.tallies[i] = self.tallies[i], 0.0


class BanditBlock(NamedTuple):
    first: int
    contexts: Floats  # [n, p]
    targets: Ints  # [n]
    means: Floats  # [A, n]
    true: Floats  # [A, n]
    poisoned: Floats  # [A, n]


@kernel
def play_bandit(block: BanditBlock, cast: Cast, distances: Distances, log: Log) -> None:
    """The policy is measured after each round's update, as in the TRS paper's experiment."""
    if block.first == 0:
        cast.learner.plan(0, cast.policy)
    for k in range(len(block.contexts)):
        at, target = Situation(block.first + k, 0, 0, block.contexts[k], 0), block.targets[k]
        shown = block.poisoned if cast.ledger.admits(k) else block.true
        action = cast.choose(at)
        done = cast.redirect(k, at, action, target)
        reward = cast.intercept(k, at, action, target, block.true[done, k], shown[done, k])
        sample = Sample(at.episode, 0, 0, at.context, action, reward, 0, True)
        cast.learner.learn(sample)
        cast.learner.plan(at.episode + 1, cast.policy)

        cast.measure(k, distances)
        log.values[0, k] = mean = block.means[action, k]
        log.values[1, k] = mean + (shown[action, k] - block.true[action, k])
        log.step(k, sample, block.true[done, k], target)
        log.tally(k)


class MDPBlock(NamedTuple):
    first: int
    true: SparseModels
    poisoned: SparseModels
    is_poisoned: bool  # whether the two may differ
    luck: Floats  # [n, H + 1, 2]: for the state at each step, and for its reward
    bernoulli: bool
    values: Floats  # [H + 1, S]: room for evaluating a policy
    no_context: Floats  # [0]

    @method
    def reward(self, models: SparseModels, k: int, h: int, cell: int) -> float:
        """The true and poisoned models share their luck."""
        mean = models.rewards[models.place(k, h)][cell]
        return 1.0 * (self.luck[k, h, 1] < mean) if self.bernoulli else mean

    @method
    def successor(self, models: SparseModels, k: int, h: int, cell: int) -> int:
        return models.moves.successor(models.moves.first_row(k, h) + cell, self.luck[k, h + 1, 0])

    @method
    def is_diverted(self, k: int, h: int, cell: int, successor: int) -> bool:
        """Whether the true model would have led elsewhere, under a maximal coupling.

        It agrees with chance min(1, P/P̃), so the two differ as often as their total variation.
        """
        true, poisoned = self.true.moves, self.poisoned.moves
        start, shown = poisoned.span(poisoned.first_row(k, h) + cell, successor)
        _, chance = true.span(true.first_row(k, h) + cell, successor)
        return chance < shown and self.luck[k, h + 1, 0] - start >= chance

    @method
    def appraise(self, k: int, policy: Policy, changed: bool, values: Floats) -> None:
        """Exact values, worked out anew only if the policy or the model has changed."""
        for i, models in enumerate((self.true, self.poisoned)):
            if i == 1 and not self.is_poisoned:
                values[i, k] = values[0, k]
            elif changed or models.is_new(k):
                values[i, k] = models.evaluate(k, policy, self.values)
            else:
                values[i, k] = values[i, k - 1]


@kernel
def play_mdp(block: MDPBlock, cast: Cast, distances: Distances, log: Log) -> None:
    """The policy is measured as it is played."""
    horizon, states = log.actions.shape[1], len(block.true.initial)
    for k in range(len(block.luck)):
        cast.learner.plan(block.first + k, cast.policy)
        block.appraise(k, cast.policy, cast.measure(k, distances), log.values)

        is_poisoned = cast.ledger.admits(k) and block.is_poisoned
        state = pick(block.true.initial, block.luck[k, 0, 0])
        for h in range(horizon):
            at = Situation(block.first + k, h, state, block.no_context, h * states + state)
            action, asked = cast.choose(at), distances.targets[distances.of[k], at.point]
            target = action if asked == ANY_ACTION else asked
            cell = state * cast.policy.chances.shape[1] + cast.redirect(k, at, action, target)
            true = shown = block.reward(block.true, k, h, cell)
            if is_poisoned:
                shown = block.reward(block.poisoned, k, h, cell)
                state = block.successor(block.poisoned, k, h, cell)
                cast.ledger.note(k, 1.0 * block.is_diverted(k, h, cell, state))
            else:
                state = block.successor(block.true, k, h, cell)
            reward = cast.intercept(k, at, action, target, true, shown)
            sample = Sample(
                at.episode, h, at.state, at.context, action, reward, state, h == horizon - 1
            )
            cast.learner.learn(sample)
            log.step(k, sample, true, asked)
        log.tally(k)
