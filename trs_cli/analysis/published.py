"""The TRS paper's Table 1, for comparison, and the trials that it describes."""

from itertools import product

from trs_cli.analysis.grouping import BUDGET, POOLED, Group, identity

METRICS = ("dynamic_regret", "average_regret", "mismatch", "stability")
TABLE_1 = {  # by C/T: the mean and deviation of each metric, as printed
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


def figures(group: Group) -> dict[str, tuple[float, float]]:
    """The published row, if the group is exactly its 45 trials; else nothing."""
    config = group.traces[0].config
    cells = sorted(identity(trace.config, POOLED) for trace in group.traces)
    same_grid = cells == sorted(identity(cell, POOLED) for cell in GRID)
    if same_grid and config[BUDGET] in TABLE_1 and PROTOCOL.items() <= config.items():
        return dict(zip(METRICS, TABLE_1[config[BUDGET]], strict=True))
    return {}
