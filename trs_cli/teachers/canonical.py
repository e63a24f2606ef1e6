"""The teacher of the TRS paper's Assumption 4(iii)."""

from trs_cli.api import Block, Poisoned, timeless


class CanonicalTeacher:
    """Show the canonical model while the budget lasts, and then the true one."""

    memoryless = True
    accepts_sparse_transitions = True
    until_spent = True
    per_round = True

    @timeless
    def poison(self, block: Block) -> Poisoned:
        return Poisoned(block.canonical, transitions=block.canonical_transitions)
