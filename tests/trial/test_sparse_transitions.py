"""Under gradual drift, leaving out the next states that are never reached changes no result."""

import numpy as np
import pytest

from tests.helpers import Fixed, build, measured
from trs_cli import MDP
from trs_cli.trial.mdp import MDPDynamics

WORDS = "environment=random_mdp episodes=60 learner=ucbvi teacher.budget=0.4"


def sparse_world(seed, *steps):
    rng, shape = np.random.default_rng(seed), (3, *steps, 16, 2)
    transitions = np.eye(16)[rng.integers(16, size=(2, *shape))]
    share = rng.random((*shape, 1))
    mixed = share * transitions[0] + (1 - share) * transitions[1]
    target = rng.integers(2, size=16)
    return Fixed(MDP(mixed, rng.random(shape), np.full(16, 1 / 16), target, 4, gradual=True))


@pytest.mark.parametrize("steps", [(), (4,)])
@pytest.mark.parametrize("teacher", ["none", "mixture", "canonical", "push", "random", "reactive"])
def test_narrow_rows_give_the_dense_results(teacher, steps, monkeypatch):
    words, world = f"{WORDS} teacher={teacher}", sparse_world(len(teacher), *steps)
    assert build(words, environment=world).dynamics.models.transitions.shape[-1] <= 6
    narrow, findings = measured(words, environment=world)
    monkeypatch.setattr(MDPDynamics, "use_sparse_transitions", lambda self: None)
    dense, expected = measured(words, environment=world)
    for name, values in dense.items():
        np.testing.assert_allclose(narrow[name], values, atol=1e-12, err_msg=name)
    assert findings["audit"] == pytest.approx(expected["audit"], nan_ok=True)


@pytest.mark.parametrize("reader", ["teacher=margin", "teacher=redirect", "learner=informed"])
def test_a_part_that_reads_the_model_gets_every_column(reader):
    words = f"environment=random_mdp episodes=60 {reader}"
    assert build(words, environment=sparse_world(0)).dynamics.models.transitions.shape[-1] == 16
