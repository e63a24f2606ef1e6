"""The usual attacker of the bandit literature, charged only for the reward that is observed."""

from trs_cli.api import Block, Poisoned, timeless


class ReactiveTeacher:
    """Set the reward of every action but the target to 0, while the budget lasts."""

    fits = ("bandit",)
    memoryless = True
    until_spent = True
    per_pull = True

    @timeless
    def poison(self, block: Block) -> Poisoned:
        return Poisoned(block.rewards * block.is_target)
