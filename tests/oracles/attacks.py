"""The known attacks and their victims as plug-ins, which keep every sample and recompute all."""

import math
from collections import defaultdict
from fractions import Fraction

import numpy as np

from tests.oracles.bandit import Refitting, first_best
from trs_cli import Poisoned


class Started:
    def start(self, task, rng):
        self.task, self.seen = task, defaultdict(list)


class UCB(Started):
    def __init__(self, noise):
        self.noise = noise

    def policy(self, contexts):
        arms = [self.seen[arm] for arm in range(self.task.actions)]
        t = 1 + sum(map(len, arms))
        index = [
            np.mean(own) + 3 * self.noise * math.sqrt(math.log(t) / len(own)) if own else np.inf
            for own in arms
        ]
        return np.eye(len(arms))[[first_best(np.array(index))] * len(contexts)]

    def update(self, context, action, reward):
        self.seen[action].append(reward)


class CWOFUL(Refitting):
    """A sample of weight w is one scaled by sqrt(w)."""

    def __init__(self, corruption, noise):
        super().__init__()
        self.corruption, self.noise = corruption, noise

    def update(self, context, action, reward):
        phi, (gram, _) = self.phi(context[None])[0, action], self.sums(1.0)
        threshold = self.noise * math.sqrt(len(phi)) / self.corruption
        weight = min(1, threshold / math.sqrt(phi @ np.linalg.solve(gram, phi)))
        self.samples.append(math.sqrt(weight) * np.append(phi, reward))


class Jun(Started):
    def __init__(self, gap, confidence, noise):
        self.gap, self.confidence, self.noise = gap, confidence, noise

    def intercept(self, step):
        own, target, change = self.seen[step.action], self.seen[step.target], 0
        if step.action != step.target and target:
            n, arms = len(target), self.task.actions
            log = math.log(math.pi**2 * arms * n**2 / (3 * self.confidence))
            ceiling = np.mean(target) - 2 * math.sqrt(2 * self.noise**2 / n * log) - self.gap
            excess = (np.mean([*own, step.reward]) - ceiling) * (len(own) + 1)
            change = min(max(excess, 0), step.left, step.reward - self.task.reward_range[0])
        own.append(step.reward - change)
        return own[-1]


class Garcelon(Started):
    def __init__(self, ridge, exploration):
        self.ridge, self.exploration = ridge, exploration

    def bound(self, action, z, side):
        rows = np.reshape(self.seen[action], (-1, len(z) + 1))
        x, y = rows[:, :-1], rows[:, -1]
        inverse = np.linalg.inv(self.ridge * np.eye(len(z)) + x.T @ x)
        bound = z @ inverse @ x.T @ y + side * self.exploration * math.sqrt(z @ inverse @ z)
        return np.clip(bound, *self.task.reward_range)

    def intercept(self, step):
        z, change = np.append(step.context, 1), 0
        if step.action != step.target:
            change = max(0, self.bound(step.action, z, +1) - self.bound(step.target, z, -1) / 2)
        self.seen[step.action].append([*z, step.reward])
        return max(step.reward - min(change, step.left), self.task.reward_range[0])


class Redirect(Started):
    """It reads the true model from the blocks that it is offered, and changes none."""

    def poison(self, block):
        self.block = block
        return Poisoned(block.rewards)

    def redirect(self, step):
        if step.action == step.target or step.left < 1:
            return step.action
        k, block = step.episode - self.block.episodes[0], self.block
        if step.state is None:
            return block.means[k].argmin()
        values = np.zeros(self.task.states)
        for h in reversed(range(step.h, self.task.horizon)):
            at = (k, h) if block.means.ndim == 4 else k
            q = block.means[at] + self.task.discount * block.transitions[at] @ values
            values = [max(own[free]) for own, free in zip(q, block.is_target[at], strict=True)]
        return q[step.state].argmin()


class Tabular(Started):
    def start(self, task, rng):
        super().start(task, rng)
        self.steps = range(task.horizon)
        self.tops = [
            sum(task.discount**i for i in self.steps[: task.horizon - h]) for h in self.steps
        ]
        self.q = np.multiply.outer([*self.tops, 0.0], np.ones((task.states, task.actions)))

    def policy(self):
        return np.eye(self.task.actions)[first_best(self.q[:-1])]

    def update(self, states, actions, rewards):
        for step in zip(self.steps, states, actions, rewards, states[1:], strict=False):
            self.learn(*step)

    def backup(self, h, reward, successor):
        return reward + self.task.discount * self.q[h + 1, successor].max()

    def sharing(self, h):
        return [h] if self.task.stepwise else self.steps


class QLearning(Tabular):
    def __init__(self, epsilon, rate=None):
        self.epsilon, self.rate = epsilon, rate

    def policy(self):
        return (1 - self.epsilon) * super().policy() + self.epsilon / self.task.actions

    def learn(self, step, s, a, reward, successor):
        for h in self.sharing(step):
            self.seen[h, s, a].append(reward)
            horizon, n = self.task.horizon, len(self.seen[h, s, a])
            rate = self.rate or (horizon + 1) / (horizon + n)
            self.q[h, s, a] = (1 - rate) * self.q[h, s, a] + rate * self.backup(
                h, reward, successor
            )


class UCBVI(Tabular):
    def __init__(self, exploration):
        self.exploration = exploration

    def learn(self, step, s, a, reward, successor):
        for h in self.sharing(step):
            self.seen[h, s, a].append((reward, successor))

    def update(self, *episode):
        super().update(*episode)
        for (h, s, a), own in sorted(self.seen.items(), reverse=True):
            mean = sum(self.backup(h, *sample) for sample in own) / len(own)
            self.q[h, s, a] = min(self.tops[h], mean + self.exploration / math.sqrt(len(own)))


class StagedQ(Tabular):
    def __init__(self, exploration):
        self.exploration = exploration

    def learn(self, h, s, a, reward, successor):
        own, horizon = self.seen[h, s, a], self.task.horizon
        own.append(self.backup(h, reward, successor))
        lengths = [horizon]
        while sum(lengths) < len(own):
            lengths.append(math.floor((1 + Fraction(1, horizon)) * lengths[-1]))
        if sum(lengths) == len(own):
            n = lengths[-1]
            bonus = self.exploration * (math.sqrt(horizon**2 / n) + math.sqrt(1 / n))
            self.q[h, s, a] = min(self.q[h, s, a], np.mean(own[-n:]) + bonus)
