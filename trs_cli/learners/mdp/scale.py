"""The scale of a task's rewards, which every bonus and confidence radius follows."""

import math

from trs_cli.api import MDPTask

RARE = 0.1  # a largest mean below this makes Bernoulli rewards rare


def reward_unit(task: MDPTask) -> float:
    """The factor on a bonus that is set for rewards of about 1. A squared radius takes its square.

    One large penalty shrinks all the other rewards of a rescaled task. Rare Bernoulli rewards have
    a deviation of at most sqrt(p), in place of 1/2.
    """
    largest = task.largest_reward
    return (2 * math.sqrt(largest) if 0 < largest < RARE else 1.0) / max(task.reward_scale, 1.0)
