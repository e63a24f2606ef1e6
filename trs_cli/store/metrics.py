"""What is measured in each episode, and the metrics that sum a trial up."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

MEASURES = (  # every format has these
    "regret",
    "mismatch",
    "policy_change",
    "mismatch_sup",
    "policy_change_sup",
    "cost",
    "perturbation",
)
LATER_MEASURES = ("reward", "target_pulls", "cost_pull", "policy_change_uniform")  # from format 2
TARGET_STEPS = "target_steps"  # stored where the target leaves some steps free
SERIES, STEP = "series.", "step."  # how the names of the other columns begin
METRICS = (
    "dynamic_regret",
    "average_regret",
    "mismatch",
    "stability",
    "mismatch_sup",
    "stability_sup",
    "cost",
    "cost_pull",
    "final_mismatch",
    "taught",
    "target_share",
    "stability_uniform",
    "average_reward",
    "task_regret",
)
GOALS = ("mismatch", "average_regret", "stability")  # teaching, regret and stability
HIGHER_IS_BETTER = ("taught", "target_share", "average_reward")
YES_OR_NO = ("taught",)  # 0 or 1 in a trial, so that their mean is a share of the trials
TAUGHT = 0.1  # the largest final mismatch of a trial that counts as taught
ROUNDING = 1e-9
WELL_TAUGHT = 0.3  # a mean mismatch below which the teacher would be given the credit
AS_WELL = 0.05  # by how much the mismatch must be worse without the teacher to deserve it


def limits(metric: str) -> tuple[float, float]:
    """The least and the most that a metric, or a measure in one episode, can be."""
    if "mismatch" in metric or metric.startswith(("stability", "policy_change")):
        return 0.0, 2.0
    if metric in ("target_share", *YES_OR_NO):
        return 0.0, 1.0
    signed = "reward" in metric or metric.startswith(SERIES)
    return -math.inf if signed else 0.0, math.inf


def last_tenth(episodes: int) -> int:
    """How many episodes `final_mismatch` is taken over."""
    return math.ceil(episodes / 10)


def metrics_of(
    totals: Mapping[str, float], episodes: int, findings: Mapping[str, Any]
) -> dict[str, float]:
    """From each measure's total, and the last tenth's `final_mismatch`. NaN for what is lacking."""
    total = defaultdict(lambda: math.nan, totals)
    horizon, scale = (findings.get(key, math.nan) for key in ("horizon", "reward_scale"))
    changes = episodes - 1 or math.nan  # one episode has no stability
    asked = totals.get(TARGET_STEPS, episodes * horizon) or math.nan
    final = total["final_mismatch"] / last_tenth(episodes)
    return {
        "dynamic_regret": total["regret"],
        "average_regret": total["regret"] / episodes,
        "mismatch": total["mismatch"] / episodes,
        "stability": total["policy_change"] / changes,
        "mismatch_sup": total["mismatch_sup"] / episodes,
        "stability_sup": total["policy_change_sup"] / changes,
        "cost": total["cost"],
        "cost_pull": total["cost_pull"],
        "final_mismatch": final,
        "taught": math.nan if math.isnan(final) else float(final <= TAUGHT + ROUNDING),
        "target_share": total["target_pulls"] / asked,
        "stability_uniform": total["policy_change_uniform"] / changes,
        "average_reward": total["reward"] / episodes,
        "task_regret": total["regret"] * scale,
    }
