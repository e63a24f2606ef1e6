"""What environments, teachers and learners hand to each other.

Shapes use n episodes in a block, A actions, p context dimensions, P probes, S states, H steps,
M segments and J targets. Episodes count from 0 here, and from 1 in traces and messages.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.signedinteger[Any]]
Flags = NDArray[np.bool_]
Kind = Literal["bandit", "mdp"]
FeatureMap = Literal["concatenated", "interaction"]

ROLES = ("environment", "teacher", "learner")


# Environments


@dataclass(frozen=True)
class Rounds:
    """A block of a bandit's rounds, as they truly are."""

    contexts: Floats  # [n, p]
    means: Floats  # [n, A], in [0, 1]
    target: Ints  # [n], the action to teach at each context
    rewards: Floats | None = None  # [n, A], noise included; by default the means
    canonical: Floats | None = None  # [n, A], rᶜ; by default 1 for the target and 0 otherwise


class RewardModel(NamedTuple):
    """A bandit's reward function where it is known, which lets `trs theory` measure drift."""

    on_probes: Callable[[Ints], Floats]  # episodes -> their mean rewards [n, P, A]
    canonical: Floats  # [J, P, A]
    gradual: bool
    constants: Mapping[str, float]


@dataclass(frozen=True)
class Bandit:
    actions: int
    probes: Floats  # [P, p], the contexts on which policies are compared
    target: Ints  # [P], or [J, P] for a target that moves after each of J equal stretches
    draw: Callable[[Ints], Rounds]  # called with consecutive episodes, in order
    features: FeatureMap = "interaction"
    changes: Sequence[int] = ()  # the episodes that begin a new segment
    _model: RewardModel | None = None


class Models(NamedTuple):
    transitions: Floats  # [..., S, A, S]
    rewards: Floats  # [..., S, A], the means of Bernoulli rewards

    def part(self, which: Any) -> "Models":
        return Models(self.transitions[which], self.rewards[which])


@dataclass(frozen=True)
class MDP:
    transitions: Floats  # [M, S, A, S], a model for each of M equal segments
    rewards: Floats  # [M, S, A]
    initial: Floats  # [S]
    target: Ints  # [S], or [J, S] for a target that moves after each of J equal stretches
    horizon: int
    discount: float = 1.0
    gradual: bool = False  # glide from model to model instead of jumping
    features: Floats | None = None  # [S, A, d], for linear function classes
    _redraw: Callable[[Generator], Models] | None = None  # other segments from the same generator

    @property
    def models(self) -> Models:
        return Models(self.transitions, self.rewards)


class Environment(Protocol):
    def build(self, episodes: int, rng: Generator) -> Bandit | MDP: ...


# What a teacher or learner is told by its optional method `start(task, rng)`


@dataclass(frozen=True)
class BanditTask:
    episodes: int
    actions: int
    context_dim: int
    feature_map: FeatureMap

    @property
    def dimension(self) -> int:
        """d, the length of φ(x, a)."""
        groups = 1 if self.feature_map == "concatenated" else self.actions
        return groups * self.context_dim + self.actions

    def features(self, contexts: Floats) -> Floats:
        """φ(x, a) for every action: [..., p] -> [..., A, d]."""
        one_hot = np.eye(self.actions)
        *batch, _ = contexts.shape
        if self.feature_map == "concatenated":
            tiled = np.repeat(contexts[..., None, :], self.actions, axis=-2)
            return np.concatenate([tiled, np.broadcast_to(one_hot, (*batch, *one_hot.shape))], -1)
        biased = np.concatenate([contexts, np.ones((*batch, 1))], axis=-1)
        return (one_hot[:, :, None] * biased[..., None, None, :]).reshape(*batch, self.actions, -1)


class Prior(Protocol):
    """Knowledge of the poisoned world that Feng et al. assume, and no sample could give."""

    def models(self) -> Models:
        """The distinct poisoned models of the segments."""

    def lookalikes(self, rng: Generator) -> Models:
        """The same for another draw of the environment."""

    def variation_rates(self) -> tuple[float, float]:
        """L_P and L_r of Feng et al., eqs. 6 and 7."""


@dataclass(frozen=True)
class MDPTask:
    episodes: int
    states: int
    actions: int
    horizon: int
    discount: float
    initial: Floats  # [S]
    features: Floats | None  # [S, A, d]
    _prior: Prior


Task = BanditTask | MDPTask


# Teachers


@dataclass(frozen=True)
class Block:
    """Episodes as they truly are, for a teacher to poison. The arrays are read-only."""

    episodes: Ints  # [n]
    allowance: Floats  # what the schedule grants each episode; broadcasts against the rewards
    rewards: Floats  # [n, A] with noise in a bandit, mean rewards [n, S, A] in an MDP
    means: Floats  # the same without noise
    is_target: Flags  # shaped like the rewards
    canonical: Floats  # rᶜ, shaped like the rewards
    contexts: Floats | None = None  # [n, p], in a bandit
    transitions: Floats | None = None  # [n, S, A, S], in an MDP
    canonical_transitions: Floats | None = None  # [n, S, A, S], in an MDP


@dataclass(frozen=True)
class Poisoned:
    """What the learner will meet instead.

    Eq. 4 takes a supremum over all contexts, and a bandit's round shows only one. So a teacher
    may declare a `cost` there, at least its largest change. In an MDP, and where none is declared,
    it is charged the change itself.
    """

    rewards: Floats
    cost: ArrayLike | None = None  # one number, or one per episode
    transitions: Floats | None = None


@dataclass(frozen=True)
class Seen:
    """What a teacher with a method `watch(seen)` is shown after each block."""

    episodes: Ints  # [n]
    actions: Ints  # [n] in a bandit, [n, H] in an MDP
    states: Ints | None  # [n, H + 1], in an MDP
    policy: Floats  # the latest: [P, A] on a bandit's probes, [H, S, A] in an MDP


class Teacher(Protocol):
    def poison(self, block: Block) -> Poisoned: ...


# Learners


class BanditLearner(Protocol):
    def policy(self, contexts: Floats, /) -> ArrayLike:
        """Action probabilities [m, A] at contexts [m, p]. It must change no state."""

    def update(self, context: Floats, action: int, reward: float, /) -> None: ...


class MDPLearner(Protocol):
    def policy(self) -> ArrayLike:
        """Action probabilities [H, S, A]. It must change no state."""

    def update(self, states: Ints, actions: Ints, rewards: Floats, /) -> None:
        """Learn from one episode's H + 1 states, H actions and H rewards."""


# The fast path. Built-in learners take a whole block, and read only the rewards that they earn.


class Pulls(NamedTuple):
    """A block of a poisoned bandit."""

    contexts: Floats  # [n, p]
    rewards: Floats  # [n, A]
    probes: Floats  # [P, p]
    first: int  # the number of episodes before these


class Episodes(NamedTuple):
    """A block of a poisoned MDP, with the uniform draws that decide what happens in it."""

    transitions: Floats  # [n, S, A, S]
    rewards: Floats  # [n, S, A]
    initial: Floats  # [S]
    luck: Floats  # [n, H + 1, 2]: for the state at each step, and for its reward
    first: int


class Play(NamedTuple):
    """What a learner did. Its policies are actions if it is deterministic, else probabilities."""

    actions: Ints  # [n] in a bandit, [n, H] in an MDP
    policies: NDArray[Any]  # [n, P] after each update, or [n, H, S] as played; or with a last A
    states: Ints | None = None  # [n, H + 1], in an MDP


class BlockLearner(Protocol):
    def play_block(self, block: Any, /) -> Play:
        """Play `Pulls` or `Episodes`."""


Learner = BanditLearner | MDPLearner | BlockLearner
