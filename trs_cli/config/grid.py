"""From overrides and a sweep's axes to the list of distinct trials."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from trs_cli.config import components, overrides
from trs_cli.config.composer import GROUPS, Composer, Settings
from trs_cli.config.recipe import Recipe
from trs_cli.config.setting_checks import parameters
from trs_cli.config.settings import RunOptions, Template, unknown_key
from trs_cli.core import ranges
from trs_cli.core.interfaces import ROLES
from trs_cli.core.messages import Refusal

Axes = dict[str, list[Any]]
STRUCTURAL = (*GROUPS, *(f"{role}._target_" for role in ROLES))  # they decide which keys exist


@dataclass
class Plan:
    """What a command asks for. Only Hydra's multirun has more than one job."""

    composer: Composer
    words: Sequence[str]
    given: list[str]  # the keys that the words set
    options: RunOptions
    folder: Path
    executor: Any
    jobs: list[list[Recipe]]

    @property
    def recipes(self) -> list[Recipe]:
        return [recipe for job in self.jobs for recipe in job]


class Grid:
    def __init__(self, composer: Composer) -> None:
        self.composer = composer
        self._templates: dict[str, Template] = {}

    def plan(self, words: Sequence[str], jobs: Sequence[Sequence[str]] = ()) -> Plan:
        """Every setting of every trial is checked here. A multirun gives the words of each job."""
        grids = [self._read(job) for job in jobs or [words]]
        count = sum(math.prod(map(len, axes.values())) for _, axes in grids)
        if count > ranges.MAX_TRIALS:
            raise Refusal(f"the sweep has {count:,} trials; the limit is {ranges.MAX_TRIALS:,}")

        templates = [t for fixed, axes in grids for t, _ in self._structures(fixed, axes)]
        for key in dict.fromkeys(key for fixed, axes in grids for key in (*fixed, *axes)):
            if not any(template.takes(key) for template in templates):
                raise unknown_key(key, set().union(*(template.keys for template in templates)))

        plan, seen = self._empty_plan(words, templates[0], grids[0][0]), set[str]()
        for fixed, axes in grids:
            job = {
                recipe.id: recipe for recipe in self._recipes(fixed, axes) if recipe.id not in seen
            }
            seen |= job.keys()
            plan.jobs.append(list(job.values()))
        return plan

    def single(self, words: Sequence[str]) -> Recipe:
        recipes = self.plan(words).recipes
        if len(recipes) > 1:
            raise Refusal(f"{' '.join(words)}: that is {len(recipes):,} trials; name just one here")
        return recipes[0]

    def _read(self, words: Sequence[str]) -> tuple[Settings, Axes]:
        """The keys with one value, and the axes that they leave unpinned."""
        given = overrides.given(words, self.composer)
        composed = self.composer.compose({k: v for k, v in given.items() if k in GROUPS})
        fixed = {key: value for key, value in given.items() if not key.startswith("sweep.")}
        axes = {
            key.removeprefix("sweep."): self._axis(key, values)
            for key, values in (composed | given).items()
            if key.startswith("sweep.") and key.removeprefix("sweep.") not in fixed
        }
        for role in fixed.keys() & ROLES:  # pinning an option drops the axes of its rivals alone
            rivals = self._axis(f"sweep.{role}", composed.get(f"sweep.{role}", fixed[role]))
            theirs = {key for name in rivals for key in self.composer.compose({role: name})}
            for key in theirs - self.composer.compose({role: fixed[role]}).keys():
                if key.startswith(f"{role}.") and f"sweep.{key}" not in given:
                    axes.pop(key, None)
        for role in ROLES:
            if f"{role}._target_" in axes and role not in axes:
                fixed.setdefault(role, "plugin")
        return fixed, axes

    def _axis(self, key: str, values: Any) -> list[Any]:
        check_sweepable(key)
        if isinstance(values, str) and values.startswith(("range(", "glob(")):
            word = f"{key.removeprefix('sweep.')}={values}"
            return overrides.values(overrides.parse(word), self.composer)
        if values == []:
            raise Refusal(f"{key}: the axis is empty; list at least one value")
        return values if isinstance(values, list) else [values]

    def _structures(self, fixed: Settings, axes: Axes) -> Iterator[tuple[Template, Settings]]:
        for point in _points({key: axes[key] for key in axes if key in STRUCTURAL}):
            chosen = {key: value for key, value in (fixed | point).items() if key in STRUCTURAL}
            if (name := repr(chosen)) not in self._templates:
                composed = self.composer.compose({k: v for k, v in chosen.items() if k in GROUPS})
                self._templates[name] = Template(composed | chosen)
            yield self._templates[name], fixed | point

    def _recipes(self, fixed: Settings, axes: Axes) -> Iterator[Recipe]:
        for template, values in self._structures(fixed, axes):
            own = {key: axes[key] for key in axes if key not in STRUCTURAL and template.takes(key)}
            yield from (template.recipe(values | point) for point in _points(own))

    def _empty_plan(self, words: Sequence[str], template: Template, fixed: Settings) -> Plan:
        config = template.fill(fixed)
        options = RunOptions(**components.arguments(RunOptions, "", config))
        folder = Path(options.output_dir or Path("outputs", config["sweep"])).expanduser()
        executor = components.construct("executor", template.targets["executor"], config, set())
        return Plan(self.composer, words, list(fixed), options, folder, executor, [])


def check_sweepable(key: str) -> None:
    root = key.removeprefix("sweep.").replace("/", ".").partition(".")[0]
    if root in (*parameters(RunOptions), "executor", "sweep", "hydra"):
        raise Refusal(f"{key}: holds for a whole run, and cannot be swept")


def _points(axes: Axes) -> Iterator[Settings]:
    return (dict(zip(axes, values, strict=True)) for values in product(*axes.values()))
