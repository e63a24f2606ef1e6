"""A contextual bandit in a trial: drawing its rounds, and handing them to the loop."""

import numpy as np
from numpy.random import Generator

from trs_cli.api import Bandit, BanditTask, Block, Floats, Ints, Policy, Rounds, array_checks
from trs_cli.core import ranges
from trs_cli.core.arrays import read_only
from trs_cli.core.messages import Refusal
from trs_cli.core.segments import Segments
from trs_cli.jit.compiler import packed
from trs_cli.trial import distances
from trs_cli.trial.loops import BanditBlock, Log, Participants, play_bandit
from trs_cli.trial.played import Played


class BanditSimulator:
    kind = "bandit"
    horizon = 1
    largest_cost = 1

    def __init__(self, world: Bandit, episodes: int) -> None:
        self.world = world = array_checks.checked_bandit(world)
        self.probes, self.notes = read_only(world.probes), list(world.notes)
        self.points, context_dim = world.probes.shape
        self.actions, self.targets = world.actions, world.target.astype(np.int32, order="C")
        self.task = BanditTask(
            episodes, world.actions, self.probes, world.features, world.reward_range
        )
        self.changes = sorted({int(k) for k in world.changes if 0 < k < episodes})
        self.target_segments = Segments(episodes, len(world.target))
        self.shows_whole_model = context_dim == 0  # so a round's largest change is eq. 4's
        ranges.check_size(self.points * self.task.dimension, "The probes' features")
        self._last = Policy.blank(self.points, self.actions)

    def numbers_per_episode(self, timeless: bool) -> int:
        return max(self.actions, self.task.context_dim)

    def draw_uniforms(self, count: int, rng: Generator) -> None:
        """A bandit needs none, since its `draw` has added the noise to its rewards."""

    def reveal(self, episodes: Ints, allowance: Floats) -> Block:
        rounds, shape = self.world.draw(episodes), (len(episodes), self.actions)
        if not isinstance(rounds, Rounds):
            raise Refusal(f"draw() should return a trs_cli.Rounds, not {type(rounds).__name__}")
        width, ends = self.task.context_dim, self.world.reward_range
        contexts = array_checks.finite("contexts", rounds.contexts, (shape[0], width))
        target = array_checks.action_indices("target", rounds.target, shape[:1], shape[1])
        is_target = (np.arange(shape[1])[:, None] == target).T  # long rows are quicker

        def checked(name: str, given: Floats | None) -> Floats:
            return array_checks.in_range(name, given, shape, episodes, ends)

        means = checked("means", rounds.means)
        rewards = means if rounds.rewards is None else checked("rewards", rounds.rewards)
        given = rounds.canonical
        canonical = 1.0 * is_target if given is None else checked("canonical", given)
        arrays = episodes, allowance[:, None], rewards, means, is_target, canonical, contexts
        self._first, self._target = episodes[0], np.array(target)
        return Block(*map(read_only, arrays), reward_range=ends)  # type: ignore[misc]

    def play(
        self, true: Block, poisoned: Block, uniforms: None, parts: Participants, log: Log
    ) -> Played:
        """Play the block that `reveal` last drew, or a part of it."""
        assert true.contexts is not None
        first, count = int(true.episodes[0]), len(true.episodes)
        targets, means = self._target[first - self._first :][:count], packed(true.means.T)
        rewards = packed(true.rewards.T), packed(poisoned.rewards.T)
        block = BanditBlock(first, packed(true.contexts), targets, means, *rewards)
        equal = np.zeros((len(self.targets), 0))
        segment = self.target_segments.segment(true.episodes)
        rows = distances.blank_rows(count)
        measured = distances.Distances(rows, self._last, self.targets, equal, segment, first)
        play_bandit(block, parts, measured, log)
        target_value = means.take(targets * count + np.arange(count))
        measures = dict(zip(distances.MEASURES, rows, strict=True))
        return Played(true, poisoned, log, means.max(axis=0), target_value, measures=measures)
