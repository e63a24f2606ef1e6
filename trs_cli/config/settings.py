"""Which keys a choice of options has, and the trial that values for them describe."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from trs_cli.config import components
from trs_cli.config.composer import GROUPS, Settings, resolved
from trs_cli.config.recipe import RESERVED, Recipe
from trs_cli.config.setting_checks import UNSET, parameters
from trs_cli.core import ranges
from trs_cli.core.interfaces import ROLES
from trs_cli.core.messages import Refusal, suggestion
from trs_cli.trial.ledger import Budget


@dataclass(frozen=True)
class TrialOptions:
    episodes: ranges.Count
    seed: ranges.Seed
    block_size: Annotated[ranges.Count, Field(le=1_000_000)] | None


@dataclass(frozen=True)
class TraceOptions:
    every: ranges.Count


@dataclass(frozen=True)
class RunOptions:
    """One value each for a whole command. None of them changes a result."""

    output_dir: ranges.Name | None
    workers: Annotated[ranges.Count, Field(le=1_024)] | None
    dry_run: bool


ROOT_KEYS = (*parameters(TrialOptions), *parameters(RunOptions), "trace.every", *GROUPS)


class Template:
    """A composed config: the keys that it takes, with their defaults."""

    def __init__(self, composed: Settings) -> None:
        self.defaults = {k: v for k, v in composed.items() if not k.startswith("sweep.")}
        self.targets = {group: _target(group, composed) for group in (*ROLES, "executor")}
        self.keys, self._open = {*ROOT_KEYS, *RESERVED}, set()
        possible = set(self.keys)
        for group, target in self.targets.items():
            factory = components.locate(group, target)
            taken = {f"{group}.{name}" for name in parameters(factory)}
            possible |= taken | {f"{group}._target_"}
            # A packaged option offers the keys of its file, and no others of its class.
            self.keys |= taken & composed.keys() if components.is_built_in(target) else taken
            if f"{group}.**" in taken:
                self._open.add(group)
            if not components.is_built_in(target):
                own = components.plain_defaults(factory).items()
                self.defaults = {f"{group}.{name}": value for name, value in own} | self.defaults
        for key in self.defaults:
            if key not in possible and not self.takes(key):
                raise unknown_key(key, self.keys, self._origin(key, composed))

    def takes(self, key: str) -> bool:
        return key in self.keys or key.partition(".")[0] in self._open

    def fill(self, values: Settings) -> Settings:
        return resolved(self.defaults | {k: v for k, v in values.items() if self.takes(k)})

    def recipe(self, values: Settings) -> Recipe:
        config = self.fill(values)
        options = components.arguments(TrialOptions, "", config)
        block_size, settings = options.pop("block_size"), options
        for role in ROLES:
            settings |= self._role_settings(role, config)
        every = components.arguments(TraceOptions, "trace.", config)["every"]
        return Recipe.of(settings, {role: self.targets[role] for role in ROLES}, every, block_size)

    def _role_settings(self, role: str, config: Settings) -> Settings:
        target, prefix = self.targets[role], f"{role}."
        factory = components.locate(role, target)
        name = target.rpartition(".")[2] if config[role] == "plugin" else config[role]
        own: Settings = {}
        if role in self._open:
            extra = (key for key in config if key.startswith(prefix) and key not in RESERVED)
            own = {key.removeprefix(prefix): config[key] for key in extra}
        own |= components.arguments(factory, prefix, config)
        if role == "teacher":
            own |= components.arguments(Budget, prefix, config)
        if components.is_built_in(target) and hasattr(factory, "budget"):
            own["budget"] = factory.budget
        if not components.is_built_in(target):
            own["_target_"] = target
        plain = {prefix + k: str(v) if isinstance(v, Path) else v for k, v in own.items()}
        return {role: str(config.get(f"{role}.name") or name)} | plain

    @staticmethod
    def _origin(key: str, composed: Settings) -> str:
        group = key.partition(".")[0]
        return f" (in {group}/{composed[group]}.yaml)" if group in GROUPS else " (in a YAML file)"


def unknown_key(key: str, known: set[str], origin: str = "") -> Refusal:
    """Suggests a key of that name in another group, or the nearest in its own."""
    group, dot, name = key.rpartition(".")
    offered = sorted(k for k in known if not k.endswith((".**", "._target_", ".name")))
    if namesakes := [k for k in offered if k.rpartition(".")[2] == name]:
        return Refusal(f"{key}{origin}: no such setting; did you mean {' or '.join(namesakes)}?")
    near = [k for k in offered if k.startswith(group + dot)] if dot else list(ROOT_KEYS)
    return Refusal(f"{key}{origin}: no such setting; {suggestion(key, near or offered)}")


def _target(group: str, composed: Settings) -> str:
    target: Any = composed.get(f"{group}._target_", UNSET)
    if target == UNSET or not isinstance(target, str):
        raise Refusal(f"{group}={composed[group]} needs {group}._target_, such as module.Class")
    return target
