"""The `trs` command. It imports only the subcommand that was asked for."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from trs_cli.core.messages import GOES_ON, Refusal, say, suggestion

COMMANDS = {
    "run": "run a trial or a sweep, and store the traces",
    "list": "the worlds, teachers, learners, sweeps and metrics",
    "tune": "find the best settings, or the least budget that reaches a goal",
    "attack": "find the strongest teacher against each learner, at each budget",
    "aggregate": "rebuild Table 1 from stored traces",
    "compare": "paired differences from a baseline, with 95% intervals",
    "frontier": "the Pareto set over mismatch, regret and stability",
    "theory": "the measured quantities of the TRS paper's lemmas",
    "plot": "draw the paper's figures, learning curves and comparisons",
    "report": "write all of that as one HTML file",
    "check": "test whether a plug-in keeps the contract",
    "dimension": "the eluder dimensions of a finite class",
}
USAGE = """\
usage: trs COMMAND [--help] ...

Teach drifting learners, and measure teaching error, regret and stability.

{commands}

Start with:      trs run sweep=table1
Tab completion:  eval "$(trs -sc install=bash)"\
"""


def main() -> None:
    for pool in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):  # the trials fill the cores already
        os.environ.setdefault(pool, "1")
    os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")  # it warns after Ctrl-C
    gc.set_threshold(200_000)  # collecting during the imports costs 0.2 s and frees nothing
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        status = dispatch(sys.argv[1:])
        gc.freeze()  # skips the slow collection at exit
        sys.exit(status)
    except KeyboardInterrupt:
        print(f"\nStopped. {GOES_ON}", file=sys.stderr, flush=True)
        import_module("trs_cli.core.sharing").clear()
        os._exit(130)  # without waiting for the trials under way
    except BrokenPipeError:
        os._exit(141)


def dispatch(words: Sequence[str]) -> int:
    """Run one command line, and return its exit status."""
    try:
        _run(*words or ["--help"])
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except (Refusal, OSError) as problem:
        say(f"trs: {problem}")
        return 1
    return 0


def _run(command: str, *words: str) -> None:
    if command in ("-h", "--help"):
        print(USAGE.format(commands="\n".join(f"  {n:<11}{what}" for n, what in COMMANDS.items())))
    elif command == "--version":
        print("trs", import_module("importlib.metadata").version("trs-cli"))
    elif command in ("-sc", "--shell-completion"):
        import_module("trs_cli.cli.completion").complete(words, list(COMMANDS))
    elif command in COMMANDS:
        module = import_module(f"trs_cli.cli.{command}")
        parser = argparse.ArgumentParser(
            f"trs {command}",
            description=module.__doc__,
            add_help=command != "run",  # Hydra writes that one
            allow_abbrev=False,
        )
        module.add_arguments(parser)
        module.execute(parser.parse_intermixed_args(words, argparse.Namespace(typed=words)))
    else:
        hint = f"did you mean trs run {command}?" if "=" in command or command == "-m" else None
        raise Refusal(f"{command}: no such command; {hint or suggestion(command, COMMANDS)}")
