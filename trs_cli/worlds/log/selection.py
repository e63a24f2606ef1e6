"""Choosing a log's estimator and its number of segments, on held-out rows."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import product
from typing import Any

import numpy as np

from trs_cli.api import Floats
from trs_cli.core.messages import Refusal
from trs_cli.core.progress import progress
from trs_cli.core.segments import Segments
from trs_cli.worlds.log import model
from trs_cli.worlds.log.regression import LOGISTIC, MOST_INPUTS, RIDGE, TREES, Regression
from trs_cli.worlds.table.rows import Rows

SEGMENTS = (1, 2, 4, 8)
HELD_OUT = 0.3
MOST_ROWS = 100_000  # a longer log decides on a sample
STANDARD_ERRORS = 2

Settings = Mapping[str, Any]


def choose(
    log: Rows, items: Floats | None, estimator: Settings | None, segments: int | None
) -> tuple[Settings, int]:
    """The simplest choice whose squared error is within two standard errors of the least.

    Every pair is tried, since drift can hide a bend, and a bend can hide drift. What the user has
    given is kept.
    """
    size, linear = len(log.numbers), LOGISTIC if log.outcomes.are_clicks else RIDGE
    estimators: list[Settings] = [estimator or linear]
    if estimator is None and (log.width or items is not None):
        estimators.append(TREES)
    counts = [segments] if segments else [n for n in SEGMENTS if n == 1 or n <= size / 100]
    choices = list(product(estimators, counts))
    if len(choices) == 1 or size < 100:
        return choices[0]

    rng, width = np.random.default_rng(0), Regression(log, items, linear).width
    sample = rng.permutation(size)[: min(MOST_ROWS, MOST_INPUTS // 2 // max(width, 1))]
    held, used = np.split(sample, [round(HELD_OUT * len(sample))])
    weights, is_quick = np.bincount(used, minlength=size), size < model.LONG // 4
    fitting, errors = [], []
    for settings, count in progress(choices, len(choices), unit="model", quietly=is_quick):
        regression, parts = Regression(log, items, settings), Segments(size, count)
        with suppress(Refusal):  # an estimator may need more rows than a short segment has
            errors.append(
                model.fit(regression, parts, weights, np.sort(held), rng)[1].residuals ** 2
            )
            fitting.append((settings, count))
    if not fitting:
        return choices[0]
    excess = np.array(errors) - min(errors, key=np.sum)
    is_as_good = excess.mean(axis=1) <= STANDARD_ERRORS * excess.std(axis=1) / np.sqrt(len(held))
    return fitting[is_as_good.argmax()]


def described(settings: Settings) -> str:
    names = [
        (LOGISTIC, "logistic regression"),
        (RIDGE, "ridge regression"),
        (TREES, "boosted trees"),
    ]
    return next((name for known, name in names if settings == known), settings["_target_"])
