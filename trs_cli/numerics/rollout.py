"""Playing episodes of an MDP. All the chance is in a block's `luck`, drawn beforehand."""

import numpy as np

from trs_cli.core.interfaces import Episodes, Floats, Ints, Play
from trs_cli.numerics.compiler import kernel


def empty_play(block: Episodes) -> Play:
    count, horizon = len(block.luck), block.luck.shape[1] - 1
    policies = np.zeros((count, horizon, len(block.initial)), np.int16)
    return Play(np.zeros((count, horizon), np.intp), policies, np.zeros((count, horizon + 1), int))


def follow(block: Episodes, policies: Ints) -> Play:
    """Play a deterministic policy [H, S] in each episode."""
    play = empty_play(block)
    play.policies[:] = policies
    _follow(block, play)
    return play


@kernel
def _follow(block: Episodes, play: Play) -> None:
    for k in range(len(block.luck)):
        roll_out(block, play, k)


@kernel
def roll_out(block: Episodes, play: Play, k: int) -> None:
    """Fill in the states and actions of episode k from its policy."""
    states = play.states
    assert states is not None
    states[k, 0] = pick(block.initial, block.luck[k, 0, 0])
    for h in range(play.actions.shape[1]):
        state = states[k, h]
        action = play.actions[k, h] = play.policies[k, h, state]
        states[k, h + 1] = pick(block.transitions[k, state, action], block.luck[k, h + 1, 0])


@kernel
def outcome(block: Episodes, play: Play, k: int, h: int) -> tuple[int, int, float, int]:
    """State, action, Bernoulli reward and next state of a step that has been rolled out."""
    states = play.states
    assert states is not None
    state, action = states[k, h], play.actions[k, h]
    reward = 1.0 if block.luck[k, h, 1] < block.rewards[k, state, action] else 0.0
    return state, action, reward, states[k, h + 1]


@kernel
def pick(probabilities: Floats, luck: float) -> int:
    """Invert a distribution function at a uniform draw."""
    picked = 0
    for index in range(len(probabilities)):
        if probabilities[index] > 0:  # rounding may leave the whole sum just short of the draw
            picked, luck = index, luck - probabilities[index]
            if luck < 0:
                break
    return picked
