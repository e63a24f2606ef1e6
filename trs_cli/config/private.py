"""Keeping the values of environment variables out of results, which show their names instead."""

import os
import re
from dataclasses import dataclass, field
from pathlib import PurePath

from trs_cli.config.keys import Settings, leaves

_VARIABLE = re.compile(r"\$\{\s*oc\.env:\s*['\"]?(\w*)")
SHORT = 8  # characters; a shorter value is hidden only where it is a whole word


def variables(value: object) -> list[str]:
    """Return the environment variables that a setting reads through `${oc.env:...}`."""
    return [name for leaf in leaves(value) for name in _VARIABLE.findall(str(leaf))]


@dataclass(frozen=True)
class Private:
    """The text that one trial took from environment variables, and what to show in its place."""

    values: Settings = field(default_factory=dict)  # the real value of each setting that is hidden
    shown: Settings = field(default_factory=dict)  # each such setting as it was typed
    names: dict[str, str] = field(default_factory=dict)  # ${oc.env:...} by its text, longest first

    @classmethod
    def of(cls, settings: Settings, typed: Settings) -> "Private":
        """Find what to hide. `typed` has the settings with a `${...}`. Numbers stay visible."""
        names = {
            text: f"${{oc.env:{name}}}"
            for name in variables(typed)
            if (text := os.environ.get(name, "").rstrip("/"))
        }
        values, shown = Settings(), Settings()
        for key, raw in typed.items():
            value = settings.get(key := key.removesuffix(".name"))
            texts = [leaf for leaf in leaves(value) if isinstance(leaf, str)]
            if texts and (variables(raw) or any(own in text for own in names for text in texts)):
                values[key], shown[key] = value, raw
        texts = [leaf for leaf in leaves(values) if isinstance(leaf, str)]
        names = {own: name for own, name in names.items() if any(own in text for text in texts)}
        files = {PurePath(own).name: name for own, name in names.items() if PurePath(own).suffix}
        return cls(values, shown, dict(sorted((names | files).items(), key=lambda n: -len(n[0]))))

    def hidden(self, text: str) -> str:
        words = [
            re.escape(n) if len(n) >= SHORT else rf"(?<!\w){re.escape(n)}(?!\w)" for n in self.names
        ]
        return re.sub("|".join(words), lambda found: self.names[found[0]], text) if words else text

    def revealed(self, text: str) -> str:
        for own, name in self.names.items():
            text = text.replace(name, own)
        return text
