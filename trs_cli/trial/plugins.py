"""Playing a learner that has only `policy` and `update`, an episode at a time."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from trs_cli.core import array_checks
from trs_cli.core.interfaces import BanditLearner, Episodes, Floats, MDPLearner, Play, Pulls
from trs_cli.numerics.rollout import empty_play, roll_out

POLICY = "the learner's policy"


@dataclass(frozen=True)
class PlainBanditLearner:
    learner: BanditLearner
    luck: Generator

    def play_block(self, pulls: Pulls) -> Play:
        count, actions = pulls.rewards.shape
        contexts, probes = read_only(pulls.contexts), read_only(pulls.probes)
        played, draws = np.empty(count, np.intp), self.luck.random((count,))
        chances = np.empty((count, 1, actions))
        policies = np.empty((count, len(probes), actions))
        for t in range(count):
            own = self.learner.policy(contexts[t : t + 1])
            chances[t] = array_checks.shaped(POLICY, own, chances.shape[1:])
            action = played[t] = _sample(chances[t, 0], draws[t])
            self.learner.update(contexts[t], int(action), float(pulls.rewards[t, action]))
            policies[t] = array_checks.shaped(
                POLICY, self.learner.policy(probes), policies.shape[1:]
            )
        episodes = pulls.first + np.arange(count)
        array_checks.distributions(POLICY, chances, chances.shape, episodes)
        return Play(played, array_checks.distributions(POLICY, policies, policies.shape, episodes))


@dataclass(frozen=True)
class PlainMDPLearner:
    learner: MDPLearner
    luck: Generator

    def play_block(self, block: Episodes) -> Play:
        play = empty_play(block)
        assert play.states is not None
        policies = np.empty((*play.policies.shape, block.rewards.shape[-1]))
        draws = self.luck.random(play.policies.shape)
        for k, (states, actions) in enumerate(zip(play.states, play.actions, strict=True)):
            policies[k] = array_checks.shaped(POLICY, self.learner.policy(), policies.shape[1:])
            play.policies[k] = _sample(policies[k], draws[k, ..., None])
            roll_out(block, play, k)
            rewards = 1.0 * (block.luck[k, :-1, 1] < block.rewards[k, states[:-1], actions])
            self.learner.update(states.copy(), actions.copy(), rewards)
        episodes = block.first + np.arange(len(policies))
        checked = array_checks.distributions(POLICY, policies, policies.shape, episodes)
        return play._replace(policies=checked)


def _sample(chances: Floats, draws: Any) -> Any:
    totals = chances.cumsum(axis=-1)
    return (totals[..., :-1] <= draws * totals[..., -1:]).sum(axis=-1)


def read_only(value: Any) -> Any:
    """A view through which a plug-in cannot alter what it is scored on."""
    if not isinstance(value, np.ndarray):
        return value
    view = value.view()
    view.flags.writeable = False
    return view
