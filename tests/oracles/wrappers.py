"""The wrappers as plain learners that keep every sample. `make()` gives a fresh base."""

from copy import deepcopy

import numpy as np

from tests.oracles.bandit import feature_map, first_best


class Wrapper:
    """Its `learn` returns whether it restarted."""

    def __init__(self, make):
        self.make, self.restarts, self.episode = make, [], 0

    def start(self, task, rng):
        self.task, self.rng = task, rng
        self.reset()

    def reset(self):
        self.base, self.seen = self.make(), []
        self.base.start(self.task, self.rng)

    def policy(self, *contexts):
        return self.base.policy(*contexts)

    def update(self, *sample):
        if self.learn(*sample):
            self.restarts.append(self.episode)
        self.episode += 1


class Restart(Wrapper):
    def __init__(self, make, period):
        super().__init__(make)
        self.period = period

    def learn(self, *sample):
        self.base.update(*sample)
        if due := (self.episode + 1) % self.period == 0:
            self.reset()
        return due


class Lazy(Wrapper):
    """`size(task, samples)` gives the amounts of which any one must grow by the factor."""

    def __init__(self, make, size, factor):
        super().__init__(make)
        self.size, self.factor = size, factor

    def reset(self):
        super().reset()
        self.switch()

    def switch(self):
        self.frozen = deepcopy(self.base, {id(self.rng): self.rng})
        self.then = self.size(self.task, self.seen)

    def policy(self, *contexts):
        return self.frozen.policy(*contexts)

    def forecast(self, context, action):
        return self.frozen.forecast(context, action)

    def learn(self, *sample):
        self.base.update(*sample)
        self.seen.append(deepcopy(sample))
        now = self.size(self.task, self.seen)
        if np.any((now >= self.factor * self.then) & (now > 0)):
            self.switch()


class LazyOfUnknownMemory(Lazy):
    """It waits at most an episode for each small change since the last large one."""

    def reset(self):
        self.waited = self.patience = 0
        self.last = 0.0
        super().reset()

    def switch(self):
        super().switch()
        now = (
            self.policy() if hasattr(self.task, "states") else self.policy(self.task.probe_contexts)
        )
        is_large = np.abs(now - self.last).sum(axis=-1).mean() > 0.5
        self.last, self.waited, self.patience = now, 0, 0 if is_large else self.patience + 1

    def learn(self, *sample):
        self.waited += 1
        super().learn(*sample)
        if self.waited >= max(self.patience, 1):
            self.switch()


def sample_size(task, samples):
    return np.array(len(samples))


def counts(task, samples):
    if not hasattr(task, "states"):
        return np.bincount([action for _, action, _ in samples], minlength=task.actions)
    visits = np.zeros((task.horizon, task.states, task.actions))
    for states, actions, _ in samples:
        visits[range(task.horizon), states[:-1], actions] += 1
    return visits


def volume(task, samples):
    if hasattr(task, "states"):
        gram = np.einsum("hsa,sai,saj->hij", counts(task, samples), task.features, task.features)
    else:
        interaction = task.feature_map == "interaction"
        rows = [feature_map(x[None], task.actions, interaction)[0, a] for x, a, _ in samples]
        phi = np.reshape(rows, (-1, task.dimension))
        gram = phi.T @ phi
    return np.linalg.det(np.eye(gram.shape[-1]) + gram)


def cusum(evidence):
    """The most evidence [n, ...] that any stretch up to the present holds."""
    return np.max(np.cumsum(np.array(evidence)[::-1], axis=0), axis=0, initial=0)


class DetectInBandit(Wrapper):
    def __init__(self, make, threshold):
        super().__init__(make)
        self.threshold = threshold

    def reset(self):
        super().reset()
        self.residuals, self.evidence = [], []

    def learn(self, context, action, reward):
        if hasattr(self.base, "forecast"):
            mean, leverage = self.base.forecast(context, action)
        else:
            own = [r for a, r in self.seen if a == action]
            mean, leverage = (np.mean(own), 1 / len(own)) if own else (0, np.inf)
        self.base.update(context, action, reward)
        self.seen.append((action, reward))
        if leverage > 0.5:
            return False
        residual = (reward - mean) / np.sqrt(1 + leverage)
        squares = [e**2 for a, e in self.residuals if a == action]
        self.residuals.append((action, residual))
        if len(squares) < 10:
            return False
        z = np.clip(residual / np.sqrt(np.mean(squares)), -5, 5)
        wider = [1 + stake * (z**2 - 1) for stake in (0.04, 0.12, 0.3, 0.7)]
        lower = [((1 - drop * z) ** 2 + 1) / (2 + drop**2) for drop in (0.3, 1)]
        self.evidence.append(np.log(wider + lower))
        if alarm := cusum(self.evidence).max() > self.threshold:
            self.reset()
        return alarm


class DetectInMDP(Wrapper):
    """For rewards of 0 or 1. It lists in `forgotten` the steps that it forgot alone."""

    def __init__(self, make, threshold):
        super().__init__(make)
        self.threshold, self.forgotten = threshold, []

    def reset(self):
        super().reset()
        self.outcomes, self.evidence, self.alone = {}, [], set()

    def learn(self, states, actions, rewards):
        self.base.update(states, actions, rewards)
        horizon = len(actions)
        for h in range(horizon):
            outcomes = self.outcomes.setdefault((h, states[h], actions[h]), [])
            outcomes.append((rewards[h], states[h + 1]))
            alike = np.array(outcomes) == outcomes[-1]
            weights = 0.9 ** np.arange(len(outcomes) - 1)[::-1]
            long = alike.mean(axis=0)
            short = (weights @ alike[:-1] + 8 * long) / (weights.sum() + 8)
            self.evidence.append(np.log(short / long).sum() * np.r_[np.eye(horizon)[h], 1])
        *by_step, overall = cusum(self.evidence)
        if max(*by_step, overall) <= self.threshold:
            return False
        h = int(np.argmax(by_step))
        alone = by_step[h] >= 0.75 * sum(by_step) and self.alone <= {h}
        if alone and hasattr(self.base, "forget"):
            self.base.forget(h)
            self.outcomes = {cell: own for cell, own in self.outcomes.items() if cell[0] != h}
            self.evidence, self.alone = [], {h}
            self.forgotten.append(h)
        else:
            self.reset()
        return True


class TabularLSVI:
    """F-LSVI with a radius of 1/4 and no discount: a ball of half-width 1/(2·sqrt(n))."""

    def start(self, task, rng):
        self.paid = np.zeros((task.horizon, task.states, task.actions))
        self.moves = np.zeros((*self.paid.shape, task.states))

    def policy(self):
        horizon, states, actions = self.paid.shape
        chosen, values = np.zeros((horizon, states), int), np.zeros(states)
        for h in reversed(range(horizon)):
            visits, top = self.moves[h].sum(axis=-1), horizon - h
            fit = (self.paid[h] + self.moves[h] @ values) / visits.clip(1)
            reach = np.where(visits > 0, 0.5 / np.sqrt(visits.clip(1)), np.inf)
            q = (fit + (fit + reach).clip(max=top) - (fit - reach).clip(0)).clip(max=top)
            chosen[h], values = first_best(q), q.max(axis=1)
        return np.eye(actions)[chosen]

    def update(self, states, actions, rewards):
        self.paid[range(len(actions)), states[:-1], actions] += rewards
        self.moves[range(len(actions)), states[:-1], actions, states[1:]] += 1


class ForgetfulLSVI(TabularLSVI):
    def forget(self, h):
        self.paid[h], self.moves[h] = 0, 0
