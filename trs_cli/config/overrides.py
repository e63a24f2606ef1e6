"""The command line's KEY=VALUE words, in Hydra's grammar."""

from collections.abc import Sequence
from functools import cache
from itertools import islice
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Transformer
from hydra.errors import HydraException

from trs_cli.config.composer import GROUPS, Composer, Settings, dotted
from trs_cli.core.interfaces import ROLES
from trs_cli.core.messages import Refusal
from trs_cli.core.ranges import MAX_TRIALS


@cache
def parse(word: str) -> Override:
    try:
        override = OverridesParser.create().parse_overrides([word])[0]
    except HydraException:
        key, equals, value = word.partition("=")
        hint = f"""quote the value, as in "{key}='{value}'\"""" if equals and key else None
        raise Refusal(
            f"{word}: cannot be read; {hint or 'write KEY=VALUE, with no spaces'}"
        ) from None
    if override.is_delete() and not override.is_hydra_override():
        raise Refusal(f"{word}: settings cannot be deleted; to pin an axis, give its key a value")
    return override


def values(override: Override, composer: Composer) -> list[Any]:
    """All that an override lists: `1,2`, `range(3)` or `glob(*)`."""
    if not override.is_sweep_override():
        return [override.value()]
    if not override.is_discrete_sweep():
        raise Refusal(f"{override.input_line}: list the values, or use range()")
    override.config_loader = composer.hydra.config_loader
    listed = list(islice(override.sweep_iterator(Transformer.encode), MAX_TRIALS + 1))
    if not 0 < len(listed) <= MAX_TRIALS:
        raise Refusal(f"{override.input_line}: should list from 1 to {MAX_TRIALS:,} values")
    return listed


def given(words: Sequence[str], composer: Composer) -> Settings:
    """The value of each key. A leading + changes nothing: an unknown key is refused either way."""
    settings: Settings = {}
    for override in map(parse, words):
        key = override.key_or_group
        if override.is_hydra_override():
            continue
        if not override.is_sweep_override():
            value = override.value()
            settings |= dotted(key, value) if key.count(".") == 0 else {key: value}
        elif key.startswith("sweep."):
            settings[key] = values(override, composer)
        else:
            raise Refusal(
                f"{override.input_line}: that is several values. To run them all, add -m or "
                f"write sweep.{key}=...; a decimal takes a point, and a list takes [brackets]"
            )
    for role in ROLES:
        if {f"{role}._target_", f"sweep.{role}._target_"} & settings.keys():
            settings.setdefault(role, "plugin")
    return settings


def for_hydra(words: Sequence[str]) -> list[str]:
    """The same words, such that Hydra takes those keys that only some options have."""
    keys = [parse(word).key_or_group for word in words]
    implied = [f"{r}=plugin" for r in ROLES if f"{r}._target_" in keys and r not in keys]
    return implied + [
        word if key in GROUPS or parse(word).is_hydra_override() else f"++{word.lstrip('+')}"
        for key, word in zip(keys, words, strict=True)
    ]
