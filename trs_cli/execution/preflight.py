"""What can be known to go wrong before the first trial runs."""

import math
import shutil
from collections.abc import Sequence

from trs_cli.config import components
from trs_cli.config.composer import Composer
from trs_cli.config.recipe import Recipe
from trs_cli.core.messages import Breach, Refusal
from trs_cli.store.folder import Folder
from trs_cli.trial.trial import Misfit, fits

EXAMPLES = {"bandit": "random_mdp", "mdp": "linear_bandit"}  # of the other kind
BYTES_A_ROW, BYTES_A_FILE = 20, 8_000  # a little above what the packaged sweeps take


def check_trials(recipes: Sequence[Recipe], composer: Composer) -> None:
    """Build the world and start the components, once for all the seeds of a setting."""
    for recipe in {repr(recipe.settings | {"seed": 0}): recipe for recipe in recipes}.values():
        try:
            recipe.build()
        except Misfit as misfit:
            raise explain_misfit(misfit, recipe, composer) from None
        except Breach as breach:
            raise Refusal(f"environment={recipe.settings['environment']}: {breach}") from None
        except Refusal:
            raise
        except (Exception, SystemExit):
            continue  # a plug-in's own error fails its own trials only, with its traceback


def explain_misfit(misfit: Misfit, recipe: Recipe, composer: Composer) -> Refusal:
    role, fitting = misfit.role, []
    for option in composer.options(role):
        target = str(composer.compose({role: option}).get(f"{role}._target_"))
        if components.is_built_in(target) and misfit.kind in fits(components.locate(role, target)):
            fitting.append(option)
    return Refusal(
        f"{role}={recipe.settings[role]} does not fit "
        f"environment={recipe.settings['environment']}; "
        f"choose from {', '.join(fitting)}, or another environment such as {EXAMPLES[misfit.kind]}"
    )


def disk_space(recipes: Sequence[Recipe], folder: Folder) -> tuple[int, int]:
    """The bytes needed, roughly, and those free."""
    rows = sum(math.ceil(recipe.settings["episodes"] / recipe.every) for recipe in recipes)
    path = folder.path.absolute()
    existing = next(place for place in [path, *path.parents] if place.exists())
    if not existing.is_dir():
        raise Refusal(f"output_dir={folder.path}: {existing} is a file, not a folder")
    return rows * BYTES_A_ROW + len(recipes) * BYTES_A_FILE, shutil.disk_usage(existing).free


def check_disk(recipes: Sequence[Recipe], folder: Folder) -> None:
    needed, free = disk_space(recipes, folder)
    if needed > free:
        every = max(recipe.every for recipe in recipes) * 10 ** math.ceil(
            math.log10(needed / (free + 1))
        )
        raise Refusal(
            f"the traces need about {in_words(needed)}, and {folder.path} has {in_words(free)} "
            f"free; trace.every={every} thins them and leaves every table exact"
        )


def in_words(size: float) -> str:
    units = ["kB", "MB", "GB", "TB", "PB"]
    power = min(len(units), max(1, int(math.log10(max(size, 1)) // 3)))
    return f"{size / 1000**power:,.1f} {units[power - 1]}"
