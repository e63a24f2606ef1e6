"""The ranges that an attack searches: those under `_search_` in a part's file, and those typed."""

from collections.abc import Iterator, Sequence

from trs_cli.analysis.keys import TERMS
from trs_cli.config import components, overrides
from trs_cli.config.keys import Settings
from trs_cli.config.part import declared_kind
from trs_cli.config.template import Template
from trs_cli.core.messages import Refusal
from trs_cli.search import spans
from trs_cli.search.objective import Objective
from trs_cli.search.spans import Span
from trs_cli.trial.kinds import KINDS


def ranges_of(
    role: str, objective: Objective, fixed: Settings, typed: Sequence[Span]
) -> list[Span]:
    """For the teacher, or for the learner with its bases. A key that is set is not searched."""
    given = objective.settings | fixed
    (template,) = objective.grid.templates(given)
    unused = set(template.addressed(given))
    if given.get("teacher.accounting") != "pull":
        unused.add("teacher.pace")
    found = []
    for slot in (slot for slot in template.slots if slot.startswith(role)):
        try:
            listed = _listed(slot, template)
            listed = [span for span in listed if template.address(span.key) not in unused]
            found += objective.checked(listed, fixed)
        except Refusal as refusal:
            raise Refusal(f"_search_ in {role}/{template.defaults[slot]}.yaml: {refusal}") from None
    found += objective.checked([span for span in typed if template.takes(span.key)], fixed)
    return list({template.address(span.key): span for span in found}.values())


def _listed(slot: str, template: Template) -> list[Span]:
    """The ranges under a kind of world's name hold only there."""
    listed = template.defaults.get(f"{slot}._search_") or {}
    if not isinstance(listed, dict):
        raise Refusal("should map settings to ranges, as in `floor: interval(0,1)`")
    kind = declared_kind(components.locate("environment", template.targets["environment"]))
    of_kind = listed.get(kind.name, {}) if kind else {}
    listed = {key: value for key, value in listed.items() if key not in KINDS} | of_kind
    found, single = spans.split(list(_as_words(slot, listed)), template.composer)
    if wrong := [*single, *(span.key for span in found if span.key in TERMS)]:
        raise Refusal(f"{wrong[0]}: should be a range, and not of the budget")
    return found


def _as_words(slot: str, listed: Settings) -> Iterator[str]:
    for key, values in listed.items():
        written = ",".join(map(overrides.typed, values)) if isinstance(values, list) else values
        yield f"{slot}.{key}={written}"
