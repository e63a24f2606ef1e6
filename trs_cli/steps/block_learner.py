"""A learner with `play_block`, as compiled steps: it plays first, and the loop replays that."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trs_cli.core import array_checks
from trs_cli.core.interfaces import (
    BanditTask,
    Episodes,
    Ints,
    Play,
    Policy,
    Preview,
    Pulls,
    Task,
)
from trs_cli.core.messages import Breach
from trs_cli.numerics.compiler import method
from trs_cli.numerics.linking import call_python, callback
from trs_cli.steps.chances import POLICY
from trs_cli.steps.learner import Situation


class Replay(NamedTuple):
    actions: Ints  # [longest block, H], by episode modulo that length
    show: int

    @method
    def plan(self, episode: int, policy: Policy) -> None:
        call_python(self.show, (episode,))

    @method
    def act(self, situation: Situation) -> int:
        return self.actions[situation.episode % len(self.actions), situation.h]


def adapt(play_block: Callable[[Any], Play], task: Task) -> Replay:
    stage, first = task._stage, 0
    policies: NDArray[Any] = np.zeros(0)
    actions = np.zeros((stage.longest_block, task.horizon), np.intp)

    def play(ahead: Preview) -> None:
        nonlocal policies, first
        block, count, first = ahead.block, len(ahead.block.episodes), int(ahead.block.episodes[0])
        if isinstance(task, BanditTask):
            assert block.contexts is not None
            played = play_block(Pulls(block.contexts, block.rewards, stage.probes, first))
            steps, points = (), (len(stage.probes),)
            first += 1  # a bandit's policies are those after each update
        else:
            assert block.transitions is not None and ahead.luck is not None
            models = block.transitions, block.rewards
            played = play_block(Episodes(*models, task.initial, ahead.luck, first))
            steps, points = (task.horizon,), (task.horizon, task.states)  # type: ignore[assignment]
        if not isinstance(played, Play):
            raise Breach(f"play_block() should return a Play, not {type(played).__name__}")
        name, shape = "the learner's actions", (count, *points)
        chosen = array_checks.action_indices(name, played.actions, (count, *steps), task.actions)
        actions[block.episodes % len(actions)] = chosen.reshape(count, -1)
        if np.ndim(played.policies) > len(shape):
            policies = array_checks.distributions(
                POLICY, played.policies, (*shape, task.actions), block.episodes
            ).reshape(count, -1, task.actions)
        else:
            own = array_checks.action_indices(POLICY, played.policies, shape, task.actions)
            policies = own.reshape(count, -1)

    def show(episode: int) -> float:
        own = policies[max(episode - first, 0)]
        stage.policy.actions[:] = own if own.ndim == 1 else -1
        if own.ndim == 2:
            stage.policy.chances[:] = own
        return 0.0

    stage.previews.append(play)
    return Replay(actions, callback(show))
