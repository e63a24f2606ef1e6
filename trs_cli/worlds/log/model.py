"""The mean reward of every action at every logged context, and the noise around it."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from tqdm import tqdm

from trs_cli.api import Floats, Ints
from trs_cli.core import estimators, ranges
from trs_cli.core.messages import Refusal, say
from trs_cli.core.segments import Segments
from trs_cli.worlds.table.rows import Rows

LOGISTIC = {"_target_": "sklearn.linear_model.LogisticRegression", "solver": "newton-cholesky"}
RIDGE = {"_target_": "sklearn.linear_model.Ridge"}
AT_ONCE = 2**21  # numbers in the inputs of one prediction
RESIDUALS = 1_024  # the order statistics that stand for all of a segment's residuals
LONG = 100_000  # rows; a fit to more shows its progress

Estimators = list[list[Any]]  # by segment, one for each action or one for all; a float is constant


@dataclass(frozen=True)
class Regression:
    """Each segment has one estimator on the products with the items, or else one an action."""

    log: Rows
    items: Floats | None  # [A, k]
    segments: Segments  # of the log's rows
    settings: Mapping[str, Any] | None  # of the estimator

    @cached_property
    def binary(self) -> bool:
        return bool(np.isin(self.log.outcomes.rewards, (0, 1)).all())

    @property
    def width(self) -> int:
        """Of an estimator's input."""
        if self.items is None:
            return self.log.width
        return (self.log.width + 1) * (self.items.shape[1] + 1)

    def fit(self, weights: Floats, seed: int, purpose: str) -> Estimators:
        """Each row counts as often as its weight says. An action with none gets the mean reward."""
        (actions, rewards, _), rows = self.log.outcomes, np.flatnonzero(weights)
        groups = 1 if self.items is not None else len(self.log.actions)
        group_of = self.segments.segment(rows) * groups + actions[rows] % groups
        fitted, usual = list[Any](), float(rewards.mean())
        with _bar(purpose, len(weights)) as bar:
            for group in range(self.segments.segments * groups):
                own = rows[group_of == group]
                fitted.append(self._fitted(own, weights[own], seed) if len(own) else usual)
                bar.update(int(len(own) / len(rows) * len(weights)))
        return [fitted[first : first + groups] for first in range(0, len(fitted), groups)]

    def means(self, fitted: list[Any], rows: Ints) -> Floats:
        """[n, A], by one segment's estimators."""
        contexts, actions = self.log.contexts(rows), range(len(self.log.actions))
        return np.column_stack(
            [_predicted(fitted[a % len(fitted)], self._inputs(contexts, a)) for a in actions]
        )

    def in_their_segments(self, fitted: Estimators, rows: Ints) -> Floats:
        """[n, A], each row by the estimators of its own segment."""
        means, segment = np.empty((len(rows), len(self.log.actions))), self.segments.segment(rows)
        for own in np.unique(segment):
            places = np.flatnonzero(segment == own)
            for part in np.array_split(places, len(places) * self.width // AT_ONCE + 1):
                means[part] = self.means(fitted[own], rows[part])
        return means

    def _inputs(self, contexts: Floats, actions: Ints | int) -> Floats:
        return contexts if self.items is None else products(contexts, self.items[actions])

    def _fitted(self, rows: Ints, weights: Floats, seed: int) -> Any:
        settings = self.settings or (LOGISTIC if self.binary else RIDGE)
        estimator = estimators.estimator("environment.model", settings, seed)
        if hasattr(estimator, "predict_proba") and not self.binary:
            raise Refusal("environment.model: a classifier needs rewards of 0 or 1")
        if not estimators.takes_weights(estimator):
            rows = rows.repeat(weights.astype(int))
        actions, rewards = (column[rows] for column in self.log.outcomes[:2])
        options = {"sample_weight": weights} if estimators.takes_weights(estimator) else {}
        if self.width == 0 or np.ptp(rewards) == 0:
            return float(np.average(rewards, weights=options.get("sample_weight")))
        cure = "The model's inputs, which environment.columns and item_columns can narrow,"
        ranges.check_size(len(rows) * self.width, cure)
        try:
            estimator.fit(self._inputs(self.log.contexts(rows), actions), rewards, **options)
        except ValueError as error:
            raise Refusal(f"environment.model: {str(error).splitlines()[0]}") from None
        return estimator


class Noise(NamedTuple):
    """Resampled residuals ε. A reward is c + ε clipped to [0, 1], where c gives it the mean μ."""

    residuals: Floats
    centres: Floats  # the knots of the piecewise linear map from c to that mean
    means: Floats

    @classmethod
    def of(cls, residuals: Floats) -> "Noise":
        middles = (np.arange(RESIDUALS) + 0.5) / RESIDUALS
        kept = np.quantile(residuals if len(residuals) else 0.0, middles, method="nearest")
        centres = np.union1d(-kept, 1 - kept)
        return cls(kept, centres, (centres[:, None] + kept).clip(0, 1).mean(axis=1))

    def rewards(self, means: Floats, uniforms: Floats) -> Floats:
        drawn = self.residuals[(uniforms * RESIDUALS).astype(int)]
        return (np.interp(means, self.means, self.centres) + drawn).clip(0, 1)


class Bootstrap(NamedTuple):
    """A model of a resample of the log. Its residuals are those of the rows that were not drawn."""

    fitted: Estimators
    noise: list[Noise]  # by segment; empty for rewards of 0 or 1

    @classmethod
    def of(cls, regression: Regression, rng: Generator) -> "Bootstrap":
        actions, rewards, _ = regression.log.outcomes
        counts = np.bincount(rng.integers(len(rewards), size=len(rewards)), minlength=len(rewards))
        fitted = regression.fit(
            counts.astype(float), int(rng.integers(2**31)), "a resample of the log"
        )
        if regression.binary:
            return cls(fitted, [])
        rows = rng.permutation(np.flatnonzero(counts == 0))[:LONG]
        means = regression.in_their_segments(fitted, rows)[np.arange(len(rows)), actions[rows]]
        residuals, segment = rewards[rows] - means, regression.segments.segment(rows)
        return cls(fitted, [Noise.of(residuals[segment == own]) for own in range(len(fitted))])


def products(contexts: Floats, items: Floats) -> Floats:
    """(x, 1) ⊗ (z, 1), from [..., p] and [..., k], which broadcast."""
    x, z = (np.concatenate([own, np.ones((*own.shape[:-1], 1))], -1) for own in (contexts, items))
    outer = x[..., :, None] * z[..., None, :]
    return outer.reshape(*outer.shape[:-2], -1)


def _predicted(estimator: Any, inputs: Floats) -> Floats:
    if isinstance(estimator, float):
        return np.full(len(inputs), estimator)
    if hasattr(estimator, "predict_proba"):
        return estimator.predict_proba(inputs)[:, 1]
    return estimator.predict(inputs).clip(0, 1)


def _bar(purpose: str, rows: int) -> "tqdm[Any]":
    """A progress bar in a terminal, and a line in a log."""
    long, about = rows >= LONG, f"Fitting {purpose}"
    if long and not sys.stderr.isatty():
        say(f"{about}, {rows:,} rows.")
    hidden = not (long and sys.stderr.isatty())
    return tqdm(total=rows, desc=about, unit="row", unit_scale=True, leave=False, disable=hidden)
