"""Checking the policy that a learner gives, at each round and at compiled speed."""

from collections.abc import Callable

import numpy as np

from trs_cli.api import array_checks
from trs_cli.api.array_checks import ROUNDING, SINGLE_PRECISION
from trs_cli.core.arrays import Floats
from trs_cli.core.messages import Breach
from trs_cli.jit.compiler import kernel
from trs_cli.jit.linking import call_python
from trs_cli.policy import Policy

POLICY = "the learner's policy"


def invalid_policy_raiser(chances: Floats) -> Callable[[int], float]:
    """Says what is wrong with these chances, once `check` has found that something is."""

    def raise_invalid_policy(episode: int) -> float:
        array_checks.distributions(POLICY, chances[None], (1, *chances.shape), np.array([episode]))
        return 0.0

    return raise_invalid_policy


@kernel
def check(chances: Floats) -> bool:
    """Whether these chances [A] are a distribution."""
    valid, total = True, 0.0
    for action in range(len(chances)):
        total += chances[action]
        valid &= chances[action] >= -ROUNDING
    return valid & (abs(total - 1) <= SINGLE_PRECISION)


@kernel
def check_policy(policy: Policy, raise_invalid_policy: int, episode: int) -> None:
    valid = True
    if policy.actions[0] < 0:
        for point in range(len(policy.chances)):
            valid &= check(policy.chances[point])
        if not valid:
            call_python(raise_invalid_policy, (episode,))
        return
    for action in policy.actions:
        valid &= (action >= 0) & (action < policy.chances.shape[1])
    if not valid:
        raise Breach("plan() wrote an action that does not exist")
