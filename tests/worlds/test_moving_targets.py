import pytest

import trs_cli
from tests.helpers import measured

MOVING = "environment.target_segments=16 environment.segments=1 episodes=160 learner=uniform"


@pytest.mark.parametrize("world", ["", "environment.features=interaction"])
def test_the_target_changes_at_every_boundary_unless_its_drift_is_0(world):
    assert measured(f"{MOVING} {world}")[1]["target_changes"] == list(range(11, 160, 10))
    assert measured(f"{MOVING} {world} environment.target_drift=0")[1]["target_changes"] == []


def test_figures_mark_those_changes(trs):
    figure = trs_cli.run(*MOVING.split()).plot(only="cumulative_regret")["cumulative_regret"]
    marked = [line[0, 0] for line in figure.axes[0].collections[-1].get_segments()]
    assert marked == list(range(11, 160, 10))
    assert [text.get_text() for text in figure.legends[0].texts] == ["target change"]
