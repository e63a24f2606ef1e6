# seasons.py
import numpy as np

from trs_cli import Bandit, Rounds


class Seasons:
    """Two actions, of which the better one comes and goes."""

    def __init__(self, period: int = 10_000) -> None:
        self.period = period

    def build(self, episodes, rng):
        def draw(rounds):  # called with consecutive rounds, in order
            contexts = rng.uniform(-1, 1, (len(rounds), 1))
            tilt = 0.4 * contexts[:, 0] * np.cos(2 * np.pi * rounds / self.period)
            means = np.column_stack([0.5 + tilt, 0.5 - tilt])
            return Rounds(contexts, means, target=np.ones(len(rounds), int))

        probes = np.linspace(-1, 1, 20)[:, None]
        return Bandit(actions=2, probes=probes, target=np.ones(20, int), draw=draw)
