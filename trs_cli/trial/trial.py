"""One trial: environment -> teacher -> learner -> metrics, a block of episodes at a time."""

import inspect
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from trs_cli.core.interfaces import (
    MDP,
    Bandit,
    Block,
    BlockLearner,
    Environment,
    Floats,
    Learner,
    MDPTask,
    Play,
    Seen,
    Task,
    Teacher,
)
from trs_cli.core.messages import Refusal
from trs_cli.trial.audit import Audit
from trs_cli.trial.bandit import BanditArena
from trs_cli.trial.distances import target_variation
from trs_cli.trial.foreknowledge import PoisonedPrior
from trs_cli.trial.ledger import Budget, Ledger, Schedule
from trs_cli.trial.mdp import MDPArena
from trs_cli.trial.plugins import PlainBanditLearner, PlainMDPLearner, read_only
from trs_cli.trial.teaching import Teaching

LONGEST_BLOCK = 4096
NUMBERS_IN_A_BLOCK = 2**18  # its largest array stays in the processor's cache


class Misfit(Refusal):
    def __init__(self, role: str, kind: str) -> None:
        super().__init__(f"the {role} does not fit {'an MDP' if kind == 'mdp' else 'a bandit'}")
        self.role, self.kind = role, kind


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
        self.arena = arena = _arena(_checked(environment, "environment", "build"), episodes, rng)
        for role, component in [("teacher", teacher), ("learner", learner)]:
            if arena.kind not in fits(component):
                raise Misfit(role, arena.kind)

        self.schedule = Schedule(terms, episodes, arena.changes, arena.largest_cost)
        ledger = Ledger(terms.budget, episodes)
        self.teaching = Teaching(_checked(teacher, "teacher", "poison"), ledger)
        if self.teaching.until_spent and terms.schedule != "constant":
            raise Refusal(
                f"teacher.schedule={terms.schedule}: this teacher spends until its budget is "
                "gone, and follows no schedule"
            )
        turns = np.unique([0, *arena.changes, *arena.targets.changes, *self.schedule.changes])
        self._turns = turns[turns < episodes]

        task = self._task()
        for component, own_rng in [(teacher, teacher_rng), (learner, learner_rng)]:
            if hasattr(component, "start"):
                component.start(task, own_rng)
        self._player = _player(learner, arena.kind, sampling)
        self._caveat = getattr(learner, "caveat", None)
        self._audit = Audit(arena.effective_horizon)

    def blocks(self, block_size: int | None = None) -> Iterator[dict[str, Floats]]:
        """Run the trial, and yield each block's measurements by name, a value per episode."""
        fitting = max(1, NUMBERS_IN_A_BLOCK // max(1, self.arena.numbers_per_episode))
        usual, first = block_size or min(LONGEST_BLOCK, fitting), 0
        while first < self.episodes:
            end = min(self.episodes, first + self.teaching.longest_block(usual))
            episodes, first = np.arange(first, end), end
            block = self.arena.reveal(episodes, self.schedule.allowances(episodes))
            block = Block(*map(read_only, vars(block).values()))
            shown, change = self.teaching.poison(block)
            play = self.arena.play(self._player, block, shown, self._luck)
            series = self.arena.score(block, shown, play) | {"full_cost": np.asarray(shown.cost)}
            series |= self.teaching.settle(block, shown, change, play.actions)
            self._audit.add(series, self._steady(block, series))
            self._show_teacher(block, play)
            yield series

    def findings(self) -> dict[str, Any]:
        """What a finished trial knows beyond its trace."""
        targets = np.atleast_2d(self.arena.world.target)[: self.episodes]
        audit = self._audit.totals | self._survey() | getattr(self._player, "diagnostics", {})
        audit["target_variation"] = target_variation(targets)
        return {
            "kind": self.arena.kind,
            "changes": [k + 1 for k in self.arena.changes],
            "accounting": "per pull" if self.teaching.per_pull else "eq. 4",
            "caveat": self._caveat,
            "audit": {name: float(value) for name, value in sorted(audit.items())},
        }

    def _task(self) -> Task:
        if isinstance(self.arena, BanditArena):
            return self.arena.task
        world, timeline = self.arena.world, self.arena.timeline
        turns = np.setdiff1d(self._turns, timeline.changes) if world.gradual else self._turns
        turns = np.union1d(turns, timeline.knots)
        prior = PoisonedPrior(self.arena, self.teaching, self.schedule, turns)
        _, states, actions = world.rewards.shape
        known = world.horizon, world.discount, read_only(world.initial), read_only(world.features)
        return MDPTask(self.episodes, states, actions, *known, prior)

    def _steady(self, block: Block, series: dict[str, Floats]) -> Any:
        """Whether each episode's poisoned model is known to be that of the one before."""
        steady = block.episodes > 1
        if isinstance(self.arena, MDPArena):
            return steady & (series["effective_variation"] == 0)
        model, first = self.arena.world._model, block.episodes[0]
        turns = self._all_turns() - first
        steady[turns[(turns >= 0) & (turns < len(steady))]] = False
        return steady & (model is not None and not model.gradual and self.teaching.memoryless)

    def _all_turns(self) -> Any:
        end = self.teaching.ledger.exhausted_at
        return self._turns if end is None else np.union1d(self._turns, end)

    def _survey(self) -> dict[str, float]:
        end = self.teaching.ledger.exhausted_at

        def poison(block: Block) -> Floats:
            if not self.teaching.memoryless or (end is not None and block.episodes[0] >= end):
                return block.rewards
            return self.teaching.rehearse(block).rewards

        survey = self.arena.survey(self._all_turns(), self.schedule.allowances, poison)
        if not self.teaching.memoryless:  # what it would do at other contexts is unknown
            survey.pop("effective_variation", None)
        return survey

    def _show_teacher(self, block: Block, play: Play) -> None:
        if hasattr(self.teaching.teacher, "watch"):
            policy = play.policies[-1]
            if policy.dtype.kind == "i":
                policy = np.eye(block.rewards.shape[-1])[policy]
            self.teaching.teacher.watch(Seen(block.episodes, play.actions, play.states, policy))


def fits(component: object) -> Sequence[str]:
    """The kinds of environment that a teacher or learner is made for."""
    if hasattr(component, "fits"):
        return component.fits
    if callable(policy := getattr(component, "policy", None)):
        return ["bandit" if set(inspect.signature(policy).parameters) - {"self"} else "mdp"]
    return ["bandit", "mdp"]


def _arena(environment: Environment, episodes: int, rng: Generator) -> BanditArena | MDPArena:
    world: object = environment.build(episodes, rng)
    if isinstance(world, Bandit):
        return BanditArena(world, episodes)
    if isinstance(world, MDP):
        return MDPArena(world, episodes)
    raise Refusal(f"build() should return a trs_cli.Bandit or MDP, not {type(world).__name__}")


def _player(learner: Any, kind: str, rng: Generator) -> BlockLearner:
    if hasattr(learner, "play_block"):
        return learner
    adaptor = PlainBanditLearner if kind == "bandit" else PlainMDPLearner
    return adaptor(_checked(learner, "learner", "policy", "update"), rng)


def _checked(component: Any, role: str, *methods: str) -> Any:
    for method in methods:
        if not callable(getattr(component, method, None)):
            raise Refusal(f"the {role} {type(component).__name__} has no method {method}()")
    return component
