"""Tab completion: the commands here, and everything after `trs run` by Hydra."""

import os
from collections.abc import Sequence
from contextlib import suppress

from trs_cli.messages import Refusal
from trs_cli.sweep.composer import Composer

TAKE_OVERRIDES = ("run", "check", "dimension")


def complete(words: Sequence[str], commands: Sequence[str]) -> None:
    if not any(word.startswith("query=") for word in words):
        try:
            Composer().hydra.shell_completion("config", list(words))
        except ValueError:
            raise Refusal('for tab completion run: eval "$(trs -sc install=bash)"') from None
        return
    typed = os.environ.get("COMP_LINE", "").lstrip().partition(" ")[2].lstrip()
    command, finished, rest = typed.partition(" ")
    if not finished:
        print(*(name for name in commands if name.startswith(command)), sep="\n")
    elif command in TAKE_OVERRIDES:
        os.environ["COMP_LINE"] = f"trs {rest}"
        with suppress(Exception):  # a half-typed line is no error
            Composer().hydra.shell_completion("config", list(words))
