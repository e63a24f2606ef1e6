"""A trial as plain data: all that a worker anywhere needs in order to run it."""

import platform
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import metadata
from os.path import isfile
from pathlib import Path
from typing import Any, BinaryIO

from trs_cli.audit.measurement import Measurement
from trs_cli.config import components
from trs_cli.config.composer import Settings
from trs_cli.core import fingerprint
from trs_cli.core.interfaces import ROLES
from trs_cli.store.trace import write_trace
from trs_cli.trial.ledger import Budget
from trs_cli.trial.trial import Trial

BUDGET_KEYS = ("teacher.budget", "teacher.schedule", "teacher.duty")
RESERVED = {*BUDGET_KEYS, *(f"{role}.{name}" for role in ROLES for name in ("_target_", "name"))}


@dataclass(frozen=True)
class Recipe:
    settings: Settings  # those that decide the result
    targets: dict[str, str]  # by role
    every: int
    block_size: int | None
    file_keys: list[str]  # the settings that name a data file
    sources: dict[str, str]  # by role, the fingerprint of its code and data

    @classmethod
    def of(
        cls, settings: Settings, targets: dict[str, str], every: int, block_size: int | None
    ) -> "Recipe":
        files = {role: _file_keys(role, target, settings) for role, target in targets.items()}
        sources = {
            role: _combined(components.source(role, targets[role]), *map(settings.get, keys))
            for role, keys in files.items()
        }
        file_keys = [key for keys in files.values() for key in keys]
        return cls(settings, targets, every, block_size, file_keys, sources)

    @cached_property
    def id(self) -> str:
        whole = {k: int(v) for k, v in self.settings.items() if type(v) is float and v.is_integer()}
        return fingerprint.of_value(self.settings | whole)

    @property
    def uses_plugins(self) -> bool:
        return not all(map(components.is_built_in, self.targets.values()))

    def moved(self, paths: dict[str, str]) -> "Recipe":
        """The same trial, for a machine that has the data files in other places."""
        return Recipe.of(self.settings | paths, self.targets, self.every, self.block_size)

    def component(self, role: str) -> Any:
        return components.construct(role, self.targets[role], self.settings, RESERVED)

    def build(self, **objects: Any) -> Trial:
        """Any object given by role takes the place of the configured one."""
        parts = [objects[role] if role in objects else self.component(role) for role in ROLES]
        terms = Budget(*(self.settings[key] for key in BUDGET_KEYS))
        return Trial(*parts, terms, self.settings["episodes"], self.settings["seed"])  # type: ignore[call-arg]

    def run(self, sink: BinaryIO, **objects: Any) -> None:
        measured = Measurement(self.build(**objects), self.block_size)
        description = {
            "id": self.id,
            "config": self.settings,
            "sources": self.sources,
            "versions": _versions(),
            "every": self.every,
        }
        write_trace(sink, description, measured.blocks(), measured.findings)


def _file_keys(role: str, target: str, settings: Settings) -> list[str]:
    """Any setting of a plug-in that names a file counts as its data."""
    if components.is_built_in(target):
        return [key for key in [f"{role}.path"] if key in settings]
    own = (key for key in settings if key.startswith(f"{role}.") and key not in RESERVED)
    return [key for key in own if isinstance(settings[key], str) and isfile(settings[key])]  # noqa: PTH113


@cache
def _combined(code: str, *data: str) -> str:
    return fingerprint.of_value([code, *(fingerprint.of_file(Path(file)) for file in data)])


@cache
def _versions() -> dict[str, str]:
    libraries = ("trs-cli", "numpy", "numba", "scipy", "pyarrow", "hydra-core")
    return {"python": platform.python_version()} | {n: metadata.version(n) for n in libraries}
