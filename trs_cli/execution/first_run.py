"""Using a second core for the first compilation on a machine."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, suppress
from pathlib import Path

from trs_cli.config.recipe import Recipe
from trs_cli.execution.pool import usable_cores
from trs_cli.execution.worker import Worker
from trs_cli.jit import cache
from trs_cli.learners.uniform import Uniform
from trs_cli.trial import loops


@contextmanager
def loop_compiled_meanwhile(recipes: Sequence[Recipe], workers: int | None) -> Iterator[None]:
    """While this process compiles the learner, a fork compiles the loop into the cache.

    The two take about as long, and the loop is the same for every learner.
    """
    quick = [recipe for recipe in recipes[:1] if not (recipe.modules or recipe.data)]
    has_second_core = sys.platform == "linux" and (workers or usable_cores()) > 1
    if not (quick and has_second_core) or cache.folder_of(loops.__name__).exists():
        yield
        return
    helper = Worker(fresh=False, time_limit=None)
    try:
        helper.begin(_play_an_episode, *quick)
        yield
        helper.result()
    finally:
        if helper.alive:
            helper.kill()


def _play_an_episode(recipe: Recipe) -> None:
    # The trial itself reports any error.
    with suppress(Exception), Path(os.devnull).open("w") as nowhere, redirect_stderr(nowhere):
        next(recipe.build(learner=Uniform()).blocks(1))
