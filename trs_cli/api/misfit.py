"""Parts that cannot be put together. A sweep leaves such trials out, and counts them."""

from collections.abc import Sequence

from trs_cli.api.learners import LearnerTraits
from trs_cli.api.teachers import TeacherTraits
from trs_cli.api.worlds import WITH_A_MODEL
from trs_cli.core.messages import Refusal

WORLDS = {"bandit": "a bandit", "mdp": "an MDP", "simulator": "a simulator, which has no model"}


class Misfit(Refusal):
    def __init__(self, role: str, kind: str) -> None:
        super().__init__(f"the {role} does not fit {WORLDS[kind]}")
        self.role, self.kind = role, kind


class Conflict(Misfit):
    """Parts that each fit the world, and not each other. The message says what would."""

    def __init__(self, message: str) -> None:
        Refusal.__init__(self, message)
        self.role, self.kind = "", ""


def fits(component: object) -> Sequence[str]:
    """The kinds of world that a teacher or learner, or its class, is made for."""
    if TeacherTraits.of(component).poison and not hasattr(component, "fits"):
        return WITH_A_MODEL  # `poison` is given every action's reward
    return LearnerTraits.of(component).fits
