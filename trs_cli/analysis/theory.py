"""The TRS paper's quantities and lemmas, as measured in stored trials."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from trs_cli.analysis.caveats import about_metrics, caveats, pooling, unlike
from trs_cli.analysis.grouping import Group, split
from trs_cli.analysis.statistics import growth_exponent
from trs_cli.analysis.summary import subject
from trs_cli.analysis.table import Answer, number
from trs_cli.analysis.view import PLAIN, View
from trs_cli.store.trace import METRICS, Trace

Measured = Mapping[str, float]  # NaN for what a trial could not measure

QUANTITIES = {
    "true_variation": "V_env",
    "effective_variation": "V_eff",
    "full_cost": "C_tot",
    "canonical_cost": "C_min",
    "canonical_gap": "G_c",
    "path_length": "B_θ",
    "target_regret": "Target regret",
    "target_variation": "V_target",
    "assumption_5_failures": "A5 fails",
    "empty_confidence_sets": "Empty sets",
}
GLOSSARY = {
    "V_env": "V_env and V_eff are eqs. 3 and 6: not summed over steps, and on a bandit's probes.",
    "C_tot": "C_tot is eq. 4's cost; C_min is that of showing the canonical model throughout.",
    "A5 fails": "A5 fails is the share of drift-free episodes in which the policy's change did "
    "not shrink, against Assumption 5.",
    "Empty sets": "Empty sets is the share of episodes whose confidence set was empty.",
}


class Lemma(NamedTuple):
    name: str
    claim: str
    sides: Callable[[Measured], tuple[float, float]]  # the value and its bound
    on_average: bool = False


LEMMAS = [
    Lemma(
        "lemma_3",
        "DynReg ≤ poisoned DynReg + 2κ·C_tot",
        lambda m: (m["dynamic_regret"], m["poisoned_regret"] + 2 * m["kappa"] * m["full_cost"]),
    ),
    Lemma(
        "lemma_5",
        "V_env ≤ L_σ·L_φ·B_θ",
        lambda m: (m["true_variation"], m["lipschitz"] * m["path_length"]),
    ),
    Lemma(
        "lemma_6",
        "V_eff ≤ V_env + 2·C_tot",
        lambda m: (m["effective_variation"], m["true_variation"] + 2 * m["full_cost"]),
    ),
    Lemma("lemma_7", "value gap / c_k ≤ κ", lambda m: (m["value_gap_per_cost"], m["kappa"])),
    Lemma("lemma_8", "mean B_θ ≤ c_d·M·η", lambda m: (m["path_length"], m["path_bound"]), True),
]


EXPONENTS = ("regret_exponent", "last_regret_exponent")
FINDINGS = (*QUANTITIES, *(lemma.name for lemma in LEMMAS), *EXPONENTS)  # shown by default


def examine(traces: Sequence[Trace], view: View = PLAIN) -> Answer:
    keys, shown = view.keys(traces), view.shown(FINDINGS)
    metrics = [name for name in shown if name in METRICS]
    headings = {name: view.name(name, heading) for name, heading in QUANTITIES.items()}
    groups = split(traces, keys)
    records: list[dict[str, Any]] = []
    quantities, lemmas, exponents = [], [], []

    def record(group: Group, name: str, value: float, *judgement: Any) -> None:
        bound, verdict = judgement or (None, None)
        found = {"quantity": name, "value": value, "bound": bound, "verdict": verdict}
        records.append(dict.fromkeys(keys) | group.settings | found)

    for group in groups:
        trials = [_measured(trace) for trace in group.traces]
        names = (name for name in shown if name in QUANTITIES or name in METRICS)
        means = {name: float(np.mean([m[name] for m in trials])) for name in names}
        means = {name: mean for name, mean in means.items() if not math.isnan(mean)}
        quantities.append(
            view.cells(group) | {headings.get(n, n): number(m) for n, m in means.items()}
        )
        for name, mean in means.items():
            record(group, name, mean)
        for lemma, value, bound, held in _verdicts(trials):
            if lemma.name not in shown:
                continue
            verdict = "holds" if held.all() else "exceeded" if lemma.on_average else "fails"
            record(group, lemma.name, value, bound, verdict)
            count = sum(held == held.all())
            verdict += " on average" if lemma.on_average else f" in {count} of {len(held)}"
            claim = {"Lemma": f"Lemma {lemma.name[-1]}: {lemma.claim}", "Value": number(value)}
            lemmas.append(view.cells(group) | claim | {"Bound": number(bound), "Verdict": verdict})

    growth_notes = ["Assumption 3 asks for b ≤ 2/3. A fit describes these K alone, and no limit."]
    for group in split(traces, [key for key in keys if key != "episodes"]):
        sizes, regrets = regret_by_episodes(group)
        if len(sizes) > 1 and set(EXPONENTS) & set(shown):
            record(group, "regret_exponent", fit := growth_exponent(sizes, regrets))
            record(group, "last_regret_exponent", last := growth_exponent(sizes[-2:], regrets[-2:]))
            fits = {"Exponent": number(fit), "Last two K": number(last)}
            exponents.append(view.cells(group) | {"K": f"{sizes[0]:,} to {sizes[-1]:,}"} | fits)
            if unlike(split(group.traces, [*keys, "episodes"])):
                growth_notes.append(f"{view.label(group)}: seeds, segments or drift change with K.")

    glossary = [note for name, note in GLOSSARY.items() if any(name in row for row in quantities)]
    notes = pooling(groups, view) + glossary + about_metrics(traces, metrics, view)
    notes += caveats(traces, view)
    tables = [
        view.table("Measured, as means over the trials" + subject(traces, view), quantities, notes),
        view.table("Lemmas, each at the trial nearest to its bound", lemmas, _lemma_notes(records)),
        view.table("The exponent b in DynReg ≈ a·K^b", exponents, growth_notes),
    ]
    return Answer(records, [table for table in tables if table.rows])


def regret_by_episodes(group: Group) -> tuple[Any, Any]:
    lengths = split(group.traces, ["episodes"])
    sizes = np.array([length.settings["episodes"] for length in lengths])
    return sizes, np.array([length.mean("dynamic_regret") for length in lengths])


def _measured(trace: Trace) -> Measured:
    found = defaultdict(lambda: math.nan, trace.findings["audit"] | trace.metrics)
    found["assumption_5_failures"] = found["uncontracted"] / (found["steady_episodes"] or math.nan)
    found["empty_confidence_sets"] /= trace.config["episodes"]
    return found


def _verdicts(trials: Sequence[Measured]) -> Iterator[tuple[Lemma, float, float, Any]]:
    """Each lemma that applies: its sides at the tightest trial, and in which trials it held."""
    for lemma in LEMMAS:
        sides = np.array([lemma.sides(measured) for measured in trials])
        if not np.isnan(sides).any():
            values, bounds = (sides.mean(axis=0, keepdims=True) if lemma.on_average else sides).T
            allowed = np.maximum(bounds, 0) * (1 + 1e-9) + 1e-9  # for rounding
            tightest = np.argmax(values / allowed)
            yield lemma, float(values[tightest]), float(bounds[tightest]), values <= allowed


def _lemma_notes(records: list[dict[str, Any]]) -> list[str]:
    if any(record["verdict"] == "exceeded" for record in records):
        return ["Lemma 8 bounds an expectation, which the mean of a few seeds may exceed."]
    return []
