"""Tab completion: of the commands' names here, and of overrides by Hydra."""

import os
from argparse import ArgumentParser
from collections.abc import Sequence
from contextlib import suppress

from trs_cli.config.composer import Composer
from trs_cli.core.messages import Refusal

TAKE_OVERRIDES = ("run", "tune", "attack", "check", "dimension")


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
        # Python 3.14 checks help texts, and one of those in Hydra's parser fails the check.
        # Disabling it is safe, since this process exits after completing.
        ArgumentParser._check_help = lambda parser, action: None  # type: ignore[attr-defined]
        with suppress(Exception):  # a half-typed line is no error
            Composer().hydra.shell_completion("config", list(words))
