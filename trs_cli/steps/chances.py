"""Checking the policy that a learner gives, at each round and at compiled speed."""

from collections.abc import Callable

import numpy as np

from trs_cli.core import array_checks
from trs_cli.core.array_checks import ROUNDING, SINGLE_PRECISION
from trs_cli.core.interfaces import Floats, Policy
from trs_cli.core.messages import Breach
from trs_cli.numerics.compiler import kernel
from trs_cli.numerics.linking import call_python

POLICY = "the learner's policy"


def complaint(chances: Floats) -> Callable[[int], float]:
    """Says what is wrong with these chances, once `check` has found that something is."""

    def complain(episode: int) -> float:
        array_checks.distributions(POLICY, chances[None], (1, *chances.shape), np.array([episode]))
        return 0.0

    return complain


@kernel
def check(chances: Floats, complain: int, episode: int) -> None:
    valid = True
    for point in range(len(chances)):
        total = 0.0
        for action in range(chances.shape[1]):
            total += chances[point, action]
            valid &= chances[point, action] >= -ROUNDING
        valid &= abs(total - 1) <= SINGLE_PRECISION
    if not valid:
        call_python(complain, (episode,))


@kernel
def check_policy(policy: Policy, complain: int, episode: int) -> None:
    if policy.actions[0] < 0:
        check(policy.chances, complain, episode)
        return
    valid = True
    for action in policy.actions:
        valid &= (action >= 0) & (action < policy.chances.shape[1])
    if not valid:
        raise Breach("plan() wrote an action that does not exist")
