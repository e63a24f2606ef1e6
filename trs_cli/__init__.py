"""Teach drifting learners, and measure teaching error, regret and stability.

The names in `__all__` are the public API. Each is imported on first use, so that the command
starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from trs_cli.core import released_paths

if TYPE_CHECKING:
    from trs_cli.analysis.results import load
    from trs_cli.core.interfaces import MDP, Bandit, Block, Poisoned, Rounds, Step
    from trs_cli.core.messages import Refusal
    from trs_cli.execution.simulate import run, simulate
    from trs_cli.numerics.compiler import method as compiled

__all__ = [
    "MDP",
    "Bandit",
    "Block",
    "Poisoned",
    "Refusal",
    "Rounds",
    "Step",
    "compiled",
    "load",
    "run",
    "simulate",
]

_HOMES = {  # the rest are in core.interfaces
    "Refusal": "core.messages.Refusal",
    "compiled": "numerics.compiler.method",
    "load": "analysis.results.load",
    "run": "execution.simulate.run",
    "simulate": "execution.simulate.simulate",
}

released_paths.install()


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'trs_cli' has no attribute {name!r}")
    module, _, own = _HOMES.get(name, f"core.interfaces.{name}").rpartition(".")
    return getattr(import_module(f"trs_cli.{module}"), own)


def __dir__() -> list[str]:
    return __all__
