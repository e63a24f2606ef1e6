"""Sharing calls among worker processes."""

from collections.abc import Callable, Generator, Iterable
from multiprocessing.connection import wait
from typing import Any, TypeVar

from trs_cli.execution.worker import Worker

Item = TypeVar("Item")


def spread(
    function: Callable[[Item], Any], items: Iterable[Item], count: int, hire: Callable[[], Worker]
) -> Generator[tuple[Item, Any], None, None]:
    """Each item with its result as it ends, from `count` workers. A lost one is replaced."""
    waiting, hired = iter(items), list[Worker]()
    busy: dict[Any, tuple[Worker, Item]] = {}  # by channel

    def employ(worker: Worker | None) -> None:
        if (item := next(waiting, None)) is not None:
            if worker is None:
                hired.append(worker := hire())
            worker.begin(function, item)
            busy[worker.channel] = worker, item
        elif worker is not None:
            worker.dismiss()

    try:
        for _ in range(count):
            employ(None)
        while busy:
            for channel in wait(list(busy)):
                worker, item = busy.pop(channel)
                result = worker.result()
                employ(worker if worker.alive else None)
                yield item, result
        for worker in hired:
            if worker.alive:
                worker.result()
    finally:
        for worker in hired:
            if worker.alive:
                worker.kill()
