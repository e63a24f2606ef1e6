"""Once imported, a worker's time limit pauses while numba compiles, which could take longer."""

import signal
from typing import Any

from numba.core import event


class _Pause(event.Listener):  # type: ignore[misc]
    def __init__(self) -> None:
        self._left: list[float] = []

    def on_start(self, compilation: Any) -> None:
        self._left.append(signal.setitimer(signal.ITIMER_REAL, 0)[0])

    def on_end(self, compilation: Any) -> None:
        signal.setitimer(signal.ITIMER_REAL, self._left.pop())


event.register("numba:compiler_lock", _Pause())
