"""Putting traces from before and after an upgrade on the same terms, so that they pair."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from trs_cli.store.trace import Trace

_POOLED = ("seed", "environment.segments", "environment.drift")


def aligned(traces: Iterable[Trace]) -> list[Trace]:
    """Older traces get the settings that they lack, and today's fingerprints where those hold.

    A newer trace tells both: the defaults of the settings that its classes have gained, and the
    fingerprints that release 1.0.0 would have given it.
    """
    traces = list(map(_marked, traces))
    defaults: dict[tuple[str, Any], dict[str, Any]] = {}
    renamed: dict[tuple[str, Any, str], str] = {}
    for trace in traces:
        lineage = trace.details.get("lineage", {})
        for key, value in lineage.get("defaults", {}).items():
            if key in trace.config:
                slot = key.rpartition(".")[0]
                defaults.setdefault((slot, trace.config[slot]), {})[key] = value
        for slot, former in lineage.get("former_sources", {}).items():
            renamed[slot, trace.config[slot], former] = trace.sources[slot]

    def filled(trace: Trace) -> Trace:
        own = (defaults.get((slot, trace.config.get(slot)), {}) for slot in trace.sources)
        lacking = {k: v for known in own for k, v in known.items() if k not in trace.config}
        return replace(trace, config=trace.config | lacking) if lacking else trace

    traces = list(map(filled, traces))
    if all("lineage" in trace.details for trace in traces):
        return traces
    wrong = {
        (slot, _setting(trace))
        for trace in traces
        for slot in trace.details.get("lineage", {}).get("corrected", [])
    }

    def source(trace: Trace, slot: str) -> str:
        """A result that has been corrected keeps its old one, and is never pooled with the new."""
        own = trace.sources[slot]
        kept = wrong and (slot, _setting(trace)) in wrong
        return own if kept else renamed.get((slot, trace.config.get(slot), own), own)

    return [replace(t, sources={slot: source(t, slot) for slot in t.sources}) for t in traces]


def _marked(trace: Trace) -> Trace:
    """A trial whose code or data changed under it is like no other."""
    marks = {slot: f"{trace.sources[slot]}-edited" for slot in trace.findings.get("edited", [])}
    if not marks or trace.details.get("lineage") == {}:
        return trace
    return replace(trace, sources=trace.sources | marks, details=trace.details | {"lineage": {}})


def _setting(trace: Trace) -> str:
    return repr(sorted((k, repr(v)) for k, v in trace.config.items() if k not in _POOLED))
