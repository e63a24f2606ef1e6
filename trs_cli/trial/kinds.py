"""The kinds of world, and all that depends on the kind outside a trial's loop."""

from typing import Any, NamedTuple

from trs_cli.api import MDP, Bandit, Simulator
from trs_cli.core.messages import Refusal
from trs_cli.trial.bandit import BanditDynamics
from trs_cli.trial.bandit_oracle import TrialBanditOracle
from trs_cli.trial.mdp import MDPDynamics
from trs_cli.trial.mdp_oracle import TrialMDPOracle
from trs_cli.trial.simulator import SimulatorDynamics


class Kind(NamedTuple):
    name: str  # as in `task.kind` and `fits`
    world: type  # what an environment's `build` returns
    dynamics: Any  # the class that draws its episodes and runs its loop
    oracle: Any  # the class of `task.oracle`
    default_base: str  # of a wrapper
    environment: str  # an example, for `trs check` and for advice
    learner: str  # one that fits that example
    is_exact: bool = True  # whether its model is known, and so its regret and its limit


KINDS = {
    "bandit": Kind(
        "bandit",
        Bandit,
        BanditDynamics,
        TrialBanditOracle,
        default_base="linucb",
        environment="linear_bandit",
        learner="discounted_linucb",
    ),
    "mdp": Kind(
        "mdp",
        MDP,
        MDPDynamics,
        TrialMDPOracle,
        default_base="f_lsvi",
        environment="random_mdp",
        learner="lsvi_nonstationary",
    ),
    "simulator": Kind(
        "simulator",
        Simulator,
        SimulatorDynamics,
        oracle=None,
        default_base="sarsa",
        environment="simulator",
        learner="sarsa",
        is_exact=False,
    ),
}


def kind_of(world: type) -> Kind:
    for kind in KINDS.values():
        if issubclass(world, kind.world):
            return kind
    raise Refusal(f"build() should return a trs_cli.Bandit or MDP, not {world.__name__}")
