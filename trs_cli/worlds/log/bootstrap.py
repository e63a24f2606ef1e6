"""One seed's world: a model of a bootstrap resample of the log, and the noise around its means."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from trs_cli.api import Flags, Floats
from trs_cli.core.segments import Segments
from trs_cli.worlds.log import model
from trs_cli.worlds.log.regression import Regression

RESIDUALS = 1_024  # the order statistics that stand for all of a segment's residuals
STANDARD_ERRORS = 2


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
    """The rows that the resample left out choose the shrinkage, and give the residuals."""

    fitted: list[model.SegmentModel]
    noise: list[Noise]  # by segment; empty for rewards of 0 or 1
    is_left_out: Flags  # [rows]
    tells_actions_apart: bool  # whether the actions' own models predict those rows at all

    @classmethod
    def of(cls, regression: Regression, segments: Segments, rng: Generator) -> "Bootstrap":
        size = len(regression.log.numbers)
        counts = np.bincount(rng.integers(size, size=size), minlength=size)
        held_out = np.sort(rng.permutation(np.flatnonzero(counts == 0))[: model.MOST_HELD_OUT])
        found, check = model.fit(regression, segments, counts, held_out, rng)
        noise = []
        if not regression.log.outcomes.are_clicks:
            segment_of = segments.segment(check.rows)
            noise = [Noise.of(check.residuals[segment_of == n]) for n in range(segments.segments)]
        agrees = check.agreements.sum() > STANDARD_ERRORS * np.linalg.norm(check.agreements)
        return cls(found.fitted, noise, counts == 0, bool(agrees))
