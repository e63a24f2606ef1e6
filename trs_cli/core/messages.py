"""How `trs` talks to its user about anything other than results."""

import sys
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

GOES_ON = "Finished trials stay; the same command goes on."


class Refusal(ValueError):
    """Input that cannot be used. The command prints the message alone, with no traceback."""


class Breach(Refusal):
    """Data or a plug-in broke the named part of its contract."""

    def __init__(self, message: str, part: str = "shapes") -> None:
        super().__init__(message)
        self.part = part


def say(message: str) -> None:
    """Write a line to stderr without breaking the progress bar."""
    from tqdm import tqdm  # which `trs --help` does without

    tqdm.write(message, file=sys.stderr)


def suggestion(typed: str, known: Iterable[str]) -> str:
    """The known name that was probably meant, or else all of them."""
    names = list(known)
    if namesakes := [name for name in names if name.endswith(f".{typed}")]:
        return f"did you mean {' or '.join(namesakes)}?"
    prefix = typed[: typed.rfind(".") + 1]  # a shared group name is no sign of likeness
    endings = {name.removeprefix(prefix): name for name in names}
    if close := get_close_matches(typed.removeprefix(prefix), endings, n=1, cutoff=0.7):
        return f"did you mean {endings[close[0]]}?"
    return f"choose from {', '.join(names)}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(lines: Sequence[str], most: int = 10) -> str:
    rest = [f"and {len(lines) - most:,} more"] if len(lines) > most else []
    return "\n".join(f"  {line}" for line in [*lines[:most], *rest])


def abridged(values: Sequence[str]) -> str:
    if len(values) > 12:
        return f"{', '.join(values[:3])}, ..., {values[-1]} ({len(values):,} values)"
    return ", ".join(values)
