"""The policy that made a log, and whether it explored enough to say what other actions earn."""

import warnings
from typing import Any

import numpy as np

from trs_cli.api import Floats, Ints
from trs_cli.core import estimators
from trs_cli.core.messages import Refusal
from trs_cli.core.segments import Segments
from trs_cli.worlds.log.regression import KEY, pieces
from trs_cli.worlds.table.replay import Target
from trs_cli.worlds.table.rows import Rows

CERTAIN = 0.99  # a propensity
LEAST_PROPENSITY = 1e-4  # of an estimated one
MOST_ROWS = 50_000  # that the propensities are fitted to
FEWEST = 50  # the effective sample size that a target needs in each segment
LEAST_COVERED = 0.5  # the mean importance weight is the share of contexts at which it was played


def propensities(log: Rows, name: str) -> Floats:
    """The chance of each row's action, given or estimated. Refuses a log that never explored."""
    given = log.outcomes.propensities
    chances = _estimated(log) if given is None else given
    if (certain := np.mean(chances >= CERTAIN)) > 0.5:
        raise Refusal(
            f"{name}: in {certain:.0%} of the rows the action was all but certain, and the log "
            "never tried the other actions there; it takes a log with some random choices"
        )
    return chances


def check_support(
    log: Rows, chances: Floats, target: Target, segments: Segments, name: str
) -> None:
    """Refuse a small effective sample, (Σw)²/Σw², for a uniform choice among allowed actions."""
    actions = log.outcomes.actions
    weights = target.sets[target.of, actions] / target.sets.sum(axis=1)[target.of] / chances
    segment = segments.segment(np.arange(len(actions)))
    sizes = np.bincount(segment, weights) ** 2 / np.bincount(segment, weights**2).clip(1e-300)
    hardly = f"{name}: the log hardly played this target"
    if sizes.min() < FEWEST:
        where = f" in segment {sizes.argmin() + 1}" if len(sizes) > 1 else ""
        raise Refusal(
            f"{hardly}: its effective sample size is {sizes.min():.0f}{where}, "
            f"and {FEWEST} are needed"
        )
    if weights.mean() < LEAST_COVERED:
        raise Refusal(
            f"{hardly}: by the propensities it covers only {weights.mean():.0%} of the contexts"
        )


def _estimated(log: Rows) -> Floats:
    """By the likeliest, on held-out rows, of the actions' shares, a linear rule and a tree."""
    actions = log.outcomes.actions
    shares = np.bincount(actions)[actions] / len(actions)
    if log.width == 0:
        return shares
    order = np.random.default_rng(0).permutation(len(actions))
    held, used = np.split(order[:MOST_ROWS], [min(len(order), MOST_ROWS) // 3])
    used = np.union1d(used, np.unique(actions, return_index=True)[1])  # so none is unknown
    linear = {"_target_": "sklearn.linear_model.LogisticRegression", "C": 1e4, "max_iter": 200}
    tree = {
        "_target_": "sklearn.tree.DecisionTreeClassifier",
        "criterion": "log_loss",
        "min_samples_leaf": 20,
        # Schwarz's criterion: a split adds A parameters.
        "min_impurity_decrease": len(log.actions) * np.log2(len(used)) / len(used),
    }
    best, likelihood = None, np.log(shares[held]).sum()
    with estimators.on_one_thread(), warnings.catch_warnings(action="ignore"):
        for settings in (linear, tree):  # the first cannot converge where a rule chose
            policy = estimators.estimator(KEY, settings, 0).fit(log.contexts(used), actions[used])
            if (found := np.log(_chances(policy, log, held)).sum()) > likelihood:
                best, likelihood = policy, found
        return shares if best is None else _chances(best, log, np.arange(len(actions)))


def _chances(policy: Any, log: Rows, rows: Ints) -> Floats:
    chances = np.empty(len(rows))
    for part in pieces(len(rows), max(log.width, len(log.actions))):
        every = policy.predict_proba(log.contexts(rows[part]))
        chances[part] = every[np.arange(len(every)), log.outcomes.actions[rows[part]]]
    return chances.clip(LEAST_PROPENSITY)
