"""What the low-level code in `numerics` buys, beside the plain code that it replaces."""

import time

import numpy as np

from tests.benchmarks.measure import show
from trs_cli.api import BanditTask
from trs_cli.jit.compiler import kernel, packed
from trs_cli.learners.bandit.ridge import Fit, Samples
from trs_cli.learners.bandit.screening import Screen

REPEATS = 20_000


@kernel
def screened(fit, screen, actions, work):
    for _ in range(REPEATS):
        screen.choose(fit, 1.0, actions)


@kernel
def probe_by_probe(fit, screen, actions, work):
    for _ in range(REPEATS):
        for probe in range(len(actions)):
            actions[probe] = fit.best(screen.probes[probe], 1.0)


@kernel
def plain_loops(fit, screen, actions, work):
    """The same sums as `Screen`, in doubles, with the probes innermost for the compiler."""
    p, count, members = fit.factor.shape[1], len(actions), fit.shares.shape[1]
    variance, highest = work[p], work[p + 1]
    for _ in range(REPEATS):
        highest[:] = -np.inf
        for i in range(p):
            for x in range(count):
                work[i, x] = screen.contexts[i, x]
            for k in range(i):
                factor, row, earlier = fit.factor[0, k, i], work[i], work[k]
                for x in range(count):
                    row[x] -= factor * earlier[x]
            for x in range(count):
                work[i, x] *= fit.scales[0, i]
        for a in range(members):
            variance[:] = fit.shares[0, a]
            for i in range(p):
                centre, row = fit.shares[0, a] * fit.factor[0, i, p + a], work[i]
                for x in range(count):
                    variance[x] += (row[x] - centre) ** 2
            for x in range(count):
                score = fit.at_zero[0, a] + np.sqrt(variance[x])
                actions[x] = a if score > highest[x] else actions[x]
                highest[x] = max(highest[x], score)


def tricks():
    """CPU ns for the default learner's policy on 50 probes"""
    rng, samples = (
        np.random.default_rng(0),
        Samples.empty(BanditTask(1, 5, np.zeros((0, 10)), "concatenated")),
    )
    for action in rng.integers(5, size=100).tolist():
        samples.add(packed(rng.standard_normal(10)), action, rng.random(), 1.0)
    (fit := Fit.of(samples, 1.0, 5)).refit(samples)
    screen, policies = Screen.of(rng.standard_normal((50, 10)), fit), []
    for name, way in {
        "lanes of singles, with exact ties": screened,
        "plain loops over doubles": plain_loops,
        "one probe at a time": probe_by_probe,
    }.items():
        policies.append(np.zeros(50, np.int32))
        times = []
        for _ in range(6):
            began = time.process_time()
            way(fit, screen, policies[-1], np.zeros((12, 50)))
            times.append(time.process_time() - began)
        show(name, f"{np.median(times[1:]) / REPEATS * 1e9:.0f}")
    assert (np.array(policies) == policies[0]).all()
