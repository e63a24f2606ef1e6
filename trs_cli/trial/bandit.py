"""Playing and scoring a contextual bandit."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from trs_cli.core import array_checks, ranges
from trs_cli.core.interfaces import (
    Bandit,
    BanditTask,
    Block,
    BlockLearner,
    Floats,
    Ints,
    Play,
    Poisoned,
    Pulls,
    Rounds,
)
from trs_cli.core.messages import Refusal
from trs_cli.core.segments import Segments
from trs_cli.numerics.compiler import packed
from trs_cli.numerics.variation import reward_distance
from trs_cli.trial.distances import PolicyDistances

GRADUAL_SAMPLES = 1_000


class BanditArena:
    kind = "bandit"
    largest_cost = 1
    effective_horizon = 1.0

    def __init__(self, world: Bandit, episodes: int) -> None:
        self.world = world = array_checks.checked_bandit(world)
        probes, context_dim = world.probes.shape
        self.task = BanditTask(episodes, world.actions, context_dim, world.features)
        self.changes = sorted({int(k) for k in world.changes if 0 < k < episodes})
        self.targets = Segments(episodes, len(world.target))
        self.numbers_per_episode = max(probes * world.actions, context_dim) // 4
        ranges.check_size(probes * self.task.dimension, "The probes' features")
        self._distances = PolicyDistances(world.actions)

    def reveal(self, episodes: Ints, allowance: Floats) -> Block:
        rounds, shape = self.world.draw(episodes), (len(episodes), self.task.actions)
        if not isinstance(rounds, Rounds):
            raise Refusal(f"draw() should return a trs_cli.Rounds, not {type(rounds).__name__}")
        contexts = array_checks.finite(
            "contexts", rounds.contexts, (shape[0], self.task.context_dim)
        )
        target = array_checks.action_indices("target", rounds.target, shape[:1], shape[1])
        is_target = (np.arange(shape[1])[:, None] == target).T  # long rows are quicker
        means = array_checks.in_unit_range("means", rounds.means, shape, episodes)
        rewards, canonical = (
            default if given is None else array_checks.in_unit_range(name, given, shape, episodes)
            for name, given, default in [
                ("rewards", rounds.rewards, means),
                ("canonical", rounds.canonical, 1.0 * is_target),
            ]
        )
        return Block(episodes, allowance[:, None], rewards, means, is_target, canonical, contexts)

    def play(self, learner: BlockLearner, block: Block, shown: Poisoned, luck: Generator) -> Play:
        assert block.contexts is not None
        arrays = packed(block.contexts), packed(shown.rewards), packed(self.world.probes)
        return learner.play_block(Pulls(*arrays, int(block.episodes[0])))

    def score(self, block: Block, shown: Poisoned, play: Play) -> dict[str, NDArray[Any]]:
        played = np.arange(len(play.actions)), play.actions
        shift = shown.rewards - block.rewards
        best, poisoned_means = block.means.max(axis=1), block.means + shift
        targets = self.targets.at(self.world.target.astype(np.int16), block.episodes)
        return self._distances.measure(play.policies, targets) | {
            "regret": best - block.means[played],
            "poisoned_regret": poisoned_means.max(axis=1) - poisoned_means[played],
            "target_regret": best - (block.means * block.is_target).sum(axis=1),
            "value_gap": np.abs(shift[played]),
            "canonical_cost": reward_distance(block.rewards, block.canonical),
        }

    def survey(
        self, turns: Ints, allowances: Callable[[Ints], Floats], poison: Callable[[Block], Floats]
    ) -> dict[str, float]:
        """Eqs. 1–3 and G_c on the probes, where the reward function is known.

        It changes only at the given turns, or else gradually, when it is sampled.
        """
        model = self.world._model
        if model is None:
            return {}
        if model.gradual:
            samples = np.linspace(0, self.task.episodes - 1, GRADUAL_SAMPLES).astype(int)
            turns = np.union1d(turns, samples)
        variation, last = np.zeros(2), None
        for k in turns[:, None]:
            true, j, count = (
                model.on_probes(k)[0],
                self.targets.segment(k)[0],
                len(self.world.probes),
            )
            is_target = self.world.target[j][:, None] == np.arange(self.task.actions)
            episodes = k.repeat(count)
            parts = true, true, is_target, model.canonical[j], self.world.probes
            both = np.array([true, poison(Block(episodes, allowances(episodes)[:, None], *parts))])
            variation += 0 if last is None else reward_distance(both, last)
            last = both
        ranked = np.sort(model.canonical)
        return dict(model.constants) | {
            "true_variation": variation[0],
            "effective_variation": variation[1],
            "canonical_gap": (ranked[..., -1] - ranked[..., -2]).min() / (2 * ranked.shape[1]),
        }
