"""Refusing a learner that is too large for a world, before the time is spent to draw it."""


def check_sizes(environment: object, learner: object) -> None:
    """A world may have `mdp_sizes`, (S, A, H), and a learner `check_mdp_sizes`."""
    sizes = getattr(environment, "mdp_sizes", None)
    while sizes and learner is not None:
        if check := getattr(learner, "check_mdp_sizes", None):
            check(*sizes)
        learner = getattr(learner, "base", None)
