"""The frontier of the TRS paper's Definition 1, for one trial's world and target.

Definition 1 allows any learner, even one that is told both. So no teacher or budget enters here.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from trs_cli.jit.compiler import packed
from trs_cli.numerics.frontier import AT_ONCE, Pieces, mdp_pieces
from trs_cli.trial.bandit import BanditSimulator
from trs_cli.trial.ledger import running_total
from trs_cli.trial.mdp import MDPSimulator, models_of
from trs_cli.trial.played import Played

CURVE = np.linspace(0, 1, 51)  # the shares of steps on the target at which the limit is stored
GRADUAL_SAMPLES = 128  # the fewest episodes that stand for those between two models of a drift


class Limit:
    def __init__(self, simulator: BanditSimulator | MDPSimulator) -> None:
        self._simulator, self._pieces, self._strays = simulator, Pieces.empty(), 0.0
        if isinstance(simulator, MDPSimulator):
            simulator.counts_strays = True

    def add(self, played: Played) -> None:
        """A bandit's round is one piece. In an MDP, strays are expected values, as regret is."""
        log = played.log
        if isinstance(self._simulator, MDPSimulator):
            self._strays = running_total(self._strays, log.values[2])[-1]
        else:
            self._pieces.add(packed(played.best - played.target_value), packed(log.target_steps))
            self._strays += log.target_steps.sum() - log.target_pulls.sum()

    def findings(self) -> dict[str, Any]:
        simulator = self._simulator
        if isinstance(simulator, MDPSimulator):
            self._add_models(simulator)
        episodes = simulator.task.episodes
        steps = episodes * simulator.horizon
        own, *curve = self._pieces.least_regret(np.append(self._strays, steps * (1 - CURVE)))
        share = max(0.0, 1 - self._strays / steps)
        return {
            "regret": own,
            "share": share,
            "curve": [float(f"{r / episodes:.5g}") for r in curve],
        }

    def _add_models(self, simulator: MDPSimulator) -> None:
        middles, lengths = np.array(list(_representatives(simulator))).T
        most = max(1, AT_ONCE // simulator.numbers_per_episode(timeless=False))
        for first in range(0, len(middles), most):
            episodes = middles[first : first + most]
            block = simulator.reveal(episodes, np.zeros(len(episodes)))
            models = simulator.sparse(models_of(block))
            targets = simulator.target_segments.at(simulator.targets, episodes)
            for which, prices, steps in mdp_pieces(models, targets):
                self._pieces.add(packed(prices), packed(steps * lengths[first + which]))


def _representatives(simulator: MDPSimulator) -> Iterator[tuple[int, int]]:
    """For each run of episodes with one model, or nearly one: its middle episode and its length."""
    segments, episodes = simulator.segments, simulator.task.episodes
    edges = np.unique([*segments.knots, *simulator.target_segments.changes, episodes])
    for first, end in pairwise(edges.tolist()):
        odd = max((end - first) // GRADUAL_SAMPLES - 1, 0) | 1  # so that a run has a middle
        length = odd if simulator.gradual else end - first
        for start, stop in pairwise([*range(first, end, length), end]):
            yield (start + stop) // 2, stop - start
