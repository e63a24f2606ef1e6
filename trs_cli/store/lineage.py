"""Putting traces from before and after an upgrade on the same terms, so that they pair."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from trs_cli.store import corrections
from trs_cli.store.trace import Trace


def aligned(traces: Iterable[Trace]) -> list[Trace]:
    """Older traces get the settings that they lack, and are kept apart where they are outdated.

    A newer trace holds the defaults of the settings that its classes have gained.
    """
    traces = list(traces)
    newest = max((trace.revision for trace in traces), default=0)
    defaults: dict[tuple[str, Any], dict[str, Any]] = {}
    for trace in traces:
        for key, value in trace.details.get("lineage", {}).get("defaults", {}).items():
            if key in trace.config:
                slot = key.rpartition(".")[0]
                defaults.setdefault((slot, trace.config[slot]), {})[key] = value

    def on_equal_terms(trace: Trace) -> Trace:
        own = (defaults.get((slot, trace.config.get(slot)), {}) for slot in trace.sources)
        lacking = {k: v for known in own for k, v in known.items() if k not in trace.config}
        apart = [c.role for c in corrections.lacking(trace)] if trace.revision < newest else []
        apart += trace.findings.get("edited", [])  # its code or data changed under it
        marks = {slot: f"{trace.sources[slot].removesuffix('-old')}-old" for slot in apart}
        if not (lacking or marks):
            return trace
        return replace(trace, config=trace.config | lacking, sources=trace.sources | marks)

    return list(map(on_equal_terms, traces))
