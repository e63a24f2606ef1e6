import numpy as np
import pytest

from tests.helpers import build, measured, run
from trs_cli import Refusal


def rounds(words, count):
    return build(f"episodes={count} {words}").dynamics.world.draw(np.arange(count))


def test_the_contexts_mean_takes_a_step_of_the_given_size_with_each_segment():
    words = "environment.segments=40 environment.context_drift"
    shift = rounds(f"{words}=2", 400).contexts - rounds(f"{words}=0", 400).contexts
    by_segment = shift.reshape(40, 10, 10)
    np.testing.assert_allclose(by_segment, by_segment[:, :1].repeat(10, axis=1), atol=1e-12)
    assert not by_segment[0].any()
    assert np.diff(by_segment[:, 0], axis=0).std() == pytest.approx(2, rel=0.1)


def test_the_probes_follow_the_contexts():
    still, moving = (build(f"environment.context_drift={d}").dynamics.world.probes for d in (0, 9))
    assert len(np.unique((moving - still).round(9), axis=0)) == 5


def test_hidden_dimensions_leave_the_world_as_it_is():
    whole, part = (rounds(f"environment.hidden={hidden}", 50) for hidden in (0, 3))
    np.testing.assert_array_equal(part.contexts, whole.contexts[:, :7])
    np.testing.assert_array_equal(part.rewards, whole.rewards)
    with pytest.raises(Refusal, match=r"less than environment\.context_dim=10"):
        build("environment.hidden=10")


def test_what_is_hidden_costs_regret_and_is_said():
    words = "episodes=3000 environment.features=interaction learner=linucb teacher=none"
    trace, findings = measured(f"{words} environment.hidden=8")
    assert trace["regret"].mean() > 3 * run(words)["regret"].mean()
    assert "hidden" in findings["notes"][0]
