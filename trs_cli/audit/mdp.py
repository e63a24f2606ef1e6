"""The lemmas' quantities in an MDP, where all of them are exact."""

import numpy as np

from trs_cli.core.interfaces import Flags, Floats, Models
from trs_cli.core.runs import runs
from trs_cli.numerics.sparse_models import best_values, solved
from trs_cli.numerics.variation import model_distance
from trs_cli.trial.mdp import MDPArena, models_of
from trs_cli.trial.played import Played
from trs_cli.trial.teaching import Teaching


class MDPAudit:
    def __init__(self, arena: MDPArena, teaching: Teaching) -> None:
        self.arena, self.teaching = arena, teaching
        self._true, self._poisoned = _Drift(), _Drift()
        self._canonical: tuple[object, Floats] = None, np.zeros(0)

    def measure(self, played: Played) -> tuple[dict[str, Floats], Flags]:
        """What is to be summed, and which episodes have the poisoned model of the one before."""
        true, best = models_of(played.true), played.best
        if (models := played.poisoned_models) is not None:
            firsts, of = runs(models.of, models.moves.of)
            best = best_values(models, firsts, self.arena.horizon)[of]
        effective = self._poisoned.steps(models_of(played.poisoned))
        return {
            "poisoned_regret": best - played.log.values[1],
            "canonical_cost": self._canonical_cost(played),
            "true_variation": self._true.steps(true),
            "effective_variation": effective,
        }, effective == 0

    def survey(self) -> dict[str, float]:
        """G_c: any other action loses 1 in the canonical MDP, as often as its state is visited."""
        arena = self.arena
        canonical = Models(arena.canonical_transitions[None], arena.models.rewards[:1])
        first = np.zeros(len(arena.targets), np.intp)
        visits = solved(arena.sparse(canonical), first, arena.targets).visits
        weights = arena.world.discount ** np.arange(arena.horizon, dtype=float)
        losses = visits.reshape(arena.targets.shape) * weights[:, None]
        return {"canonical_gap": losses[arena.targets >= 0].min(initial=1.0) / 2}

    def _canonical_cost(self, played: Played) -> Floats:
        block, arena = played.true, self.arena
        assert block.canonical_transitions is not None
        ends = block.episodes[[0, -1]]
        key = {*zip(arena.segments.segment(ends), arena.stretches.segment(ends), strict=True)}
        if arena.gliding or len(key) > 1 or key != self._canonical[0]:
            canonical = Models(block.canonical_transitions, block.canonical)
            self._canonical = key, model_distance(models_of(block), canonical)
            return self._canonical[1]
        return self._canonical[1][:1].repeat(len(block.episodes))


class _Drift:
    """Follows a sequence of models through its blocks, and tells how far each one moved."""

    def __init__(self) -> None:
        self._last: Models | None = None

    def steps(self, models: Models) -> Floats:
        """Eq. 4's distance from each model to the one before; 0 for the very first."""
        last = self._last or models.part(slice(0, 1))
        self._last = models.part(slice(-1, None))
        steps = np.empty(len(models.rewards))
        steps[:1] = model_distance(models.part(slice(0, 1)), last)
        if len(steps) > 1:
            steps[1:] = model_distance(models.part(slice(1, None)), models.part(slice(0, -1)))
        return steps
