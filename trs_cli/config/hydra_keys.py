"""Refusing those `hydra.*` settings that would have no effect, and saying what to use instead."""

from collections.abc import Sequence
from typing import Any

from omegaconf import OmegaConf

from trs_cli.core.messages import Refusal

INSTEAD = {
    "run.dir": "name the folder with output_dir=...",
    "sweep.dir": "name the folder with output_dir=...",
    "sweep.subdir": "name the folders with output_dir, as in 'output_dir=runs/${seed}'",
    "job.chdir": "trials run in the working folder, and are stored under output_dir=...",
    "mode": "add -m for a multirun",
    "searchpath": "name your configs with --config-dir",
}
_DEFAULTS: dict[str, list[object]] = {
    "run.dir": ["outputs/${now:%Y-%m-%d}/${now:%H-%M-%S}"],
    "job.chdir": [None, False],
}


def check_words(words: Sequence[str], multirun: bool = False, launcher: bool = False) -> None:
    """Refuse useless `hydra.*` overrides. With a launcher plug-in, Hydra does read most."""
    for word in words:
        root, _, key = word.lstrip("+~").partition("=")[0].replace("/", ".").partition(".")
        launching = key.startswith(("launcher", "sweeper"))
        if root != "hydra" or (multirun and (launching or key == "mode")):
            continue
        if not launcher or key == "run.dir":
            usual = "add -m" if launching else "results go to output_dir=...; see trs run --help"
            raise Refusal(f"{word}: would have no effect; {INSTEAD.get(key, usual)}")


def check_config(hydra: Any) -> None:
    for key, defaults in _DEFAULTS.items():
        section, name = key.split(".")
        unresolved: Any = OmegaConf.to_container(hydra[section])
        if (value := unresolved[name]) not in defaults:
            raise Refusal(
                f"hydra.{key}={value} (in a YAML file): would have no effect; {INSTEAD[key]}"
            )
