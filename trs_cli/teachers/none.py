"""No teaching."""

from trs_cli.api import Block, Poisoned, timeless


class NoTeacher:
    fits = ("bandit", "mdp", "simulator")
    memoryless = True
    accepts_sparse_transitions = True

    @timeless
    def poison(self, block: Block) -> Poisoned:
        return Poisoned(block.rewards, cost=0.0)
