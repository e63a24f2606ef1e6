"""The window and the confidence radius of SW-OPEA, which its relaxation shares."""

import math
from dataclasses import dataclass

from trs_cli.api import Block, Floats, MDPTask
from trs_cli.core import ranges
from trs_cli.learners.mdp import knowledge, theory
from trs_cli.learners.mdp.experience import Experience
from trs_cli.learners.mdp.scale import reward_unit


@dataclass(kw_only=True)
class SlidingWindow:
    radius: ranges.Radius | ranges.Theory
    window: ranges.Count | ranges.Theory | None = None
    variation_weight: ranges.Scale = 0.0

    fits = ("mdp",)

    def _window(self, task: MDPTask, dimension: int, *caveats: str) -> tuple[Experience, Floats]:
        """An empty window, and each episode's radius. The class has `dimension` parameters."""
        window, radius = self.window, self.radius
        log_size = task.horizon * theory.log_cover(task, dimension, 1 / task.episodes)  # log|G|
        if window == "theory":
            window = theory.opea_window(task, dimension, log_size)
        if radius == "theory":
            radius = theory.opea_radius(task, log_size)
        else:
            radius *= reward_unit(task) ** 2

        def widening(block: Block, oracle: knowledge.VariationOracle) -> Floats:
            """2H²Δ_P + 2HΔ_R. Episode k plans with the set built after episode k − 1."""
            last, horizon = (block.episodes - 1).clip(0), task.horizon
            since = (last - (window or task.episodes)).clip(0)
            transitions, rewards = oracle.sums(block, since, last)
            return self.variation_weight * 2 * horizon * (horizon * transitions + rewards)

        if self.window == "theory":
            caveats += (knowledge.DRIFT,)
        if self.variation_weight > 0:
            caveats += (knowledge.ORACLE,)
        self.caveat, self.forgets_after = "; ".join(caveats), window or math.inf
        radii = knowledge.radii(task, radius, widening if self.variation_weight else None)
        return Experience.empty(task, window), radii
