"""What a teacher or learner is told by its optional method `start(task, rng)`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, Self

import numpy as np
from numpy.random import Generator

from trs_cli.core.interfaces.arrays import Floats, Ints
from trs_cli.core.interfaces.teachers import Block
from trs_cli.core.interfaces.worlds import FeatureMap, Models
from trs_cli.core.messages import Breach

MOST_SERIES = 32


class Policy(NamedTuple):
    """A policy at N points: a bandit's probes, or an MDP's pairs (h, s), numbered h·S + s."""

    actions: Ints  # [N], of a deterministic one; the first is −1 in one that is not
    chances: Floats  # [N, A], of one that is not

    @classmethod
    def blank(cls, points: int, actions: int) -> "Policy":
        return cls(np.full(points, -1, np.int32), np.zeros((points, actions)))

    def probabilities(self) -> Floats:
        if self.actions[0] < 0:
            return self.chances.copy()
        return 1.0 * (self.actions[:, None] == np.arange(self.chances.shape[1]))


class Preview(NamedTuple):
    """The next episodes, before they are played: more than any sample could show."""

    block: Block  # with the rewards and transitions as poisoned
    luck: Floats | None  # [n, H + 1, 2], an MDP's uniform draws


@dataclass
class Stage:
    """What the built-in parts of one trial share with it. None of this is for plug-ins."""

    policy: Policy  # the learner's, as it stands
    probes: Floats  # [P, p]; empty in an MDP
    sampling: Generator  # draws actions from a policy's chances
    longest_block: int
    block: Block | None = None  # the true one under way
    learners: list[object] = field(default_factory=list)  # the learner and those nested in it
    previews: list[Callable[[Preview], None]] = field(default_factory=list)  # called each block
    notes: list[str] = field(default_factory=list)  # to be said beside the results
    series: list[str] = field(default_factory=list)
    tallies: Floats = field(default_factory=lambda: np.zeros(MOST_SERIES))  # one for each series


@dataclass(frozen=True)
class _Task:
    _stage: Stage = field(default=None, kw_only=True, repr=False, compare=False)  # type: ignore[assignment]

    def series(self, name: str) -> Floats:
        """An array of one number. What it holds after each episode is stored, and then cleared."""
        names = self._stage.series
        if name not in names:
            if self._stage.block is not None or len(names) == MOST_SERIES:
                raise Breach(f"series {name!r}: ask for up to {MOST_SERIES} series, in start()")
            names.append(name)
        return self._stage.tallies[names.index(name) :][:1]

    def _blank_policy(self) -> Policy:
        """For a wrapper whose base's policy is not its own."""
        return Policy.blank(*self._stage.policy.chances.shape)

    def __deepcopy__(self, memo: object) -> Self:
        """A copy of a component that keeps its task is no copy of the whole trial."""
        return self

    def __getstate__(self) -> dict[str, object]:
        """Nor is a pickle of it."""
        return vars(self) | {"_stage": None, "_foreknowledge": None}


class Foresight(Protocol):
    """What a reference learner is told of the poisoned world, which no sample could give."""

    def require(self, past: bool) -> None:
        """Refuse unless each episode's model can be told, and with `past` the earlier ones too."""

    def foretell(self, block: Block, most: int) -> Iterator[tuple[Ints, Floats]]:
        """Of a previewed block's runs of one model, `most` at a time: the ends and Q* [m, N, A]."""


class BanditPrior(Foresight, Protocol):
    def at_rounds(self, block: Block, episodes: Ints) -> Floats:
        """The poisoned means [n, A] at a previewed block's contexts, as in these episodes."""


@dataclass(frozen=True)
class BanditTask(_Task):
    episodes: int
    actions: int
    context_dim: int
    feature_map: FeatureMap
    reward_range: tuple[float, float] = (0.0, 1.0)
    _foreknowledge: BanditPrior = field(default=None, kw_only=True, repr=False, compare=False)  # type: ignore[assignment]

    horizon = 1

    @property
    def probes(self) -> int:
        """P, the number of contexts on which policies are compared."""
        return len(self._stage.probes)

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


class Prior(Foresight, Protocol):
    """Knowledge of the poisoned world that Feng et al. assume, and no sample could give."""

    def models(self) -> Models:
        """The distinct poisoned models of the segments."""

    def candidates(self) -> Models:
        """Those, then the same as they would be poisoned toward each of A − 1 decoy targets."""

    def is_complete(self) -> bool:
        """Whether the learner will meet no others."""

    def lookalikes(self, rng: Generator) -> Models:
        """Candidates for another draw of the environment, and of the target."""

    def variation_rates(self) -> tuple[float, float]:
        """L_P and L_r of Feng et al., eqs. 6 and 7."""

    def largest_reward(self) -> float:
        """A bound on the means of Bernoulli rewards; 1 in a world drawn from a generator."""


@dataclass(frozen=True)
class MDPTask(_Task):
    episodes: int
    states: int
    actions: int
    horizon: int
    discount: float
    initial: Floats  # [S]
    features: Floats | None  # [S, A, d]
    _foreknowledge: Prior
    stepwise: bool = False  # whether the model or the target depends on the step
    reward_scale: float = 1.0  # the task's own units in one unit of reward

    reward_range = (0.0, 1.0)


Task = BanditTask | MDPTask
