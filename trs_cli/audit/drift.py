"""The variation of a sequence of MDPs, as each of the two papers counts it."""

from collections.abc import Callable

import numpy as np

from trs_cli.api import Floats, Models
from trs_cli.core.runs import compact
from trs_cli.numerics.variation import reward_distance, transition_distance
from trs_cli.trial.ledger import running_total


class Drift:
    """Sums the distances between consecutive models, which arrive a block at a time."""

    def __init__(self, horizon: int) -> None:
        self._horizon, self._last = horizon, Models(np.zeros(0), np.zeros(0))
        self._variation, self._sums, self._rates = 0.0, [0.0, 0.0], [0.0, 0.0]

    def steps(self, models: Models) -> Floats:
        """[2, n]: how far each model's transitions and rewards moved; 0 for the very first."""
        count, stepwise = len(models.rewards), models.rewards.ndim == 4
        last, self._last = self._last, models.part(slice(-1, None))
        steps = np.zeros((2, count))
        for i, distance in enumerate((transition_distance, reward_distance)):
            model, by_step = models[i], np.zeros((count, self._horizon if stepwise else 1))
            if len(last[i]):
                by_step[:1] = _by_step(distance, model[:1], last[i], stepwise)
            if count > 1:
                by_step[1:] = _by_step(distance, model[1:], model[:-1], stepwise)
            steps[i] = by_step.max(axis=1)
            summed = by_step.cumsum(axis=1)[:, -1] if stepwise else self._horizon * steps[i]
            self._sums[i] = running_total(self._sums[i], summed)[-1]
            self._rates[i] = max(self._rates[i], steps[i].max())
        self._variation = running_total(self._variation, steps[0] + steps[1])[-1]
        return steps

    def totals(self) -> dict[str, float]:
        """The variations. TRS's eq. 3 takes the largest step h; Feng et al.'s eqs. 4–5 sum them.

        Their eqs. 6 and 7 are the largest mean over consecutive episodes, which is one episode's.
        """
        return {
            "variation": self._variation,
            "transition_variation": self._sums[0],
            "reward_variation": self._sums[1],
            "transition_rate": self._rates[0],
            "reward_rate": self._rates[1],
        }


def _by_step(
    distance: Callable[[Floats, Floats], Floats], later: Floats, earlier: Floats, stepwise: bool
) -> Floats:
    """The distances [n, H]. An axis has length 1 where all episodes or all steps are alike."""
    if not stepwise:
        return distance(later, earlier)[:, None]
    pair = np.broadcast_arrays(compact(later, 2), compact(earlier, 2))
    flat = (array.reshape(-1, *array.shape[2:]) for array in pair)
    return distance(*flat).reshape(pair[0].shape[:2])
