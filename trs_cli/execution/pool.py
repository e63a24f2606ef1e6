"""Sharing calls among worker processes."""

from collections.abc import Callable, Generator, Iterable
from multiprocessing.connection import wait
from typing import Any, TypeVar

from trs_cli.execution.worker import Worker

Item = TypeVar("Item")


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
