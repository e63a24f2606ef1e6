"""The TRS paper's Table 1, for comparison, and the trials that it describes."""

from itertools import product

from trs_cli.analysis.grouping import Group
from trs_cli.analysis.keys import BUDGET, POOLED, identity
from trs_cli.store.metrics import SUPREMUM

METRICS = ("dynamic_regret", "average_regret", "mismatch", "stability")
TABLE_1 = {  # by C/K: the mean and deviation of each metric, as printed
    0.0: [(1793, 162), (0.0359, 0.0032), (1.46, 0.48), (0.194, 0.062)],
    0.05: [(1812, 203), (0.0362, 0.0041), (1.41, 0.50), (0.193, 0.056)],
    0.1: [(1844, 272), (0.0369, 0.0054), (1.36, 0.52), (0.192, 0.050)],
    0.2: [(1962, 456), (0.0392, 0.0091), (1.26, 0.52), (0.192, 0.045)],
}
GRID = [
    dict(zip(POOLED, values, strict=True))
    for values in product(range(5), [1, 5, 20], [0, 0.1, 0.3])
]
PROTOCOL = {
    "episodes": 50_000,
    "environment": "linear_bandit",
    "environment.context_dim": 10,
    "environment.actions": 5,
    "environment.features": "concatenated",
    "environment.link": "sigmoid",
    "environment.covariance": 1,
    "environment.weight_scale": 1,
    "environment.noise": 0.1,
    "environment.gradual": False,
    "environment.probes": 50,
    "environment.target_seed": 12345,
    "environment.target_segments": 1,
    "teacher": "mixture",
    "teacher.schedule": "constant",
    "learner": "discounted_linucb",
    "learner.discount": 0.99,
    "learner.ridge": 1,
    "learner.exploration": 1,
}

UNSET = ("environment.context_drift", "environment.hidden")  # null, 0 or absent in the paper


def figures(group: Group) -> dict[str, tuple[float, float]]:
    """Table 1's means and deviations if the group is exactly one row's 45 trials; else empty."""
    configs = [trace.config for trace in group.traces]
    budget = configs[0][BUDGET]
    if len(configs) != len(GRID) or budget not in TABLE_1 or group.accounting != SUPREMUM:
        return {}
    same_grid = {identity(c, POOLED) for c in configs} == {identity(c, POOLED) for c in GRID}
    protocol = (PROTOCOL | {BUDGET: budget}).items()
    if same_grid and all(protocol <= c.items() and not any(map(c.get, UNSET)) for c in configs):
        return dict(zip(METRICS, TABLE_1[budget], strict=True))
    return {}
