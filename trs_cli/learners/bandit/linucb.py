"""LinUCB that forgets by a discount (the TRS paper's learner), a window, restarts or not at all."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from trs_cli.core import ranges
from trs_cli.core.interfaces import BanditTask, Floats, Ints, Play, Pulls
from trs_cli.learners.bandit.linear import LinearLearner
from trs_cli.numerics import ridge
from trs_cli.numerics.compiler import kernel
from trs_cli.numerics.ridge import Queries, Regression


class Memory(NamedTuple):
    """How to forget, and the last samples, which a window must take back."""

    discount: float
    window: int
    period: int
    contexts: Floats
    actions: Ints
    rewards: Floats

    @classmethod
    def of(cls, task: BanditTask, discount: float, window: int | None, period: int) -> "Memory":
        kept = window if window and window < period else 1
        ranges.check_size(kept * task.context_dim, f"The samples of learner.window={window}")
        samples = np.zeros((kept, task.context_dim)), np.zeros(kept, np.intp), np.zeros(kept)
        return cls(discount, window or period, period, *samples)


@dataclass
class LinUCB(LinearLearner):
    """Play the highest φᵀV⁻¹b + α·sqrt(φᵀV⁻¹φ); then V ← γV + φφᵀ + (1 − γ)λI, b ← γb + rφ.

    The ridge is added back each round, so no rank-one update of V⁻¹ gives this learner.
    """

    exploration: ranges.Scale
    discount: ranges.PositiveShare = 1.0
    window: ranges.Count | None = None
    period: ranges.Count | None = None

    def start(self, task: BanditTask, rng: Generator) -> None:
        super().start(task, rng)
        self.memory = Memory.of(task, self.discount, self.window, self.period or task.episodes + 1)

    def _fill(self, pulls: Pulls, queries: Queries, play: Play) -> None:
        play_linucb(pulls, self.model, queries, self.memory, self.exploration, play)


@kernel
def play_linucb(
    pulls: Pulls, model: Regression, queries: Queries, memory: Memory, alpha: float, play: Play
) -> None:
    rounds = len(pulls.contexts)
    for t in range(rounds + 1):
        context = pulls.contexts[min(t, rounds - 1)]
        ridge.fit(model)
        ridge.predict(model, queries, context)
        action = ridge.choose(queries, alpha, play, t)
        if t < rounds:
            age = (pulls.first + t) % memory.period
            _remember(model, memory, age, context, action, pulls.rewards[t, action])


@kernel
def _remember(
    model: Regression, memory: Memory, age: int, context: Floats, action: int, reward: float
) -> None:
    ridge.discount(model, memory.discount)
    ridge.add(model, context, action, reward, 1.0)
    if memory.window < memory.period:
        slot = age % memory.window
        if age >= memory.window:
            weight = -(memory.discount**memory.window)
            old_action, old_reward = memory.actions[slot], memory.rewards[slot]
            ridge.add(model, memory.contexts[slot], old_action, old_reward, weight)
        for i in range(len(context)):
            memory.contexts[slot, i] = context[i]
        memory.actions[slot], memory.rewards[slot] = action, reward
    if age == memory.period - 1:
        ridge.discount(model, 0.0)
