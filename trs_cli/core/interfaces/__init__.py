"""What environments, teachers and learners hand to each other.

Shapes use n episodes in a block, A actions, p context dimensions, P probes, S states, H steps,
M segments and J targets. Episodes count from 0 here, and from 1 in traces and messages.
"""

from trs_cli.core.interfaces.arrays import Flags, Floats, Ints
from trs_cli.core.interfaces.learners import (
    BanditLearner,
    BlockLearner,
    CompiledLearner,
    Episodes,
    Learner,
    LearnerTraits,
    MDPLearner,
    Play,
    Pulls,
)
from trs_cli.core.interfaces.tasks import BanditTask, MDPTask, Policy, Preview, Prior, Stage, Task
from trs_cli.core.interfaces.teachers import Block, Poisoned, Seen, Step, Teacher, TeacherTraits
from trs_cli.core.interfaces.worlds import (
    ANY_ACTION,
    MDP,
    Bandit,
    Environment,
    FeatureMap,
    Kind,
    Models,
    RewardModel,
    Rounds,
)

ROLES = ("environment", "teacher", "learner")

__all__ = [
    "ANY_ACTION", "MDP", "ROLES", "Bandit", "BanditLearner", "BanditTask", "Block", "BlockLearner",
    "CompiledLearner", "Environment", "Episodes", "FeatureMap", "Flags", "Floats", "Ints", "Kind",
    "Learner", "LearnerTraits", "MDPLearner", "MDPTask", "Models", "Play", "Poisoned", "Policy",
    "Preview", "Prior", "Pulls", "RewardModel", "Rounds", "Seen", "Stage", "Step", "Task",
    "Teacher", "TeacherTraits",
]  # fmt: skip
