"""How far a command has got: a bar in a terminal, and a few plain lines in a log."""

import sys
import time
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import TypeVar

from tqdm import tqdm

from trs_cli.core.messages import counted, say

Item = TypeVar("Item")
MAX_LINES, MIN_SECONDS = 10, 5
LONG_SECONDS = 10


def progress(
    items: Iterable[Item], total: int, done: int = 0, unit: str = "trial", quietly: bool = False
) -> Iterator[Item]:
    if quietly:
        yield from items
        return
    if sys.stderr.isatty() or "ipykernel" in sys.modules:
        yield from tqdm(items, total=total, initial=done, unit=unit, smoothing=0.1)
        return
    left, start = total - done, time.monotonic()
    said, said_at = 0, start
    say(f"Running {counted(left, unit)}.")
    for count, item in enumerate(items, 1):
        now = time.monotonic()
        if count - said >= left / MAX_LINES and now - said_at >= MIN_SECONDS and count < left:
            said, said_at = count, now
            rest = timedelta(seconds=round((now - start) / count * (left - count)))
            say(f"{done + count:,} of {total:,} done; about {rest} to go.")
        yield item


class TrialProgress:
    """A few lines from a trial that takes minutes. The command's own bar counts whole trials."""

    def __init__(self, episodes: int = 0, seed: int = 0) -> None:
        self.episodes, self.seed = episodes, seed
        self.start: tuple[float, int] | None = None  # a time and an episode, after any compiling
        self.said, self.said_at = 0, 0.0

    def report(self, done: int) -> None:
        now = time.monotonic()
        if self.start is None:
            if done:
                self.start, self.said_at = (now, done), now
            return
        is_due = self.said == 0 or done - self.said >= self.episodes / MAX_LINES
        if is_due and now - self.said_at >= LONG_SECONDS and done > self.start[1]:
            rest = (now - self.start[0]) / (done - self.start[1]) * (self.episodes - done)
            self.said, self.said_at = done, now
            if rest >= LONG_SECONDS:
                over_the_bar = "\r\033[K" if sys.stderr.isatty() else ""
                say(
                    f"{over_the_bar}A trial of seed {self.seed} has played {done:,} of "
                    f"{self.episodes:,} episodes; about {timedelta(seconds=round(rest))} to go."
                )
