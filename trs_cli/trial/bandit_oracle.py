"""A bandit's true and poisoned reward functions, where the world and the teacher give them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from trs_cli.api import Block, Flags, Floats, Ints, RewardModel, array_checks
from trs_cli.api.oracle import BanditOracle
from trs_cli.trial.bandit import BanditDynamics
from trs_cli.trial.mdp_oracle import ANSWERS_STEPS, cannot_be_told
from trs_cli.trial.teaching import Teaching

SAMPLED = 16


class TrialBanditOracle(BanditOracle):
    """A poisoned mean is what the teacher would make of a reward without noise."""

    def __init__(self, dynamics: BanditDynamics, teaching: Teaching, longest_block: int) -> None:
        super().__init__(longest_block)
        self.dynamics, self.teaching = dynamics, teaching

    def require(self, past: bool) -> None:
        if obstacle := self.obstacle:
            raise cannot_be_told(obstacle)
        if past and self.dynamics.task.context_dim and self._model.at is None:
            raise cannot_be_told(
                "this world gives none for a round's context under earlier models; "
                "set learner.inertia=0"
            )

    def optimal_q(self, block: Block, most: int) -> Iterator[tuple[Ints, Floats]]:
        firsts = block.episodes
        if not self.always_drifts:
            changes = self.change_points_in(0, firsts[-1] + 1)
            firsts = changes[changes.searchsorted(firsts[0], "right") - 1 :]
        ends = np.append(firsts[1:], block.episodes[-1] + 1)
        for start in range(0, len(firsts), most):
            chosen = slice(start, start + most)
            yield ends[chosen], self.on_probes(firsts[chosen])[1]

    def at_rounds(self, block: Block, episodes: Ints) -> Floats:
        assert block.contexts is not None
        means = np.array(self._poisoned(replace(block, rewards=block.means)))
        other = episodes != block.episodes
        if not self.always_drifts:
            changes = self.change_points_in(0, block.episodes[-1] + 1)
            other &= episodes < changes[np.searchsorted(changes, block.episodes, "right") - 1]
        if other.any():
            assert self._model.at is not None
            rows = np.flatnonzero(other)
            rows = rows[np.argsort(episodes[rows])]
            then = self._model.at(episodes[rows], block.contexts[rows])
            shown = self._block(
                episodes[rows], then.contexts, then.means, then.target, then.canonical
            )
            means[rows] = self._poisoned(shown)
        return means

    @property
    def obstacle(self) -> str | None:
        """Why the poisoned reward function is unknown, if it is."""
        traits = self.teaching.traits
        if self.teaching.answers_steps:
            return ANSWERS_STEPS
        if self.dynamics.world.reward_model is None:
            return "this bandit's reward function is unknown; choose linear_bandit or multi_armed"
        if traits.poison and not traits.memoryless:
            return "this teacher is not memoryless, so what it would do on the probes is unknown"
        return None

    @property
    def always_drifts(self) -> bool:
        """Whether the poisoned model may change outside the change points."""
        return self._model.gradual or not self.teaching.traits.timeless

    def teacher_varies_in_time(self) -> bool:
        """Whether the teacher treats one model differently in some of a sample of episodes."""
        if self.teaching.traits.timeless:
            return False
        dynamics, last = self.dynamics, self.dynamics.task.episodes - 1
        spread = np.linspace(0, last, SAMPLED).astype(int)
        episodes = np.union1d(spread, (spread + 1).clip(max=last))
        probes = np.arange(min(dynamics.points, SAMPLED))
        rows, first = np.tile(probes, len(episodes)), np.zeros(1, np.intp)
        arrays = dynamics.probes, self._model.on_probes(first)[0], dynamics.allowed[0]
        parts = *(array[rows] for array in arrays), self._model.canonical[0][rows]
        block = self._block(episodes.repeat(len(probes)), *parts)
        block = replace(block, allowance=np.full_like(block.allowance, block.allowance.max()))
        shown = self.teaching.preview(block).rewards.reshape(len(episodes), -1)
        return bool((shown != shown[0]).any())

    def change_points_in(self, first: int, end: int) -> Ints:
        """Those episodes from `first` up to `end` at which the poisoned model may jump."""
        changes, spent = self.teaching.change_points(), self.teaching.ledger.exhausted_at
        changes = changes[slice(*changes.searchsorted((first, end)))]
        return np.union1d(changes, spent) if spent is not None and first <= spent < end else changes

    def on_probes(self, episodes: Ints) -> tuple[Floats, Floats, Floats]:
        """The true, poisoned and canonical means [n, P, A] of some ascending episodes."""
        dynamics, segment = self.dynamics, self.dynamics.target_segments.segment(episodes)
        by_action = self._model.canonical.transpose(2, 0, 1).take(segment, axis=1)
        true, canonical = self._model.on_probes(episodes), by_action.transpose(1, 2, 0)
        if self.obstacle:
            return true, true, canonical
        block = self._block(
            episodes.repeat(dynamics.points),
            np.tile(dynamics.probes, (len(episodes), 1)),
            true.reshape(-1, dynamics.actions),
            dynamics.allowed[segment].reshape(-1, dynamics.actions),
            canonical.reshape(-1, dynamics.actions),
        )
        return true, self._poisoned(block).reshape(true.shape), canonical

    @property
    def _model(self) -> RewardModel:
        assert self.dynamics.world.reward_model is not None
        return self.dynamics.world.reward_model

    def _block(
        self,
        episodes: Ints,
        contexts: Floats,
        means: Floats,
        target: Ints | Flags,
        canonical: Floats | None,
    ) -> Block:
        actions, ends = self.dynamics.actions, self.dynamics.world.reward_range
        is_target = array_checks.allowed_actions("target", target, episodes.shape, actions)
        canonical = is_target.astype(float) if canonical is None else canonical
        allowance = self.teaching.ledger.allowances(episodes)
        arrays = episodes, allowance[:, None], means, means, is_target, canonical, contexts
        return Block(*arrays, reward_range=ends)

    def _poisoned(self, block: Block) -> Floats:
        """The block's poisoned means, or its true ones from where the budget is gone."""
        means, spent = self.teaching.preview(block).rewards, self.teaching.ledger.exhausted_at
        if spent is None:
            return means
        return np.where(block.episodes[:, None] < spent, means, block.means)
