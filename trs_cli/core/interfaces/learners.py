"""The forms that a learner may take. All of them go through the same loops."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from trs_cli.core.interfaces.arrays import Floats, Ints
from trs_cli.core.interfaces.traits import Traits


class BanditLearner(Protocol):
    def policy(self, contexts: Floats, /) -> ArrayLike:
        """Action probabilities [m, A] at contexts [m, p]. It must change no state."""

    def update(self, context: Floats, action: int, reward: float, /) -> None: ...


class MDPLearner(Protocol):
    def policy(self) -> ArrayLike:
        """Action probabilities [H, S, A]. It must change no state."""

    def update(self, states: Ints, actions: Ints, rewards: Floats, /) -> None:
        """Learn from one episode's H + 1 states, H actions and H rewards."""


class CompiledLearner(Protocol):
    def start(self, task: Any, rng: Generator, /) -> tuple[Any, ...]:
        """A named tuple whose compiled methods are the steps of `steps/learner.py`."""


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
        """Play `Pulls` or `Episodes` by itself. No teacher can answer its single steps."""


Learner = BanditLearner | MDPLearner | CompiledLearner | BlockLearner


@dataclass(frozen=True)
class LearnerTraits(Traits):
    policy: Callable[..., ArrayLike] | None = None
    update: Callable[..., None] | None = None
    play_block: Callable[[Any], Play] | None = None
    diagnostics: Mapping[str, ArrayLike] | None = None  # totals for `trs theory`, read at the end

    @classmethod
    def of(cls, component: object) -> Self:
        """Unless it says what it fits, its `policy` does: a bandit's takes the contexts."""
        traits = super().of(component)
        if traits.policy is None or hasattr(component, "fits"):
            return traits
        own = [p for p in inspect.signature(traits.policy).parameters.values() if p.name != "self"]
        needs = any(p.default is p.empty and p.kind < p.VAR_POSITIONAL for p in own)
        return replace(traits, fits=("bandit",) * bool(own) + ("mdp",) * (not needs))

    @classmethod
    def _means(cls, name: str, member: Any, members: dict[str, Any]) -> bool:
        if name == "diagnostics":
            return isinstance(member, Mapping) and all(
                isinstance(key, str) and isinstance(own, Real | np.ndarray)
                for key, own in member.items()
            )
        return super()._means(name, member, members)
