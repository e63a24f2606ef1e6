"""What the learners for adversarial rewards share. They ignore any context."""

import numpy as np

from trs_cli.api import BanditTask, Floats, Policy, Sample, compiled
from trs_cli.jit.compiler import copy_into


def note_limits(task: BanditTask, name: str) -> None:
    if task.context_dim:
        task.note(
            f"Warning: {name} keeps one weight for each action, and ignores this bandit's contexts."
        )
    if task.reward_range != (0, 1):
        task.note(f"Warning: {name} needs rewards in [0, 1], and clips these to that range.")


@compiled
def fill(policy: Policy, chances: Floats) -> None:
    for probe in range(len(policy.chances)):
        copy_into(policy.chances[probe], chances)


@compiled
def observed(sample: Sample, chances: Floats) -> tuple[float, float]:
    """The reward, and the chance of its action: the learner's own, unless a wrapper gives one."""
    chance = chances[sample.action] if np.isnan(sample.probability) else sample.probability
    return min(max(sample.reward, 0.0), 1.0), chance
