"""Finding the trials that cannot start, before the first one runs."""

from collections import defaultdict
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from typing import NamedTuple

from trs_cli.api.misfit import Misfit, fits
from trs_cli.config import components
from trs_cli.config.composer import Composer
from trs_cli.config.grid import Grid, Plan
from trs_cli.config.recipe import Recipe
from trs_cli.core.messages import Breach, Refusal
from trs_cli.execution.local import Local
from trs_cli.trial.kinds import KINDS


class Unfit(NamedTuple):
    """The content of a `Misfit` error, in a form that can be sent between processes."""

    reason: str
    role: str | None = None  # set if the teacher or learner does not fit the kind of world
    kind: str = ""

    @classmethod
    def of(cls, misfit: Misfit) -> "Unfit":
        of_world = type(misfit) is Misfit
        return cls(str(misfit), misfit.role, misfit.kind) if of_world else cls(str(misfit))

    def refusal(self, recipe: Recipe, composer: Composer) -> Refusal:
        if self.role is None:
            return Refusal(self.reason)
        slots = [slot for slot in recipe.parts if slot.partition(".")[0] == self.role]
        slot = next(
            (s for s in slots[::-1] if self.kind not in fits(recipe.component(s))), slots[0]
        )
        fitting = [
            o for o in composer.options(self.role) if _fits(self.role, o, self.kind, composer)
        ]
        other = next(kind.environment for kind in KINDS.values() if kind.name != self.kind)
        base = f"a {slot}.base, or " if recipe.settings.get(f"{slot}.base", "") is None else ""
        return Refusal(
            f"{slot}={recipe.settings[slot]} does not fit "
            f"environment={recipe.settings['environment']}; choose from {', '.join(fitting)}, "
            f"or {base}another environment such as {other}"
        )


def misfits(recipes: Sequence[Recipe], plan: Plan) -> dict[str, Unfit]:
    """Return, by id, the trials whose parts do not fit. Refuse any other that cannot start."""
    found = {}
    with closing(problems(recipes, plan)) as each:
        for trial, problem in each:
            if isinstance(problem, str):
                raise Refusal(problem)
            found[trial] = problem
    return found


def problems(
    recipes: Sequence[Recipe], plan: Plan
) -> Generator[tuple[str, Unfit | str], None, None]:
    """Yield the id of each trial that cannot start, and why. One seed of each setting is tried."""
    by_setting = defaultdict(list)
    for recipe in recipes:
        by_setting[repr(recipe.settings | {"seed": 0})].append(recipe)
    siblings = {seeds[-1].id: seeds for seeds in by_setting.values()}
    samples = [seeds[-1] for seeds in siblings.values()]
    prober = Local(getattr(plan.executor, "time_limit", None))
    for trial, problem in prober.probe(_problem, samples, plan.options.workers):
        if problem:
            yield from ((recipe.id, problem) for recipe in siblings[trial])


def _problem(recipe: Recipe) -> tuple[str, Unfit | str | None]:
    try:
        with recipe.build():
            pass
    except Misfit as misfit:
        return recipe.id, Unfit.of(misfit)
    except Breach as breach:
        return recipe.id, f"environment={recipe.settings['environment']}: {breach}"
    except Refusal as refusal:
        return recipe.id, str(refusal).strip() or None
    except KeyboardInterrupt:
        raise
    except BaseException:
        pass  # a plug-in's own error fails its own trials only, with its traceback
    return recipe.id, None


def _fits(role: str, option: str, kind: str, composer: Composer) -> bool:
    """Whether an option fits a kind of world. It is built, as a wrapper's fit is its base's."""
    with suppress(Refusal):
        if components.is_built_in(str(composer.option(role, option).get("_target_"))):
            recipe = Grid(composer).single(
                [f"environment={KINDS[kind].environment}", f"{role}={option}"]
            )
            return kind in fits(recipe.component(role))
    return False
