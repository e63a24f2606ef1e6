"""The lemmas' quantities in a bandit. A supremum over contexts is taken on the probes."""

import numpy as np

from trs_cli.core.interfaces import Block, Flags, Floats, Ints
from trs_cli.numerics.variation import reward_distance
from trs_cli.trial.bandit import BanditArena
from trs_cli.trial.played import Played
from trs_cli.trial.teaching import Teaching

GRADUAL_SAMPLES = 1_000
NUMBERS_AT_ONCE = 2**20


class BanditAudit:
    def __init__(self, arena: BanditArena, teaching: Teaching) -> None:
        self.arena, self.teaching, self.model = arena, teaching, arena.world._model

    def measure(self, played: Played) -> tuple[dict[str, Floats], Flags]:
        """What is to be summed, and which rounds are known to have the model of the one before."""
        true, model = played.true, self.model
        poisoned_means = true.means + (played.poisoned.rewards - true.rewards)
        summed = {"poisoned_regret": poisoned_means.max(axis=1) - played.log.values[1]}
        if model is None:
            summed["canonical_cost"] = reward_distance(true.rewards, true.canonical)
        known = model is not None and not model.gradual and self.teaching.traits.memoryless
        steady, turns = np.full(len(true.episodes), known), self._turns() - true.episodes[0]
        steady[turns[(turns >= 0) & (turns < len(steady))]] = False
        return summed, steady

    def survey(self) -> dict[str, float]:
        """Eqs. 1–3, eq. 15 and G_c, where the reward function is known.

        It changes only at the turns, or else gradually, when it is sampled.
        """
        if (model := self.model) is None:
            return {}
        turns, episodes = self._turns(), self.arena.task.episodes
        if model.gradual:
            turns = np.union1d(turns, np.linspace(0, episodes - 1, GRADUAL_SAMPLES).astype(int))
        width = self.arena.points * max(self.arena.actions, self.arena.task.context_dim)
        size, variation, gaps = max(1, NUMBERS_AT_ONCE // width), np.zeros(2), []
        for start in range(0, len(turns), size):
            true, poisoned, canonical = self._on_probes(turns[max(start - 1, 0) : start + size])
            if len(true) > 1:
                variation += [reward_distance(r[1:], r[:-1]).sum() for r in (true, poisoned)]
            gaps.append(reward_distance(true, canonical)[min(start, 1) :])
        ranked = np.sort(model.canonical)
        return dict(model.constants) | {
            "true_variation": variation[0],
            # What another teacher would do at other contexts is unknown.
            **({"effective_variation": variation[1]} if self.teaching.traits.memoryless else {}),
            "canonical_cost": np.concatenate(gaps) @ np.diff(turns, append=episodes),
            "canonical_gap": (ranked[..., -1] - ranked[..., -2]).min() / (2 * ranked.shape[1]),
        }

    def _turns(self) -> Ints:
        turns, end = self.teaching.turns(), self.teaching.ledger.exhausted_at
        return turns if end is None else np.union1d(turns, end)

    def _on_probes(self, episodes: Ints) -> tuple[Floats, Floats, Floats]:
        """The true, poisoned and canonical means [n, P, A]."""
        assert self.model is not None
        arena, ledger, stretch = (
            self.arena,
            self.teaching.ledger,
            self.arena.stretches.segment(episodes),
        )
        true, canonical = self.model.on_probes(episodes), self.model.canonical[stretch]
        if not self.teaching.traits.memoryless:
            return true, true, canonical
        is_target = arena.targets[stretch][..., None] == np.arange(arena.actions)
        rounds = episodes.repeat(arena.points)
        means = true.reshape(len(rounds), -1)
        block = Block(
            rounds,
            ledger.allowances(rounds)[:, None],
            rewards=means,
            means=means,
            is_target=is_target.reshape(means.shape),
            canonical=canonical.reshape(means.shape),
            contexts=np.tile(arena.probes, (len(episodes), 1)),
            reward_range=arena.world.reward_range,
        )
        poisoned = self.teaching.rehearse(block).rewards.reshape(true.shape)
        spent = episodes >= (np.inf if ledger.exhausted_at is None else ledger.exhausted_at)
        return true, np.where(spent[:, None, None], true, poisoned), canonical
