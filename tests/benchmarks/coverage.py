"""How often the intervals from a log hold the truth."""

import numpy as np
import pandas as pd

from tests.benchmarks.measure import show
from tests.helpers import measured
from tests.worlds.synthetic_log import RandomLog
from trs_cli.analysis.statistics import of_resamples

LOGS, SEEDS = 64, 10
PLAY = "learner=linucb learner.exploration=0.3 teacher=none environment.target=[0,1,2]"


def coverage():
    """The share of random logs in which a 95% interval holds what linucb's actions truly earn"""
    logs = (RandomLog(seed) for seed in range(LOGS))  # each saves its file when it is made
    found = pd.DataFrame([{"rare": log.rare, **_of_one_log(log)} for log in logs])
    kinds = {"all": found, "common clicks": found[~found.rare], "rare clicks": found[found.rare]}
    for name, of_kind in kinds.items():
        means = of_kind.drop(columns="rare").mean()
        show(f"{name}: {len(of_kind)} logs", ", ".join(f"{k} {v:.3g}" for k, v in means.items()))


def _of_one_log(log):
    seeds = []
    for seed in range(SEEDS):
        trace, findings = measured(f"{log.words} {PLAY} environment.probes=2 seed={seed}")
        earned = log.means[np.arange(len(log.means)), trace["step.action"].ravel()]
        seeds.append(
            {
                "estimated_reward": trace["estimated_reward"].sum()
                / trace["estimated_rounds"].sum(),
                "regret": trace["regret"].mean(),
                "true_estimated_reward": earned.mean(),
                "true_regret": (log.means.max(axis=1) - earned).mean(),
                "warned": any(findings["doubts"].values()),
            }
        )
    seeds = pd.DataFrame(seeds)
    result = {"warned": seeds.warned.mean() >= 0.5}
    for metric in ("estimated_reward", "regret"):
        interval, truth = (
            of_resamples(seeds[metric].items(), "mean"),
            seeds[f"true_{metric}"].mean(),
        )
        result[metric] = interval.low <= truth <= interval.high
        result[f"{metric} over the truth"] = interval.value / truth
    return result
