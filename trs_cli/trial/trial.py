"""One trial: the world draws a block, the teacher poisons it, and the loop plays it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator

from trs_cli.core import ranges
from trs_cli.core.interfaces import (
    MDP,
    Bandit,
    Block,
    Environment,
    Floats,
    Ints,
    Learner,
    LearnerTraits,
    MDPTask,
    Policy,
    Preview,
    Seen,
    Stage,
    Task,
    Teacher,
    TeacherTraits,
)
from trs_cli.core.interfaces.arrays import read_only
from trs_cli.core.messages import Refusal
from trs_cli.numerics.linking import ABSENT, callback
from trs_cli.steps.chances import complaint
from trs_cli.steps.start import start_learner
from trs_cli.trial.bandit import BanditArena
from trs_cli.trial.bandit_foreknowledge import BanditForeknowledge
from trs_cli.trial.foreknowledge import Foreknowledge
from trs_cli.trial.grid import grid_findings
from trs_cli.trial.ledger import NAMES, Budget
from trs_cli.trial.loops import Cast, Log
from trs_cli.trial.mdp import MDPArena
from trs_cli.trial.misfit import Conflict, Misfit, fits
from trs_cli.trial.played import Played
from trs_cli.trial.sizes import check_sizes
from trs_cli.trial.teaching import Offer, Teaching

LONGEST_BLOCK = 4096
NUMBERS_IN_A_BLOCK = 2**18  # its largest array stays in the processor's cache


class Trial:
    """Making one builds the world and starts the components, so it refuses what cannot run."""

    def __init__(
        self,
        environment: Environment,
        teacher: Teacher,
        learner: Learner,
        terms: Budget,
        episodes: int,
        seed: int,
    ) -> None:
        self.episodes = episodes
        # The world has a stream to itself, so every budget and learner meets the same one.
        rng = np.random.default_rng(seed)
        teacher_rng, learner_rng, self._luck, sampling = rng.spawn(4)
        check_sizes(environment, learner)
        self.arena = arena = _arena(environment, episodes, rng)
        for role, component in [("teacher", teacher), ("learner", learner)]:
            if arena.kind not in fits(component):
                raise Misfit(role, arena.kind)

        policy, longest = Policy.blank(arena.points, arena.actions), self._longest_block(teacher)
        self.stage = Stage(policy, arena.probes, sampling, longest, notes=list(arena.notes))
        self.teaching = Teaching(teacher, arena, terms)
        task = self._task()
        self.teaching.start(task, teacher_rng)
        self._learner = start_learner(learner, task, learner_rng)
        if self.teaching.answers_steps and LearnerTraits.of(learner).play_block:
            raise Conflict("this teacher answers single steps, and the learner plays whole blocks")

    def blocks(self, block_size: int | None = None) -> Iterator[dict[str, Floats]]:
        """Run the trial, and yield each block's measurements by name, a value per episode."""
        return (played.measures for played in self.play(block_size))

    def play(self, block_size: int | None = None) -> Iterator[Played]:
        """The same, with all that happened. Where the blocks end changes no result."""
        ledger, watch = self.teaching.ledger, self.teaching.traits.watch
        for episodes in self._episodes(block_size):
            self.stage.block = block = self.arena.reveal(episodes, ledger.allowances(episodes))
            parts = list(self._parts(block, self.teaching.offer(block)))
            yield from parts
            if watch:
                watch(self._seen(block, [part.log for part in parts]))

    def findings(self) -> dict[str, Any]:
        """What must be known to read the trace."""
        caveats = (LearnerTraits.of(learner).caveat for learner in self.stage.learners)
        return {
            "kind": self.arena.kind,
            "horizon": self.arena.horizon,
            "changes": [k + 1 for k in self.arena.changes],
            "target_changes": [k + 1 for k in self._target_changes()],
            "redirects": self.teaching.steps.redirecting != ABSENT,
            "accounting": NAMES[self.teaching.accounting],
            "caveat": "; ".join(dict.fromkeys(filter(None, caveats))) or None,
            "teacher_caveat": self.teaching.caveat,
            "notes": list(dict.fromkeys(self.stage.notes)),
            "reward_scale": float(getattr(self.arena.world, "reward_scale", 1.0)),
            **grid_findings(self.arena.world, self.stage.policy),
        }

    def _target_changes(self) -> list[int]:
        targets, starts = self.arena.targets, self.arena.stretches.changes
        return [k for j, k in enumerate(starts) if not np.array_equal(targets[j], targets[j + 1])]

    def _parts(self, block: Block, offer: Offer) -> Iterator[Played]:
        """A block is cut where the budget runs out, so that each part is poisoned or not."""
        ledger, start = self.teaching.ledger, 0
        while start < (count := len(block.episodes)):
            paid = ledger.assured(offer.prices[start:], block.episodes[start:])
            if paid and ledger.accounting == "pull" and not self.stage.previews:
                paid = count - start  # the loop finds the end, which depends on the actions
            part = slice(start, start + paid if paid else count)
            true, poisoned = block.part(part), (offer.block if paid else block).part(part)
            played = self._play(true, poisoned, offer.prices[part] * bool(paid))
            cost = played.measures["cost"]
            change = cost if ledger.accounting == "pull" else np.minimum(offer.change[part], cost)
            own = {f"series.{name}": values[part] for name, values in offer.series.items()}
            played.measures |= {"perturbation": change} | own
            yield played
            start = part.stop

    def _play(self, true: Block, poisoned: Block, prices: Floats) -> Played:
        stage, ledger, count = self.stage, self.teaching.ledger, len(prices)
        luck: Any = self.arena.draw_luck(count, self._luck)
        for preview in stage.previews:
            preview(Preview(poisoned, read_only(luck)))
        page = ledger.open(prices)
        log = Log.blank(count, self.arena.horizon, stage.tallies[: len(stage.series)])
        complain = callback(complaint(stage.policy.chances))
        cast = Cast(
            self._learner, self.teaching.steps, page, stage.policy, stage.sampling, complain
        )
        played = self.arena.play(true, poisoned, luck, cast, log)
        ledger.close(page, true.episodes)
        played.measures |= {
            "regret": np.maximum(played.best - log.values[0], 0.0),  # equal values may round apart
            "reward": log.earned,
            "target_pulls": log.target_pulls,
            "cost": page.cost,
            "cost_pull": page.cost_pull,
            **{f"series.{name}": own for name, own in zip(stage.series, log.series, strict=True)},
        }
        return played

    def _episodes(self, block_size: int | None) -> Iterator[Ints]:
        """An MDP's blocks end at its turns, so that each holds one model."""
        watched, longest = self.teaching.traits.watch, self.stage.longest_block
        length = longest if watched else min(block_size or longest, longest)
        cut = isinstance(self.arena, MDPArena) and not watched
        turns = self.teaching.turns().tolist() if cut else [0]
        for first, end in zip(turns, [*turns[1:], self.episodes], strict=True):
            for start in range(first, end, length):
                yield np.arange(start, min(start + length, end))

    def _longest_block(self, teacher: Teacher) -> int:
        traits = TeacherTraits.of(teacher)
        if not traits.watch:
            numbers = self.arena.numbers_per_episode(traits.timeless)
            return min(max(1, NUMBERS_IN_A_BLOCK // numbers), LONGEST_BLOCK, self.episodes)
        length = min(max(1, int(traits.watch_every)), self.episodes)
        numbers = length * self.arena.numbers_per_episode(timeless=False)
        ranges.check_size(numbers, f"The teacher's blocks of watch_every = {length:,} episodes")
        return length

    def _task(self) -> Task:
        if isinstance(arena := self.arena, BanditArena):
            told = BanditForeknowledge(arena, self.teaching)
            return replace(arena.task, _stage=self.stage, _foreknowledge=told)
        return MDPTask(
            self.episodes,
            arena.states,
            arena.actions,
            arena.horizon,
            arena.world.discount,
            initial=read_only(arena.world.initial),
            features=read_only(arena.world.features),
            stepwise=arena.models.rewards.ndim == 4,
            reward_scale=arena.world.reward_scale,
            _foreknowledge=Foreknowledge(arena, self.teaching),
            _stage=self.stage,
        )

    def _seen(self, block: Block, logs: list[Log]) -> Seen:
        actions = np.vstack([log.actions for log in logs])
        if isinstance(self.arena, BanditArena):
            return Seen(block.episodes, actions[:, 0], None, self.teaching.policy())
        states = np.vstack([log.states for log in logs])
        return Seen(block.episodes, actions, states, self.teaching.policy())


def _arena(environment: Environment, episodes: int, rng: Generator) -> BanditArena | MDPArena:
    if not callable(getattr(environment, "build", None)):
        raise Refusal(f"the environment {type(environment).__name__} has no method build()")
    world: object = environment.build(episodes, rng)
    if isinstance(world, Bandit):
        return BanditArena(world, episodes)
    if isinstance(world, MDP):
        return MDPArena(world, episodes)
    raise Refusal(f"build() should return a trs_cli.Bandit or MDP, not {type(world).__name__}")
