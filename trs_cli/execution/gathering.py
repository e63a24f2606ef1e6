"""Handing trials to a Dask scheduler, and storing the traces that come back."""

import queue
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

from trs_cli.config.recipe import Recipe
from trs_cli.core.messages import Refusal
from trs_cli.execution.local import Outcomes, attempt, failure
from trs_cli.execution.shipment import Shipment, run_shipment
from trs_cli.store.folder import Folder


def gather(
    client: Any,
    recipes: Sequence[Recipe],
    folder: Folder,
    time_limit: float | None,
    watch: Callable[[int], None],
) -> Outcomes:
    """Dask gives a dead worker's trials to another.

    `watch` hears every second how many trials have ended, and may refuse to go on.
    """
    contents, ended, due = Shipment.contents(recipes), queue.SimpleQueue[Any](), 0.0
    try:
        # As a task's result it is sent to each worker once, and outlives any of them.
        shipment = client.submit(Shipment, *contents, pure=False)
        futures = client.map(
            run_shipment, recipes, shipment=shipment, time_limit=time_limit, pure=False
        )
        asked = {future.key: recipe for future, recipe in zip(futures, recipes, strict=True)}
        for future in futures:
            future.add_done_callback(ended.put)
        while asked:
            if client.status != "running":
                raise CancelledError
            if time.monotonic() > due and ended.empty():
                watch(len(recipes) - len(asked))
                due = time.monotonic() + 1
            with suppress(queue.Empty):
                future = ended.get(timeout=1)
                recipe = asked.pop(future.key)
                yield recipe, _receive(recipe, future, folder)
    except Exception as error:
        if client.status == "running" and not isinstance(error, OSError | CancelledError):
            raise
        raise Refusal(
            "the Dask scheduler is gone. Finished trials stay; the same command goes on."
        ) from None


def _receive(recipe: Recipe, future: Any, folder: Folder) -> str | None:
    if future.status == "error":
        error = future.exception()
        if type(error).__name__ == "KilledWorker":
            return "each worker that took it died, or reached a limit of its job"
        return failure(error).splitlines()[-1]
    trace = future.result()
    future.release()
    return trace if isinstance(trace, str) else attempt(folder, recipe, trace)
