"""Planning and the MDP learners, in loops over lists of samples."""

from itertools import product

import numpy as np

from tests.oracles.bandit import first_best


def value(transitions, rewards, initial, policy, discount=1.0):
    """Of probabilities [H, S, A], by pushing the state distribution forward."""
    total, here = 0.0, initial
    for h, chances in enumerate(policy):
        pairs = here[:, None] * chances
        total += discount**h * (pairs * rewards).sum()
        here = np.einsum("sa,sat->t", pairs, transitions)
    return total


def best_value(transitions, rewards, initial, horizon, discount=1.0):
    """By trying every deterministic policy."""
    states, actions = rewards.shape
    policies = (
        np.reshape(p, (horizon, states)) for p in product(range(actions), repeat=horizon * states)
    )
    return max(value(transitions, rewards, initial, np.eye(actions)[p], discount) for p in policies)


def optimistic_q(episodes, task, estimate):
    """Backward through the steps; `estimate` turns a step's cells and targets into Q by cell."""
    q = np.zeros((task.horizon + 1, task.states, task.actions))
    for h in reversed(range(task.horizon)):
        top = sum(task.discount**i for i in range(task.horizon - h))
        steps = [episode[h] for episode in episodes]
        cells = np.array([s * task.actions + a for s, a, _, _ in steps], int)
        targets = np.array([r + task.discount * q[h + 1, to].max() for _, _, r, to in steps])
        q[h] = np.clip(estimate(h, cells, targets, top), 0, top).reshape(task.states, -1)
    return q[:-1]


def tabular(size, radius, relaxed=False):
    def estimate(h, cells, targets, top):
        q = np.full(size, top)
        for cell in set(cells):
            own = targets[cells == cell]
            f, x = min(own.mean(), top), np.sqrt(radius / len(own))
            q[cell] = f + (x if relaxed else min(f + x, top) - max(f - x, 0))
        return q

    return estimate


def linear(features, radius, relaxed=False):
    def estimate(h, cells, targets, top):
        seen = features[cells]
        inverse = np.linalg.inv(0.01 * np.eye(features.shape[1]) + seen.T @ seen)
        width = np.sqrt(radius * (features @ inverse * features).sum(axis=1))
        return features @ inverse @ seen.T @ targets + (width if relaxed else 2 * width)

    return estimate


def finite(functions, radius):
    def estimate(h, cells, targets, top):
        losses = ((functions[h][:, cells] - targets) ** 2).sum(axis=1)
        fit = functions[h][np.argmax(losses <= losses.min() + 1e-9)]
        ball = [f for f in functions[h] if ((f - fit)[cells] ** 2).sum() <= radius]
        return fit + np.ptp(ball, axis=0)

    return estimate


def confidence_set(functions, episodes, task, limit):
    """Every f of the product class whose worst step is within the limit, or least beyond it."""
    q = functions.reshape(task.horizon, -1, task.states, task.actions)

    def excess_loss(h, f, later):
        """L(f_h, f_{h+1}) − inf over all tables g of L(g, f_{h+1})."""
        steps = [episode[h] for episode in episodes]
        targets = [((s, a), r + task.discount * later[to].max()) for s, a, r, to in steps]
        best = {at: np.mean([y for own, y in targets if own == at]) for at, _ in targets}
        return sum((f[at] - y) ** 2 - (best[at] - y) ** 2 for at, y in targets)

    worst = {}
    for choice in product(range(q.shape[1]), repeat=task.horizon):
        f = [*q[range(task.horizon), choice], np.zeros(q.shape[2:])]
        worst[choice] = max(excess_loss(h, f[h], f[h + 1]) for h in range(task.horizon)) - limit
    slack = max(0, min(worst.values()))
    return [q[range(task.horizon), c] for c in worst if worst[c] <= slack + 1e-9], slack > 1e-9


class QLearning:
    """RestartQ-UCB, as a plug-in."""

    def __init__(self, epoch, exploration):
        self.epoch, self.exploration, self.count = epoch, exploration, 0

    def start(self, task, rng):
        self.task, self.tops = task, np.arange(task.horizon, -1, -1.0)
        self.q = np.ones((task.horizon + 1, task.states, task.actions)) * self.tops[:, None, None]
        self.visits = np.zeros(self.q.shape)

    def policy(self):
        return np.eye(self.task.actions)[first_best(self.q[:-1])]

    def update(self, states, actions, rewards):
        horizon = self.task.horizon
        for h, at in enumerate(zip(range(horizon), states, actions, strict=False)):
            self.visits[at] += 1
            rate = (horizon + 1) / (horizon + self.visits[at])
            future = min(self.tops[h + 1], self.q[h + 1, states[h + 1]].max())
            bonus = self.exploration * horizon / np.sqrt(self.visits[at])
            self.q[at] = (1 - rate) * self.q[at] + rate * (rewards[h] + future + bonus)
        self.count += 1
        if self.count % self.epoch == 0:
            self.start(self.task, None)
