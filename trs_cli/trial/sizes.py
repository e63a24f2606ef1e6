"""Refusing a learner that is too large for a world, before the time is spent to draw it."""


def check_sizes(environment: object, learner: object) -> None:
    """A built-in world may have `_sizes`, (S, A, H), and a built-in learner `_check_sizes`."""
    sizes = getattr(environment, "_sizes", None)
    while sizes and type(learner).__module__.startswith("trs_cli."):
        if check := getattr(learner, "_check_sizes", None):
            check(*sizes)
        learner = getattr(learner, "base", None)
