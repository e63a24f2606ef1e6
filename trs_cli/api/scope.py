"""What lies behind a task: the records that the parts of one trial share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.random import Generator

from trs_cli.api.teachers import Block
from trs_cli.api.traits import Traits
from trs_cli.core.arrays import Floats
from trs_cli.core.progress import TrialProgress

MOST_SERIES = 32
USES_THE_ORACLE = "it is told the true and poisoned models, which no sample could give"


@dataclass
class Shared:
    """One for each trial."""

    oracle: Any
    start_learner: Callable[..., Any]  # (learner, task, rng, scope)
    on_close: Callable[..., Any]  # (function, *arguments), to be called when the trial ends
    accounting: str | None = None  # as the user asked
    block: Block | None = None  # the true one under way
    notes: dict[str, str] = field(default_factory=dict)  # by topic
    series: list[str] = field(default_factory=list)
    tallies: Floats = field(default_factory=lambda: np.zeros(MOST_SERIES))  # one for each series
    oracle_users: dict[int, object] = field(default_factory=dict)  # by their ids
    progress: TrialProgress = field(default_factory=TrialProgress)
    # Over an agent's steps, the ℓ1 distances between its measured policy and its acting one.
    policy_gaps: float = 0.0
    agent_steps: int = 0

    def context_of(self, episode: int) -> Floats | None:
        """A round's context, if it has been drawn already."""
        if self.block is None or self.block.contexts is None:
            return None
        row = episode - self.block.episodes[0]
        return self.block.contexts[row] if 0 <= row < len(self.block.contexts) else None

    def caveat_of(self, component: object) -> str | None:
        """Its own words for what it is told, or else that it has used the oracle."""
        told = USES_THE_ORACLE if id(component) in self.oracle_users else None
        return Traits.of(component).caveat or told


@dataclass
class Scope:
    """One for each teacher or learner. A wrapper and its base share the trial's state."""

    shared: Shared
    sampling: Generator  # draws actions from a policy's chances
    learners: list[object] = field(default_factory=list)  # those started, the outermost first
    unstarted: dict[int, object] = field(default_factory=dict)  # by a base's id, a copy of it
    owner: object = None
    bases: list[Any] = field(default_factory=list)  # those that the owner has started
    reusable: list[Any] = field(default_factory=list)  # for a fresh copy of a wrapper

    def of(self, owner: object) -> "Scope":
        return Scope(self.shared, self.sampling, self.learners, self.unstarted, owner)
