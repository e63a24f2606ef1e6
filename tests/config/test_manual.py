"""The commands of the pages on configuration and tuning."""

import shlex

import pytest

from tests.guide import examples

BRIEFLY = {"run": "episodes=20 dry_run=true", "tune": "episodes=300 --trials 2 --seeds 1"}


@pytest.mark.parametrize(
    ("page", "expected"),
    [("configuration.md", "Left out 3 trials"), ("tuning.md", "Next: trs run learner=tuned")],
)
def test_the_pages_commands_run(trs, page, expected):
    lines = [shlex.split(line, comments=True) for line in examples(page)[0]]
    commands = [words[1:] for words in lines if words[0] == "trs"]
    said = [trs(f"{shlex.join(words)} {BRIEFLY[words[0]]}").err for words in commands]
    assert expected in "".join(said)
