"""LSVI-Nonstationary (Feng et al., Algorithms 4 and 6). With no restart it is F-LSVI."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from numpy.random import Generator
from pydantic import Field

from trs_cli.core import ranges
from trs_cli.core.interfaces import Episodes, Floats, Ints, MDPTask, Play
from trs_cli.learners.mdp import knowledge, theory
from trs_cli.learners.mdp.experience import Experience, be_greedy, forget, record, sum_targets
from trs_cli.learners.mdp.function_classes import Finite, FunctionClass, Linear, Tabular
from trs_cli.learners.mdp.sampling import Sampling, oversampling, subsample
from trs_cli.numerics.compiler import kernel
from trs_cli.numerics.planning import ceilings
from trs_cli.numerics.rollout import empty_play, roll_out


@dataclass
class LSVI:
    """Q_h = min(top, least-squares fit + width of its confidence ball), from this epoch's data."""

    function_class: Literal["tabular", "linear", "finite"]
    class_size: ranges.ClassSize
    radius: ranges.Radius | ranges.Theory
    sampling: bool
    oversampling: Annotated[ranges.Scale, Field(gt=0)] | ranges.Theory
    epoch: ranges.Count | ranges.Theory | None = None
    variation_weight: ranges.Scale = 0.0

    fits = ("mdp",)

    def start(self, task: MDPTask, rng: Generator) -> None:
        self.task, self.rng, self.tops = task, rng, ceilings(task.horizon, task.discount)
        self.seen, self.oracle = Experience.empty(task), knowledge.VariationOracle()
        cells, linear = task.states * task.actions, self.function_class == "linear"
        d = knowledge.features(task).shape[1] if linear else cells
        epoch, radius, factor = self.epoch, self.radius, self.oversampling
        if epoch == "theory":
            epoch = theory.lsvi_epoch(task, d, d ** (4 if linear else 3))
        self.length = length = min(epoch or task.episodes, task.episodes)

        def log_cover(accuracy: float) -> float:
            finite = self.function_class == "finite"
            return math.log(self.class_size) if finite else theory.log_cover(task, d, accuracy)

        floor = theory.DELTA / (16 * length)  # λ
        self.rho = (
            theory.lsvi_radius(task, d, log_cover(1 / length)) if radius == "theory" else radius
        )
        if factor == "theory":
            factor = oversampling(log_cover(math.sqrt(floor * theory.DELTA / length) / 144))
        most = 4 * task.episodes * task.horizon / theory.DELTA
        self.sampler = Sampling(factor, most, np.zeros(cells)) if self.sampling else None
        self.functions = self._functions(floor)
        caveats = [knowledge.FINITE_CLASS] * (self.function_class == "finite")
        self.caveat = "; ".join(caveats + [knowledge.ORACLE] * (self.variation_weight > 0)) or None

    def _functions(self, floor: float) -> FunctionClass:
        if self.function_class == "finite":
            return Finite.of(knowledge.finite_class(self.task, self.class_size, self.rng), floor)
        if self.function_class == "linear":
            return Linear.of(knowledge.features(self.task))
        grid = 1 / (8 * math.sqrt(4 * self.length / theory.DELTA)) if self.sampling else 0.0
        return Tabular.of(self.task.states * self.task.actions, grid)

    def play_block(self, block: Episodes) -> Play:
        task, play = self.task, empty_play(block)
        episodes = block.first + np.arange(len(block.luck))
        ages, radii = episodes % self.length, np.full(len(episodes), self.rho, float)
        if self.variation_weight:  # ρ + HΔ, with Δ = Δ_R + HΔ_P over the epoch so far
            transitions, rewards = self.oracle.sums(block, episodes - ages, episodes)
            radii += self.variation_weight * task.horizon * (rewards + task.horizon * transitions)
        self.q = np.zeros((task.horizon, task.states * task.actions))
        work = np.zeros(self.q.shape[1]), np.zeros(task.states)
        rng = self.rng if self.sampling else None
        parts = self.seen, self.functions, self.sampler, rng, self.tops
        _play(block, *parts, ages, radii, self.q, *work, play)
        return play


@kernel
def _play(
    block: Episodes,
    seen: Experience,
    functions: FunctionClass,
    sampler: Sampling | None,
    rng: Generator | None,
    tops: Floats,
    ages: Ints,
    radii: Floats,
    q: Floats,
    work: Floats,
    values: Floats,
    play: Play,
) -> None:
    for k in range(len(ages)):
        if ages[k] == 0:
            forget(seen)
        values[:] = 0.0
        for h in range(len(tops) - 1, -1, -1):
            fit, top = q[h], tops[h]
            sum_targets(seen, h, values, work)
            functions.weigh(h, seen.visits[h])
            functions.regress(work, top, fit)
            if sampler is not None and rng is not None:  # the stable bonus
                functions.sensitivities(work)
                subsample(sampler, seen.visits[h], work, rng)
                functions.weigh(h, sampler.kept)
            functions.widths(fit, radii[k], top, work)
            for cell in range(len(fit)):
                fit[cell] = max(0.0, min(fit[cell] + work[cell], top))
            be_greedy(fit, play.policies[k, h], values)
        roll_out(block, play, k)
        record(seen, block, play, k)
