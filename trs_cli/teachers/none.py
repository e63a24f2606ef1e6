"""No teaching."""

from trs_cli.api import Block, Poisoned, timeless


class NoTeacher:
    budget = 0.0  # whatever a sweep asks for, so that its trials are run and counted once
    memoryless = True
    narrow_rows = True

    @timeless
    def poison(self, block: Block) -> Poisoned:
        return Poisoned(block.rewards, cost=0.0)
