"""Some episodes, once they have been played."""

from dataclasses import dataclass, field

from trs_cli.api import Block, Floats
from trs_cli.numerics.sparse_models import SparseModels
from trs_cli.trial.loops import Log


@dataclass
class Played:
    true: Block
    poisoned: Block  # as the teacher's `poison` left it, or the true one if that was not paid for
    log: Log
    best: Floats  # [n], the most that could be expected in truth
    target_value: Floats  # [n], what the target could expect
    poisoned_models: SparseModels | None = None  # of an MDP that was poisoned
    measures: dict[str, Floats] = field(default_factory=dict)  # the trace's columns, each [n]
