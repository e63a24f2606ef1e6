"""Trials of a world whose regret is not known, alone and beside exact ones."""

from itertools import product

import numpy as np
import pytest

import trs_cli
from tests.analysis.invented import stored
from trs_cli.analysis import figures


def save(world, regret):
    for budget, seed in product([0.0, 0.2], range(3)):
        config = {"environment": world, "teacher.budget": budget, "seed": seed}
        stored(config, {"regret": regret, "reward": seed - budget, "mismatch": 1 - budget})


@pytest.mark.parametrize(
    "command", ["aggregate", "compare --baseline teacher.budget=0", "frontier"]
)
def test_a_table_has_the_columns_that_the_traces_hold(trs, command):
    save("inexact", None)
    alone = trs(f"{command} invented").out
    assert "DynReg" not in alone and "Mismatch" in alone and "nan" not in alone
    save("exact", 0.1)
    if command != "frontier":
        mixed = trs(f"{command} invented").out
        assert "DynReg" in mixed and "Reward/K" in mixed and "nan" not in mixed


def test_regret_is_missing_and_never_zero(trs):
    save("inexact", None)
    results = trs_cli.load("invented")
    assert np.isnan(results.trials.get("average_regret", np.nan)).all()
    assert results.traces.regret.isna().all()
    assert results.aggregate().average_reward.tolist() == pytest.approx([1, 0.8])


def test_only_the_figures_of_regret_are_left_out(trs):
    save("inexact", None)
    drawn = trs_cli.load("invented").plot(only=[*figures.OF_REGRET, "budget", "cumulative_regret"])
    assert list(drawn) == ["budget"] and len(drawn["budget"].axes) == 1
    trs("report invented --only figure2")


def test_a_column_that_the_table_lacks_is_not_dropped_in_silence(trs):
    with pytest.raises(KeyError, match="regrett"):
        stored({}, {"regrett": 1.0})
