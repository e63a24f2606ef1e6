"""CW-OFUL (He, Zhou, Zhang and Gu, 2022): LinUCB that no single sample can move far."""

import math
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from numpy.random import Generator
from pydantic import Field

from trs_cli.core import ranges
from trs_cli.core.interfaces import BanditTask
from trs_cli.learners.bandit.linucb import LinUCB
from trs_cli.numerics.compiler import method
from trs_cli.numerics.ridge import Fit, Samples
from trs_cli.steps.learner import AnyLearner, Sample


class Wary(NamedTuple):
    base: AnyLearner  # LinUCB, which plans and acts on these two
    samples: Samples
    fit: Fit
    threshold: float  # w

    @method
    def learn(self, sample: Sample) -> None:
        self.fit.best(sample.context, 0.0)
        weight = min(1.0, self.threshold / np.sqrt(self.fit.variances[sample.action]))
        self.samples.add(sample.context, sample.action, sample.reward, weight)

    @method
    def reset(self) -> None:
        self.base.reset()


@dataclass
class CWOFUL:
    """Weigh each sample by min(1, w / ‖φ‖), in the norm of V⁻¹, where w = σ·sqrt(d) / C."""

    corruption: ranges.Scale
    noise: Annotated[ranges.Scale, Field(gt=0)]
    ridge: ranges.Ridge
    exploration: ranges.Scale

    fits = ("bandit",)
    function_class = "linear"

    def start(self, task: BanditTask, rng: Generator) -> Wary:
        base = LinUCB(self.ridge, self.exploration).start(task, rng)
        scale = self.noise * math.sqrt(task.dimension)
        threshold = scale / self.corruption if self.corruption else math.inf
        return Wary(AnyLearner.of(base), base.samples, base.fit, threshold)
