"""Filling in `${...}`, once every override is in place."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager
from datetime import datetime
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf
from omegaconf.base import Container
from omegaconf.errors import InterpolationResolutionError

from trs_cli.config.composer import as_refusals
from trs_cli.config.keys import GROUPS, Settings, is_slot, map_leaves
from trs_cli.core.messages import Refusal

MAX_FILLED = 100  # interpolations in one trial's settings
MAX_CHARACTERS = 100_000  # that they give in all

_INNERMOST = re.compile(r"(?<!\\)\$\{([^${}]*)\}")


class _Bounded(AbstractContextManager[None]):
    """Limits interpolation: nine lines that each repeat the last one could fill the memory."""

    def __enter__(self) -> None:
        self._usual = usual = Container.resolve_parse_tree
        count = characters = 0

        def bounded(parent: Container, *given: Any, **named: Any) -> Any:
            nonlocal count, characters
            found = usual(parent, *given, **named)
            count, characters = count + 1, characters + len(str(found))
            if count > MAX_FILLED or characters > MAX_CHARACTERS:
                raise InterpolationResolutionError(
                    f"a trial's interpolations may number {MAX_FILLED:,}, "
                    f"and give {MAX_CHARACTERS:,} characters"
                )
            return found

        Container.resolve_parse_tree = bounded  # type: ignore[method-assign, assignment]

    def __exit__(self, *_: object) -> None:
        Container.resolve_parse_tree = self._usual  # type: ignore[method-assign]


def resolved(settings: Settings, now: datetime) -> Settings:
    """Fill in every `${...}`. A command's trials share `now`, and so a folder named by it."""
    if "${" not in repr(settings):
        return settings
    names = {key: value for key, value in settings.items() if key in GROUPS or is_slot(key)}

    def known(match: re.Match[str]) -> str:
        key = match[1].strip().replace("hydra.", "hydra:").removeprefix("hydra:runtime.choices.")
        resolver, _, argument = key.partition(":")
        if resolver == "now":
            return now.strftime(argument)
        if resolver != "hydra":
            return str(names.get(key, match[0]))
        if argument not in (offered := {"runtime.cwd": str(Path.cwd()), "job.name": "trs"}):
            raise Refusal(
                f"{match[0]}: of Hydra's own values, runtime.cwd, runtime.choices.GROUP and "
                "job.name are known here; name a folder by settings, as in output_dir=runs/${seed}"
            )
        return offered[argument]

    config, found = OmegaConf.create(), dict(settings)
    with as_refusals(), _Bounded():
        for key in settings.keys() - names.keys():
            value = map_leaves(settings[key], str, lambda text: _INNERMOST.sub(known, text))
            OmegaConf.update(config, key, value)
        for key in (key for key, value in settings.items() if "${" in repr(value)):
            try:
                value = OmegaConf.select(config, key)
                nested = OmegaConf.is_config(value)
                found[key] = OmegaConf.to_container(value, resolve=True) if nested else value
            except (InterpolationResolutionError, RecursionError) as error:
                endless = isinstance(error, RecursionError)
                reason = "leads back to itself" if endless else str(error).splitlines()[0]
                raise Refusal(f"{key}={str(settings[key])[:60]}: {reason}") from None
    return found


def from_outside(typed: Settings, values: Settings, stored: Settings) -> Iterator[str]:
    """Yield KEY=VALUE for each stored setting read from the environment or the clock."""
    for key, raw in typed.items():
        if key.removesuffix(".name") in stored and re.search(r"oc\.env:|now:", repr(raw)):
            yield f"{key}={values[key]!r}"
