"""Everything that the other commands say, as one HTML page that needs no other file."""

import base64
import io
from collections.abc import Sequence
from importlib import resources

import jinja2

from trs_cli.analysis import figures
from trs_cli.analysis.comparison import Baseline, compare, natural_baseline
from trs_cli.analysis.figures.style import Picture
from trs_cli.analysis.frontier import frontier
from trs_cli.analysis.grouping import ordered, split
from trs_cli.analysis.summary import subject, summarise
from trs_cli.analysis.table import Table
from trs_cli.analysis.theory import examine
from trs_cli.core.messages import Refusal, counted
from trs_cli.store.collection import Collection
from trs_cli.store.trace import Trace


def report(results: Collection, baseline: Baseline, by: Sequence[str] = ()) -> str:
    traces = results.traces
    sections = {
        "Summary": summarise(traces, by).tables,
        "Comparison": _comparison(traces, baseline, by),
        "Frontier": frontier(traces, by).tables,
        "Theory": examine(traces, by).tables,
    }
    source = resources.files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    return jinja2.Template(source, autoescape=True, trim_blocks=True).render(
        title=counted(len(traces), "trial") + subject(traces),
        gaps=results.gaps,
        sections=sections,
        figures=[_embedded(picture) for picture in figures.draw(traces, by)],
        commands=results.commands,
        provenance=[_settings(traces), _versions(traces)],
    )


def _comparison(traces: Sequence[Trace], baseline: Baseline, by: Sequence[str]) -> list[Table]:
    if baseline:
        return compare(traces, baseline, by).tables
    reason = "nothing to pair: the trials share one budget, teacher and learner"
    try:
        if natural := natural_baseline(traces):
            return compare(traces, natural, by).tables
    except Refusal as refusal:
        reason = str(refusal)
    return [Table("", [], [f"There is {reason}."])]


def _embedded(picture: Picture) -> dict[str, object]:
    picture.write(image := io.BytesIO(), "png")
    return {
        "name": picture.name.replace("_", " ").replace("figure", "figure ").capitalize(),
        "caption": picture.caption,
        "width": round(120 * picture.figure.get_figwidth()),
        "png": base64.b64encode(image.getvalue()).decode(),
    }


def _settings(traces: Sequence[Trace]) -> Table:
    rows = []
    for key in ordered({key for trace in traces for key in trace.settings}):
        values = filter(None, (group.cells[key] for group in split(traces, [key])))
        rows.append({"Setting": key, "Values": ", ".join(values)})
    return Table(
        "Settings", rows, ["A _source_ is the fingerprint of a component's code and data."]
    )


def _versions(traces: Sequence[Trace]) -> Table:
    found = {pair for trace in traces for pair in trace.versions.items()}
    return Table("Versions", [{"Package": name, "Version": at} for name, at in sorted(found)])
