"""Teach drifting learners, and measure teaching error, regret and stability.

The names in `__all__` are the public API. Each is imported on first use, so that the command
starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from trs_cli.analysis.results import load
    from trs_cli.api import (
        MDP,
        Bandit,
        Block,
        Poisoned,
        RewardModel,
        Rounds,
        Sample,
        Step,
        compiled,
        timeless,
    )
    from trs_cli.core.messages import Refusal
    from trs_cli.execution.simulate import run, simulate

__all__ = [
    "MDP", "Bandit", "Block", "Poisoned", "Refusal", "RewardModel", "Rounds", "Sample", "Step",
    "compiled", "load", "run", "simulate", "timeless",
]  # fmt: skip

_MODULES = {  # the rest are in `api`
    "Refusal": "core.messages",
    "load": "analysis.results",
    "run": "execution.simulate",
    "simulate": "execution.simulate",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'trs_cli' has no attribute {name!r}")
    return getattr(import_module(f"trs_cli.{_MODULES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
