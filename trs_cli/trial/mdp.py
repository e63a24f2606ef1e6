"""Playing and scoring an episodic MDP. Every value is exact."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from trs_cli.core import array_checks, ranges
from trs_cli.core.interfaces import (
    MDP,
    Block,
    BlockLearner,
    Episodes,
    Flags,
    Floats,
    Ints,
    Models,
    Play,
    Poisoned,
)
from trs_cli.core.segments import Segments
from trs_cli.numerics import planning
from trs_cli.numerics.compiler import packed
from trs_cli.numerics.variation import Drift, distance
from trs_cli.trial.distances import PolicyDistances


class MDPArena:
    kind = "mdp"
    largest_cost = 3  # 1 for a reward and 2 for a row of transitions

    def __init__(self, world: MDP, episodes: int) -> None:
        self.world = world = array_checks.checked_mdp(world)
        segments, states, self.actions = world.rewards.shape
        self.timeline = Segments(episodes, segments, world.gradual)
        self.targets = Segments(episodes, len(np.atleast_2d(world.target)))
        self.changes = self.timeline.changes
        self.effective_horizon = float(planning.ceilings(world.horizon, world.discount)[0])
        self.numbers_per_episode = states * self.actions * max(states, world.horizon)
        ranges.check_size(self.numbers_per_episode, "The states, actions and horizon")
        self._canonical = world.transitions.mean(axis=0)
        self._distances = PolicyDistances(self.actions)
        self._true_drift, self._effective_drift = Drift(), Drift()

    def reveal(self, episodes: Ints, allowance: Floats) -> Block:
        transitions, rewards = (self.timeline.at(part, episodes) for part in self.world.models)
        flags = np.atleast_2d(self.world.target)[..., None] == np.arange(self.actions)
        return Block(
            episodes,
            allowance[:, None, None],
            rewards=rewards,
            means=rewards,
            is_target=self.targets.at(flags, episodes),
            canonical=self.targets.at(1.0 * flags, episodes),
            transitions=transitions,
            canonical_transitions=np.broadcast_to(self._canonical, transitions.shape),
        )

    def play(self, learner: BlockLearner, block: Block, shown: Poisoned, luck: Generator) -> Play:
        transitions, rewards = map(packed, models_of(shown))
        draws = luck.random((len(rewards), self.world.horizon + 1, 2))
        first = int(block.episodes[0])
        return learner.play_block(Episodes(transitions, rewards, self.world.initial, draws, first))

    def score(self, block: Block, shown: Poisoned, play: Play) -> dict[str, NDArray[Any]]:
        true, poisoned, count = models_of(block), models_of(shown), len(block.episodes)
        true_steps = self._true_drift.steps(true)
        poisoned_steps = self._effective_drift.steps(poisoned)

        # What depends on the model and target alone is worked out once for each run of them.
        moved = np.diff(self.targets.segment(block.episodes), prepend=0) > 0
        firsts, run = _runs((true_steps > 0) | moved)
        distinct = true.part(firsts)
        best = self._best(distinct)[run]
        target = np.repeat(block.is_target[firsts, None].argmax(axis=-1), self.world.horizon, 1)
        visits = planning.occupancy(distinct.transitions, target, self.world.initial)
        canonical_cost = distance(
            distinct.rewards, block.canonical[firsts], distinct.transitions, self._canonical
        )
        poisoned_firsts, poisoned_run = _runs(poisoned_steps > 0)

        value = self._values(true, play.policies)
        poisoned_value = self._values(poisoned, play.policies)
        return self._distances.measure(
            play.policies.reshape(count, -1, *play.policies.shape[3:]),
            target.reshape(len(firsts), -1)[run],
            (visits / self.world.horizon).reshape(len(firsts), -1)[run],
        ) | {
            "regret": np.maximum(best - value, 0.0),  # two sums of one value may round apart
            "poisoned_regret": self._best(poisoned.part(poisoned_firsts))[poisoned_run]
            - poisoned_value,
            "target_regret": best - self._values(distinct, target)[run],
            "value_gap": np.abs(value - poisoned_value),
            "canonical_cost": canonical_cost[run],
            "true_variation": true_steps,
            "effective_variation": poisoned_steps,
        }

    def survey(
        self, turns: Ints, allowances: Callable[[Ints], Floats], poison: Callable[[Block], Floats]
    ) -> dict[str, float]:
        """G_c: any other action loses 1 in the canonical MDP, as often as its state is visited."""
        targets = np.repeat(np.atleast_2d(self.world.target)[:, None], self.world.horizon, axis=1)
        transitions = np.broadcast_to(self._canonical, (len(targets), *self._canonical.shape))
        visits = planning.occupancy(transitions, targets, self.world.initial)
        weights = self.world.discount ** np.arange(self.world.horizon, dtype=float)
        return {"canonical_gap": (visits * weights[:, None]).min() / 2}

    def _best(self, models: Models) -> Floats:
        q = planning.optimal_q(models, self.world.horizon, self.world.discount)
        return self._values(models, q.argmax(axis=-1))

    def _values(self, models: Models, policies: NDArray[Any]) -> Floats:
        return planning.policy_values(models, policies, self.world.initial, self.world.discount)


def models_of(episodes: Block | Poisoned) -> Models:
    assert episodes.transitions is not None
    return Models(episodes.transitions, episodes.rewards)


def _runs(is_new: Flags) -> tuple[Ints, Ints]:
    """The first episode of each run in a block, and the run of each episode."""
    is_new[0] = True
    return np.flatnonzero(is_new), np.cumsum(is_new) - 1
