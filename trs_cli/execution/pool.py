"""Sharing calls among worker processes."""

import io
import os
import sys
import traceback
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, redirect_stderr
from functools import partial
from itertools import zip_longest
from multiprocessing.connection import wait
from typing import Any, Self, TypeVar

from trs_cli.core.messages import Refusal
from trs_cli.execution.worker import Lost, Worker

Item = TypeVar("Item")
Result = TypeVar("Result")

_inherited: list[Callable[[Any], Any]] = []  # by forks, so that it need not be pickled


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Pool:
    """Up to `count` workers, which wait for further calls until the `with` block ends."""

    def __init__(self, count: int, spawn: Callable[[], Worker]) -> None:
        self._count, self._spawn, self._workers = count, spawn, list[Worker]()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        try:
            if error is None:  # let plug-ins run their exit handlers
                for worker in self._living():
                    worker.ask_to_exit()
                for worker in self._living():
                    worker.result()
        finally:
            for worker in self._living():
                worker.kill()

    @property
    def has_workers(self) -> bool:
        return bool(self._living())

    def map(
        self, function: Callable[[Item], Any], items: Iterable[Item]
    ) -> Generator[tuple[Item, Any], None, None]:
        """Yield each item with its result as it ends. A worker that dies is replaced."""
        waiting = iter(items)
        busy: dict[Any, tuple[Worker, Item]] = {}  # by channel

        def assign(worker: Worker | None) -> None:
            if (item := next(waiting, None)) is not None:
                if worker is None:
                    self._workers.append(worker := self._spawn())
                worker.begin(function, item)
                busy[worker.channel] = worker, item

        try:
            for idle, _ in zip_longest(self._living(), range(self._count)):
                assign(idle)
            while busy:
                for channel in wait(list(busy)):
                    worker, item = busy.pop(channel)
                    result = worker.result()
                    assign(worker if worker.alive else None)
                    yield item, result
        finally:
            for worker, _item in busy.values():
                worker.kill()

    def _living(self) -> list[Worker]:
        return [worker for worker in self._workers if worker.alive]


def map_in_forks(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """As `map`, on all cores. Results, notices and errors come in the order of the items."""
    if sys.platform != "linux" or min(len(items), usable_cores()) < 2:
        yield from map(function, items)
        return
    _inherited[:] = [function]
    done, spawn = dict[Item, Any](), partial(Worker, fresh=False, time_limit=None)
    with Pool(usable_cores(), spawn) as pool, closing(pool.map(_call_inherited, items)) as outcomes:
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
