"""Sharing calls among worker processes."""

import io
import os
import sys
import traceback
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, redirect_stderr
from functools import partial
from multiprocessing.connection import wait
from typing import Any, TypeVar

from trs_cli.core.messages import Refusal
from trs_cli.execution.worker import Lost, Worker

Item = TypeVar("Item")
Result = TypeVar("Result")

_inherited: list[Callable[[Any], Any]] = []  # by forks, so that it need not be pickled


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_in_workers(
    function: Callable[[Item], Any], items: Iterable[Item], count: int, spawn: Callable[[], Worker]
) -> Generator[tuple[Item, Any], None, None]:
    """Yield each item with its result as it ends. A worker that dies is replaced."""
    waiting, started = iter(items), list[Worker]()
    busy: dict[Any, tuple[Worker, Item]] = {}  # by channel

    def assign(worker: Worker | None) -> None:
        if (item := next(waiting, None)) is not None:
            if worker is None:
                started.append(worker := spawn())
            worker.begin(function, item)
            busy[worker.channel] = worker, item
        elif worker is not None:
            worker.ask_to_exit()

    try:
        for _ in range(count):
            assign(None)
        while busy:
            for channel in wait(list(busy)):
                worker, item = busy.pop(channel)
                result = worker.result()
                assign(worker if worker.alive else None)
                yield item, result
        for worker in started:
            if worker.alive:
                worker.result()
    finally:
        for worker in started:
            if worker.alive:
                worker.kill()


def map_in_forks(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """As `map`, on all cores. Results, notices and errors come in the order of the items."""
    if sys.platform != "linux" or min(len(items), usable_cores()) < 2:
        yield from map(function, items)
        return
    _inherited[:] = [function]
    done, spawn = dict[Item, Any](), partial(Worker, fresh=False, time_limit=None)
    with closing(map_in_workers(_call_inherited, items, usable_cores(), spawn)) as outcomes:
        for item in items:
            while item not in done:
                done.update([next(outcomes)])
            if isinstance(done[item], Lost):
                raise Refusal(f"{item}: {done[item]}")
            result, said = done[item]
            sys.stderr.write(said)
            if isinstance(result, Exception):
                raise result
            yield result


def _call_inherited(item: Any) -> tuple[Any, str]:
    with redirect_stderr(io.StringIO()) as said:
        try:
            return _inherited[0](item), said.getvalue()
        except Exception as error:
            error.add_note(traceback.format_exc())  # which pickling would lose
            return error, said.getvalue()
