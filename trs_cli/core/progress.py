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
