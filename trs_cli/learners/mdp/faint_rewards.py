"""A notice for rewards that LSVI's bonus would drown."""

from trs_cli.core.interfaces import MDPTask

SUITED = 0.25  # the radius for rewards that differ by about 1
FAINT = 0.1


def faint_rewards(task: MDPTask, radius: float) -> list[str]:
    """The radius stands for a variance: a Bernoulli reward's is about its mean."""
    span, unit = task._foreknowledge.reward_span(), 1 / task.reward_scale
    if unit <= FAINT:
        why, advised = f"One unit of the task's reward is only {unit:.2g} here", SUITED * unit**2
    elif 0 < span < FAINT:
        why, advised = f"The mean rewards span only {span:.2g}", SUITED * span
    else:
        return []
    notice = f"{why}, and LSVI's radius of {radius:g} hides that; try a radius of {advised:.1g}."
    return [notice] if FAINT * radius > advised else []
