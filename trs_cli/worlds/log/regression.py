"""One estimator's fit to some rows of a log, and its predictions."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator

from trs_cli.api import Floats, Ints
from trs_cli.core import estimators, ranges
from trs_cli.core.messages import Refusal
from trs_cli.worlds.table.rows import Rows

KEY = "environment.model"
LOGISTIC = {"_target_": "sklearn.linear_model.LogisticRegression", "solver": "newton-cholesky"}
RIDGE = {"_target_": "sklearn.linear_model.Ridge"}
TREES: dict[str, Any] = {
    "_target_": "sklearn.ensemble.HistGradientBoostingRegressor",
    "max_iter": 25,
    "learning_rate": 0.2,
    "max_leaf_nodes": 8,
    "max_bins": 63,
    "early_stopping": False,
}
AT_ONCE = 2**21  # numbers in the inputs of one prediction
MOST_INPUTS = 10**7  # numbers in the inputs of one fit


@dataclass(frozen=True)
class Regression:
    """Of the reward on the context x, or, with items, on the products (x, 1) ⊗ (z, 1)."""

    log: Rows
    items: Floats | None  # [A, k], each action's features z
    settings: Mapping[str, Any]  # of the estimator

    @property
    def width(self) -> int:
        """Of an estimator's input."""
        if self.items is None:
            return self.log.width
        return (self.log.width + 1) * (self.items.shape[1] + 1)

    @cached_property
    def without_items(self) -> "Regression":
        return Regression(self.log, None, self.settings)

    def fit(self, rows: Ints, counts: Ints, rng: Generator) -> Any:
        """The estimator, or a float if the fit is constant. Each row counts so many times."""
        actions, rewards, *_ = self.log.outcomes
        if self.width == 0 or np.ptp(rewards[rows]) == 0:
            return float(np.average(rewards[rows], weights=counts))
        estimator = self._estimator(int(rng.integers(2**31)))
        is_large = counts.sum() * self.width > MOST_INPUTS
        prefers_copies = self.settings == TREES and not is_large  # weights slow their binning
        if estimators.takes_weights(estimator) and not prefers_copies:
            kept, weights = _thinned(rewards[rows], MOST_INPUTS // self.width, rng)
            rows, options = rows[kept], {"sample_weight": weights * counts[kept]}
        else:
            rows, options = rows.repeat(counts), {}
        cure = "The model's inputs, which environment.columns and item_columns can narrow,"
        ranges.check_size(len(rows) * self.width, cure)
        with _calling_estimator():
            estimator.fit(self._inputs(rows, actions[rows]), rewards[rows], **options)
        return estimator

    def predict(self, fitted: Any, rows: Ints, actions: Ints) -> Floats:
        """The mean reward of each of these actions, in its row's context."""
        if isinstance(fitted, float):
            return np.full(len(rows), fitted)
        means = np.empty(len(rows))
        with _calling_estimator():
            for part in pieces(len(rows), self.width):
                inputs = self._inputs(rows[part], actions[part])
                if hasattr(fitted, "predict_proba"):
                    means[part] = fitted.predict_proba(inputs)[:, 1]
                else:
                    means[part] = fitted.predict(inputs)
        return means.clip(0, 1)

    def _inputs(self, rows: Ints, actions: Ints) -> Floats:
        contexts = self.log.contexts(rows)
        return contexts if self.items is None else products(contexts, self.items[actions])

    def _estimator(self, seed: int) -> Any:
        estimator = estimators.estimator(KEY, self.settings, seed)
        if estimators.is_classifier(estimator):
            if not hasattr(estimator, "predict_proba"):
                raise Refusal(
                    f"{KEY}={self.settings['_target_']}: gives labels, and no chances; choose a "
                    "regressor, or a classifier with predict_proba"
                )
            if not self.log.outcomes.are_clicks:
                raise Refusal(f"{KEY}: a classifier needs rewards of 0 or 1")
        return estimator


def products(contexts: Floats, items: Floats) -> Floats:
    """(x, 1) ⊗ (z, 1), from [..., p] and [..., k], which broadcast."""
    x, z = (np.concatenate([v, np.ones((*v.shape[:-1], 1))], -1) for v in (contexts, items))
    outer = x[..., :, None] * z[..., None, :]
    return outer.reshape(*outer.shape[:-2], -1)


def pieces(rows: int, width: int) -> Iterator[slice]:
    """Cut so many rows into parts that are small in memory."""
    size = AT_ONCE // max(width, 1)
    return (slice(first, first + size) for first in range(0, rows, size))


@contextmanager
def _calling_estimator() -> Iterator[None]:
    try:
        with estimators.on_one_thread():
            yield
    except ValueError as error:
        raise Refusal(f"{KEY}: {str(error).splitlines()[0]}") from None


def _thinned(rewards: Floats, most: int, rng: Generator) -> tuple[Ints, Floats]:
    """A sample of about `most` of these rows, and the weights that keep a fit to it unbiased.

    It favours the rewards that lie far from the mean, so that it keeps the rare clicks.
    """
    if len(rewards) <= most:
        return np.arange(len(rewards)), np.ones(len(rewards))
    distances = np.abs(rewards - rewards.mean())
    chances = np.minimum(1.0, most / len(rewards) * (1 + distances / distances.mean()) / 2)
    kept = np.flatnonzero(rng.random(len(rewards)) < chances)
    return kept, 1 / chances[kept]
