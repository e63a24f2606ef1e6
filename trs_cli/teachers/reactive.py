"""The attacker of the literature on bandits, which pays only for the reward that is seen."""

from trs_cli.api import Block, Poisoned, timeless


class ReactiveTeacher:
    """Pay nothing for any action but the target, while the budget lasts."""

    fits = ("bandit",)
    memoryless = True
    until_spent = True
    per_pull = True

    @timeless
    def poison(self, block: Block) -> Poisoned:
        return Poisoned(block.rewards * block.is_target)
