"""Races among settings whose chances of success are known. A failure has a mismatch of 2."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trs_cli.analysis.aims import Aim
from trs_cli.search import racing
from trs_cli.search.objective import FIRST_SEED, Candidate, search_seeds


class Lookup:
    """Scores the candidates from a table [settings, seeds]."""

    def __init__(self, table):
        self.table = table

    def score(self, wanted, title=""):
        for candidate, seeds in wanted.items():
            row = self.table[candidate.point["row"]]
            candidate.values |= {seed: row[seed - FIRST_SEED] for seed in seeds}


def raced(table, maximize=False):
    objective, scorer = SimpleNamespace(aim=Aim("mismatch", maximize)), Lookup(table)
    field = [Candidate(objective, {"row": row}) for row in range(len(table))]
    scorer.score(dict.fromkeys(field, search_seeds(3)))
    racing.race(scorer, [field])
    return racing.ranking(field)


def mismatches(chances, seed):
    rng = np.random.default_rng(seed)
    return 2.0 * (rng.random((len(chances), 30)) > np.array(chances)[:, None])


def test_it_finds_the_setting_that_works_most_often_where_three_seeds_do_not():
    tables = [mismatches([0.3] * 11 + [0.7], seed) for seed in range(100)]
    by_race = [raced(table)[0].point["row"] for table in tables].count(11)
    by_three = [table[:, :3].mean(axis=1).argmin() for table in tables].count(11)
    by_thirty = [table.mean(axis=1).argmin() for table in tables].count(11)
    assert by_three < 50 and by_race > by_thirty - 10 > 85


@pytest.mark.parametrize("maximize", [False, True])
def test_settings_that_are_clearly_worse_get_few_seeds(maximize):
    noise = 0.01 * np.random.default_rng(0).standard_normal((4, 30))
    table = np.array([[1.0], [0.2], [1.5], [1.9]]) + noise
    best, *others = raced(2 - table if maximize else table, maximize)
    assert (best.point["row"], len(best.values)) == (1, 30)
    assert [len(other.values) for other in others] == [3, 3, 3]


def test_with_nothing_to_find_the_first_setting_wins():
    assert raced(np.full((5, 30), 2.0))[0].point["row"] == 0


def test_a_large_field_of_equals_does_not_all_meet_thirty_seeds():
    ranked = raced(mismatches([0.5] * 100, 0))
    assert 12 <= [len(candidate.values) for candidate in ranked].count(30) < 20


def test_a_setting_comes_back_if_the_leader_fails_later():
    early_luck = np.where(np.arange(30) < 3, 0.0, 2.0)
    assert raced(np.array([early_luck, np.full(30, 0.5)]))[0].point["row"] == 1


@given(st.lists(st.floats(0, 1), min_size=2, max_size=8), st.integers(0, 999))
def test_the_winner_has_met_thirty_seeds_and_is_the_best_of_those_that_have(chances, seed):
    table = mismatches(chances, seed)
    ranked = raced(table)
    finalists = [table[c.point["row"]].mean() for c in ranked if len(c.values) == 30]
    assert len(ranked[0].values) == 30 and ranked[0].score == pytest.approx(min(finalists))
