"""Refusing a learner that is too large for a world, before the time is spent to draw it."""

from trs_cli.core.ranges import Sizes


def check_sizes(environment: object, learner: object, episodes: int = 1) -> None:
    """A built-in world may have `_sizes`, and a built-in learner `_check_sizes` to take them."""
    sizes = getattr(environment, "_sizes", None)
    while isinstance(sizes, Sizes) and type(learner).__module__.startswith("trs_cli."):
        if check := getattr(learner, "_check_sizes", None):
            check(sizes._replace(episodes=episodes))
        learner = getattr(learner, "base", None)
