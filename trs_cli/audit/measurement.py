"""A trial as the store receives it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from trs_cli.core.interfaces import Floats
from trs_cli.trial.trial import Trial


@dataclass
class Measurement:
    trial: Trial
    block_size: int | None = None
    steps: bool = False  # also yield each step's action, state and received reward
    untaught: Callable[[], Trial] | None = None  # builds the same trial with no teacher

    def blocks(self) -> Iterator[dict[str, Floats]]:
        """Run the trial, and yield each block's measurements by name, a value per episode."""
        return self.trial.blocks(self.block_size)

    def findings(self) -> dict[str, Any]:
        """What a finished trial knows beyond its trace."""
        return self.trial.findings()
