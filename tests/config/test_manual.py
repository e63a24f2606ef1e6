"""The commands of the pages on sweeps and tuning."""

import shlex

import pytest

from tests.guide import examples

BRIEFLY = {
    "list": "",
    "run": "episodes=20 dry_run=true",
    "tune": "episodes=300 --trials 2 --seeds 1",
    "attack": "episodes=50 seed=0 workers=1 --trials 2 --seeds 1 --teachers lift",
}


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("guides/sweeps.md", "Left out 3 trials"),
        ("guides/tuning.md", "Next: trs run learner=tuned"),
    ],
)
def test_the_pages_commands_run(trs, page, expected):
    examples("extend/teacher.md")
    lines = [shlex.split(line, comments=True) for line in examples(page)[0]]
    commands = [words[1:] for words in lines if words[0] == "trs"]
    said = [trs(f"{shlex.join(words)} {BRIEFLY[words[0]]}").err for words in commands]
    assert expected in "".join(said)
