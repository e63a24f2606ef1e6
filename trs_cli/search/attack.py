"""The strongest teacher: each one tuned against the same learner, under the same terms."""

from collections.abc import Sequence
from functools import partial
from statistics import fmean

from trs_cli.analysis.keys import TERMS, text, varying
from trs_cli.config import overrides
from trs_cli.config.grid import Grid, Plan
from trs_cli.config.keys import Settings
from trs_cli.core.messages import Refusal, counted, say
from trs_cli.execution.progress import progress
from trs_cli.execution.runner import prepare
from trs_cli.search import spans, strategies
from trs_cli.search.objective import Objective, Tried, as_words, key_of
from trs_cli.search.spans import Span
from trs_cli.trial.ledger import NAMES

CONTROL = {"teacher": "none"}
ANY_TEACHER = "teacher=push"  # one that fits every world, for reading the other settings
OF_A_CLASS = ("teacher._target_", "teacher.name")  # typed, these go to the typed teacher alone
REPORTED_SEEDS, ROWS_IN_A_TRACE = 30, 500
FINALISTS, MORE_SEEDS = 6, 5  # so many settings of a teacher are scored again on 5 times the seeds


class Attack:
    """Its constructor checks the input, and runs nothing."""

    def __init__(
        self, grid: Grid, typed: Sequence[str], names: Sequence[str], metric: str, seeds: int
    ) -> None:
        self.grid, self.left_out = grid, dict[str, str]()  # by teacher, the reason
        ranges, words = spans.split(typed, grid.composer)
        if others := [span.key for span in ranges if not _is_a_teachers(span.key)]:
            raise Refusal(f"{others[0]}: takes one value here; only a teacher's settings are tuned")
        given = overrides.given(words, grid.composer)
        words = [word for word in words if not key_of(word).startswith("teacher")]
        plan = grid.plan([*words, *as_words(_among(given, TERMS)), ANY_TEACHER])
        self.terms = _terms(plan, given)
        self._words = [*words, *as_words(self.terms)]
        prepare([grid.plan([*self._words, *as_words(CONTROL)])], words)  # refuses an unfit learner

        episodes = max(recipe.settings["episodes"] for recipe in plan.recipes)
        one_row = [f"trace.every={episodes}", "trace.steps=false"]
        self.objective = Objective(grid, [], [*self._words, *one_row, ANY_TEACHER], metric, seeds)
        self._final = self.objective.on_more_seeds(MORE_SEEDS)
        self._reported = self._unless_given(plan, given, episodes // ROWS_IN_A_TRACE or 1)
        self._fixed = self._teachers(names, given, ranges)
        self._spans = {name: self._ranges(name, ranges) for name in self._fixed}

    def tune(self, most: int) -> list[Settings]:
        """The best settings of each teacher that fits. Its defaults are the first that it tries."""
        objective = self.objective
        searches = {
            name: strategies.search(own, most - 1, objective.sign, partial(self._point, name))
            for name, own in self._spans.items()
            if own
        }
        say(f"Trying {counted(len(self._fixed), 'teacher')} at their defaults.")
        defaults = objective.measure(list(self._fixed.values()))
        most_trials = max(len(tried.traces) for tried in defaults)
        for name, tried in zip(self._fixed, defaults, strict=True):
            if reason := self._unfit(tried, most_trials):
                self.left_out[name] = reason
        if len(self.left_out) == len(defaults):
            raise Refusal("no teacher can run here:\n" + "\n".join(self.reasons()))
        if fitting := [own for name, own in searches.items() if name not in self.left_out]:
            tries = strategies.explore(objective.measure, fitting)
            list(progress(tries, len(fitting) * (most - 1), unit="setting"))
        names = [name for name in self._fixed if name not in self.left_out]
        return [self._winner(name) for name in progress(names, len(names), unit="teacher")]

    def judge(self, points: Sequence[Settings]) -> list[Tried]:
        """Run the control and these points on the reported seeds. The strongest comes first."""
        found, objective = [], self.objective
        for point in progress([CONTROL, *points], len(points) + 1, unit="teacher"):
            words = [*self._words, *as_words(point), *objective.other_rows, *self._reported]
            (run,) = prepare([self.grid.plan(words)], words)
            self.folder, traces = run.folder.path, run.finish(quietly=True)
            found.append(Tried(point, fmean(t.metric(objective.metric) for t in traces), traces))
        return [*objective.best(found[1:]), found[0]]

    def reasons(self) -> list[str]:
        return [f"Left out {name}: {why}." for name, why in self.left_out.items()]

    def _winner(self, name: str) -> Settings:
        """An attack often works in only some seeds, so a few cannot rank the best settings."""
        own = self.objective.best(t for t in self.objective.tried if t.point["teacher"] == name)
        finalists = [tried.point for tried in own[:FINALISTS]]
        again = self._final.best(self._final.measure(finalists)) if len(finalists) > 1 else []
        return (again or own)[0].point

    def _point(self, name: str, values: Settings) -> Settings:
        return self.objective.applicable(self._fixed[name] | values)

    def _unfit(self, tried: Tried, most_trials: int) -> str:
        if tried.failure:
            return tried.failure.splitlines()[-1].removesuffix(".")
        if len(tried.traces) < most_trials:
            return "it fits only some of the worlds"
        by_pull = {trace.findings["accounting"] == NAMES["pull"] for trace in tried.traces}
        if by_pull != {self.terms["teacher.accounting"] == "pull"}:
            return "its class takes teacher.accounting for itself"
        return ""

    def _teachers(
        self, names: Sequence[str], given: Settings, ranges: Sequence[Span]
    ) -> dict[str, Settings]:
        """Each teacher, with those of the typed settings that it has."""
        every = [n for n in self.grid.composer.options("teacher") if n not in ("none", "plugin")]
        typed = [given["teacher"]] if "teacher" in given else []
        if not names and typed in ([], ["plugin"]):
            names = every
        pinned = {key: value for key, value in given.items() if _is_a_teachers(key)}
        of_class = {key: pinned.pop(key) for key in _among(pinned, OF_A_CLASS)}
        keys, used, fixed = [*pinned, *(span.key for span in ranges)], set[str](), {}
        for name in dict.fromkeys(n for n in [*names, *typed] if n != CONTROL["teacher"]):
            own = {"teacher": name} | (of_class if name in typed else {})
            used |= (taken := self.grid.taken([*self._words, *as_words(own)], keys))
            fixed[name] = own | _among(pinned, taken)
        if not fixed:
            raise Refusal("none is the control; name another teacher")
        if unused := [key for key in [*keys, *(of_class if not typed else ())] if key not in used]:
            raise Refusal(f"{unused[0]}: none of these teachers has such a setting")
        return fixed

    def _ranges(self, name: str, typed: Sequence[Span]) -> list[Span]:
        """The ranges in the teacher's file, less the keys that are pinned, and then those typed."""
        composer, fixed = self.grid.composer, self._fixed[name]
        listed = composer.option("teacher", name).get("_search_") or {}
        place = f"_search_ in teacher/{name}.yaml"
        if not isinstance(listed, dict):
            raise Refusal(f"{place}: should map settings to ranges, as in `floor: interval(0,1)`")
        words = [f"teacher.{key}={_as_range(values)}" for key, values in listed.items()]
        try:
            own, single = spans.split(words, composer)
            if wrong := [*single, *(span.key for span in own if span.key in TERMS)]:
                raise Refusal(f"{wrong[0]}: should be a range, and not of the budget")
            unused = [*fixed, *["teacher.pace"] * (self.terms["teacher.accounting"] != "pull")]
            own = self.objective.checked([s for s in own if s.key not in unused], fixed)
        except Refusal as refusal:
            raise Refusal(f"{place}: {refusal}") from None
        taken = self.grid.taken([*self._words, *as_words(fixed)], [span.key for span in typed])
        typed = self.objective.checked([span for span in typed if span.key in taken], fixed)
        return list({span.key: span for span in [*own, *typed]}.values())

    def _unless_given(self, plan: Plan, given: Settings, every: int) -> list[str]:
        """The seeds, thinning and folder of the reported trials, where the user set none."""
        seeds = {recipe.settings["seed"] for recipe in plan.recipes}
        if seen := seeds & {*self._final.seeds}:
            raise Refusal(f"seed={min(seen)}: the search uses that seed; report on others")
        thinned = any(recipe.every > 1 or recipe.steps for recipe in plan.recipes)
        seeded = seeds != {0} or {"seed", "sweep.seed"} & {*given}
        defaults = {
            f"sweep.seed=range({REPORTED_SEEDS})": seeded,
            f"trace.every={every}": thinned or "trace.every" in given,
            "output_dir=outputs/attack": plan.options.output_dir,
        }
        return [word for word, is_given in defaults.items() if not is_given]


def _terms(plan: Plan, given: Settings) -> Settings:
    """The budget and the accounting, typed out so that no teacher's file can change them."""
    swept = [key.removeprefix("sweep.") for key in given if key.startswith("sweep.")]
    differing = varying([recipe.settings for recipe in plan.recipes])
    terms = plan.recipes[0].terms
    if terms.total is not None and "teacher.budget" in differing:  # it follows from K
        differing.remove("teacher.budget")
    if several := [key for key in [*swept, *differing] if key.startswith(("teacher", "learner"))]:
        raise Refusal(
            f"{several[0]} has several values; an attack takes one learner and one budget, and "
            "--teachers chooses the teachers"
        )
    amount = {"teacher.budget": terms.budget}
    if terms.total is not None:
        amount = {"teacher.total": terms.total}
        amount |= {"teacher.total_exponent": terms.total_exponent} if terms.total_exponent else {}
    amount |= {"teacher.onset": terms.onset} if terms.onset else {}
    return amount | {"teacher.accounting": terms.accounting or "pull"}  # which every teacher fits


def _is_a_teachers(key: str) -> bool:
    """Whether the setting may differ from teacher to teacher."""
    return key.startswith("teacher.") and key not in TERMS


def _among(settings: Settings, keys: Sequence[str] | set[str]) -> Settings:
    return {key: value for key, value in settings.items() if key in keys}


def _as_range(values: object) -> str:
    return ",".join(map(text, values)) if isinstance(values, list) else str(values)
