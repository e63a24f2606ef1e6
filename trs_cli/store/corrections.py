"""Classes that an earlier release got wrong. Their trials open as they are, and are run again.

To correct a class, raise REVISION and add a row to CORRECTIONS with that number.
"""

from typing import NamedTuple

from trs_cli.store.trace import Trace

REVISION = 3  # stored in each trace; releases 1.0.0 and 1.1.0 count as 0, and 1.2.0 as 2


class Correction(NamedTuple):
    revision: int
    role: str
    what: str
    setting: str = ""  # one that only this class has, since a trace names no built-in class


CORRECTIONS = [
    Correction(2, "environment", "those of release 1.2.0"),
    Correction(3, "environment", "the reading of tables, and the model of logs", "scaling"),
    Correction(3, "learner", "lazy around a base of unknown memory", "measure"),
]


def lacking(trace: Trace) -> list[Correction]:
    """The corrections that came after this trace, and may change its results."""
    return [c for c in CORRECTIONS if trace.revision < c.revision and _has_class(trace, c)]


def _has_class(trace: Trace, correction: Correction) -> bool:
    config = trace.config
    return not correction.setting or any(
        f"{slot}.{correction.setting}" in config and f"{slot}._target_" not in config
        for slot in trace.sources
        if slot.startswith(correction.role)
    )
