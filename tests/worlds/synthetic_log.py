"""A known world, and a log of a skewed policy in it."""

import numpy as np
import pandas as pd

from trs_cli import Bandit, Rounds


class Truth:
    """Clicks are logistic, and other rewards linear. With items, θ acts on their products."""

    def __init__(self, seed, rows=40_000, actions=4, width=3, items=0, clicks=True, target=1):
        rng = np.random.default_rng(seed)
        self.contexts, self.target, self.clicks = rng.standard_normal((rows, width)), target, clicks
        self.items = rng.standard_normal((actions, items)) if items else None
        described = np.c_[self.items if items else np.eye(actions), np.ones(actions)]
        by_action = 0.5 * rng.standard_normal((width + 1, described.shape[1])) @ described.T
        scores = (self.contexts @ by_action[:-1] + by_action[-1]) / np.sqrt(max(items, 1))
        self.means = 1 / (1 + np.exp(-scores)) if clicks else (0.5 + 0.06 * scores).clip(0, 1)

        odd = np.arange(actions) % 2
        skew = np.linspace(0.8, -0.8, actions) + 0.5 * self.contexts[:, :1] * odd
        chances = np.exp(skew) / np.exp(skew).sum(axis=1, keepdims=True)
        taken = (chances.cumsum(axis=1) < rng.random((rows, 1))).sum(axis=1).clip(max=actions - 1)
        self.log = pd.DataFrame(self.contexts.round(4)).add_prefix("x")
        self.log["item"], self.log["p"] = taken, chances[np.arange(rows), taken].round(5)
        self.log["paid"] = self.rewards(self.means[np.arange(rows), taken], rng).round(4)

    def rewards(self, means, rng):
        if self.clicks:
            return 1 * (rng.random(means.shape) < means)
        return (means + 0.08 * rng.standard_normal(means.shape)).clip(0, 1)

    def save(self, path="log.parquet"):
        """Returns the overrides that read it."""
        (self.log.to_csv if path.endswith("csv") else self.log.to_parquet)(path)
        words = f"environment=log environment.path={path} environment.action=item"
        words += f" environment.reward=paid environment.target={self.target} environment.columns=*"
        words += " environment.segments=1"
        if self.items is not None:
            pd.DataFrame(self.items).add_prefix("z").rename_axis("item")[::-1].to_csv("items.csv")
            words += " environment.items=items.csv"
        return words + " environment.propensity=p" * ("p" in self.log)

    def build(self, episodes, rng):
        def draw(rounds):
            means, target = self.means[rounds], np.full(len(rounds), self.target)
            return Rounds(self.contexts[rounds], means, target, self.rewards(means, rng))

        probes = self.contexts[:200]
        return Bandit(self.means.shape[1], probes, np.full(200, self.target), draw)


def logged(means, contexts=None, actions=None, seed=0, **columns):
    """Save a log of clicks with these means [rows, A], by default of uniformly random actions.

    Returns the overrides that read it.
    """
    rng, (rows, count) = np.random.default_rng([seed, 1]), np.shape(means)
    actions = rng.integers(count, size=rows) if actions is None else actions
    clicks = 1 * (rng.random(rows) < np.asarray(means)[np.arange(rows), actions])
    log = pd.DataFrame(np.zeros((rows, 0)) if contexts is None else contexts).add_prefix("x")
    log.assign(item=actions, paid=clicks, **columns).to_parquet("log.parquet")
    words = "environment=log environment.path=log.parquet environment.action=item"
    return f"{words} environment.reward=paid environment.target=1 environment.columns=*"


class RandomLog:
    """Linear or bent, still or drifting, few or many actions, rare or common clicks, and uniform
    or biased logging, by the five lowest bits of the seed."""

    def __init__(self, seed, rows=10_000):
        rng = np.random.default_rng(seed)
        bent, drifting, many, rare, biased = (seed >> bit & 1 for bit in range(5))
        actions, contexts = (3, 12)[many], rng.standard_normal((rows, 3))
        inputs = np.c_[2 * np.abs(contexts) - 1.6 if bent else contexts, np.ones(rows)]
        early, late = inputs @ (0.5 * rng.standard_normal((2, 4, actions)))
        is_late = drifting * np.arange(rows)[:, None] > rng.uniform(0.3, 0.7) * rows
        self.means = 1 / (1 + np.exp(4 * rare - np.where(is_late, late, early)))
        chances = np.exp(biased * 0.5 * contexts @ rng.standard_normal((3, actions)))
        chances /= chances.sum(axis=1, keepdims=True)
        taken = (chances.cumsum(axis=1) < rng.random((rows, 1))).sum(axis=1).clip(max=actions - 1)
        self.rare, self.words = bool(rare), logged(self.means, contexts, taken, seed)
