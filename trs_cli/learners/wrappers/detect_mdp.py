"""An MDP's change test: does the recent past of each (h, s, a) foretell better than all of it?

The long forecast of the reward and the next state counts every visit since the restart. The short
one counts discounted visits, and leans on the long one. A CUSUM sums log(short / long).

The long forecast also counts the visit that it is judged on. So it needs no prior, which a
deterministic cell would keep refuting, and while nothing changes short / long has mean at most 1.
"""

from typing import NamedTuple

import numpy as np

from trs_cli.api import Floats, Ints, MDPTask, Sample, StartedLearner, compiled
from trs_cli.core import ranges

KEPT = 0.9  # of the short counts, at each visit
LEANING = 8.0  # the long forecast's pseudo-counts in the short one
LOCAL_SHARE = 0.75  # a step with this much of the evidence is taken to have changed alone

UNPAID, PAID, ARRIVALS = 0, 1, 2  # a cell's counts; the arrivals are one for each next state
NOWHERE = -1


class MDPDetectState(NamedTuple):
    base: StartedLearner
    long: Floats  # [H, cells, 2 + S]
    short: Floats  # the same
    evidence: Floats  # [H + 1]: a CUSUM for each step, then one for all
    forgotten: Ints  # [1]: the step that was forgotten alone since the last reset
    actions: int
    threshold: float
    partial: bool
    restarts: Floats  # [1], a series of the trace

    @classmethod
    def of(
        cls, base: StartedLearner, task: MDPTask, threshold: float, partial: bool
    ) -> "MDPDetectState":
        shape = counts_shape(task)
        return cls(
            base,
            long=np.zeros(shape),
            short=np.zeros(shape),
            evidence=np.zeros(task.horizon + 1),
            forgotten=np.full(1, NOWHERE),
            actions=task.actions,
            threshold=float(threshold),
            partial=partial,
            restarts=task.series("restarts"),
        )

    @compiled
    def learn(self, sample: Sample) -> None:
        self.base.learn(sample)
        surprise = self._observe(sample)
        self.evidence[sample.h] = max(self.evidence[sample.h] + surprise, 0.0)
        self.evidence[-1] = max(self.evidence[-1] + surprise, 0.0)
        if sample.last and max(self.evidence) > self.threshold:
            self._restart()

    @compiled
    def reset(self) -> None:
        self.base.reset()
        self.long[:] = 0.0
        self.short[:] = 0.0
        self.evidence[:] = 0.0
        self.forgotten[0] = NOWHERE

    @compiled
    def forget(self, h: int) -> bool:
        self.long[h] = 0.0
        self.short[h] = 0.0
        self.evidence[:] = 0.0
        self.forgotten[0] = h
        return self.base.forget(h)

    @compiled
    def _restart(self) -> None:
        """A whole step goes, since the policy has stopped visiting cells that may have changed.

        Should a second step seem to change alone, the first was not alone after all.
        """
        h = 0
        for step in range(len(self.long)):
            h = step if self.evidence[step] > self.evidence[h] else h
        alone = self.evidence[h] >= LOCAL_SHARE * sum(self.evidence[:-1])
        if not (self.partial and alone and self.forgotten[0] in (NOWHERE, h) and self.forget(h)):
            self.reset()
        self.restarts[0] = 1.0

    @compiled
    def _observe(self, sample: Sample) -> float:
        """Count a visit, and return its log(short / long). A reward of r is paid with share r."""
        cell, arrival = sample.state * self.actions + sample.action, ARRIVALS + sample.successor
        long, short = self.long[sample.h, cell], self.short[sample.h, cell]
        paid = min(max(sample.reward, 0.0), 1.0)
        long[UNPAID], long[PAID] = long[UNPAID] + (1 - paid), long[PAID] + paid
        long[arrival] += 1.0

        visits, weight = long[UNPAID] + long[PAID], short[UNPAID] + short[PAID] + LEANING
        lately = paid * short[PAID] / long[PAID] if paid > 0 else 0.0
        lately += (1 - paid) * short[UNPAID] / long[UNPAID] if paid < 1 else 0.0
        ratio = (visits * lately + LEANING) * (visits * short[arrival] / long[arrival] + LEANING)

        for i in range(len(short)):
            short[i] *= KEPT
        short[UNPAID], short[PAID] = short[UNPAID] + (1 - paid), short[PAID] + paid
        short[arrival] += 1.0
        return np.log(ratio / weight**2)


def counts_shape(sizes: MDPTask | ranges.Sizes) -> tuple[int, int, int]:
    shape = sizes.horizon, sizes.states * sizes.actions, ARRIVALS + sizes.states
    ranges.check_size(shape[0] * shape[1] * shape[2], "The change test's counts of transitions")
    return shape
