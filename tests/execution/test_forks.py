"""Work that is shared with forks: figures, and the first compilation."""

import os
import sys
from pathlib import Path

import pytest

from tests.helpers import grid
from trs_cli.core.messages import Refusal, say
from trs_cli.execution import first_run, pool

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    for module in (pool, first_run):
        monkeypatch.setattr(module, "usable_cores", lambda: 2)


def test_results_and_notices_come_in_order_whichever_ends_first(capsys):
    waiting, ready = os.pipe()

    def square(number):
        if number == 1:
            os.read(waiting, 1)
        elif number == 3:
            os.write(ready, b".")
        say(str(number))
        return number**2

    assert list(pool.map_in_forks(square, [1, 2, 3])) == [1, 4, 9]
    assert capsys.readouterr().err == "1\n2\n3\n"


@pytest.mark.parametrize(
    ("work", "error", "said"),
    [(lambda word: int(word), ValueError, "'b'"), (lambda word: os._exit(3), Refusal, "status 3")],
)
def test_a_forks_error_or_death_reaches_the_caller(work, error, said):
    with pytest.raises(error, match=said):
        list(pool.map_in_forks(work, ["1", "b"]))


def leave_a_mark(recipe):
    os.mkdir("marked")  # noqa: PTH102


@pytest.mark.parametrize(
    ("empty", "workers", "helped"), [(True, None, True), (True, 1, False), (False, None, False)]
)
def test_a_fork_compiles_the_loop_only_when_that_helps(trs, monkeypatch, empty, workers, helped):
    monkeypatch.setattr(first_run.cache, "folder_of", lambda _: Path("absent" if empty else "."))
    monkeypatch.setattr(first_run, "_play_an_episode", leave_a_mark)
    with first_run.loop_compiled_meanwhile([grid().single(["episodes=5"])], workers):
        pass
    assert os.listdir() == ["marked"] * helped  # noqa: PTH208
