"""Filling in `${...}`, once every override is in place."""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf

from trs_cli.config.composer import as_refusals
from trs_cli.config.keys import GROUPS, Settings, is_slot
from trs_cli.core.messages import Refusal

_INNERMOST = re.compile(r"(?<!\\)\$\{([^${}]*)\}")


def resolved(settings: Settings, now: datetime) -> Settings:
    """All the trials of a command share one `now`, and so one folder that is named by it."""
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

    def filled(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: filled(part) for name, part in value.items()}
        if isinstance(value, list):
            return list(map(filled, value))
        return _INNERMOST.sub(known, value) if isinstance(value, str) else value

    config, found = OmegaConf.create(), dict(settings)
    with as_refusals():
        for key in settings.keys() - names.keys():
            OmegaConf.update(config, key, filled(settings[key]))
        OmegaConf.resolve(config)
        for key in (key for key, value in settings.items() if "${" in repr(value)):
            value = OmegaConf.select(config, key)
            found[key] = OmegaConf.to_container(value) if OmegaConf.is_config(value) else value
    return found


def from_outside(typed: Settings, values: Settings, stored: Settings) -> Iterator[str]:
    """The same words ask for other trials once one of these has another value."""
    for key, raw in typed.items():
        if key.removesuffix(".name") in stored and re.search(r"oc\.env:|now:", repr(raw)):
            yield f"{key}={values[key]!r}"
