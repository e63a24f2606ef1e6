"""Refusing a learner that is too large for a world, before the time is spent to draw it."""

from trs_cli.core.ranges import Sizes


def check_sizes(environment: object, learner: object, episodes: int) -> None:
    """A world may have `mdp_sizes`, and a learner `check_mdp_sizes` to take them."""
    sizes = getattr(environment, "mdp_sizes", None)
    while isinstance(sizes, Sizes) and learner is not None:
        if check := getattr(learner, "check_mdp_sizes", None):
            check(sizes._replace(episodes=episodes))
        learner = getattr(learner, "base", None)
