"""What can be known to go wrong before the first trial runs."""

import math
import shutil
from collections.abc import Sequence

from trs_cli.messages import Breach, Refusal
from trs_cli.results.folder import Folder
from trs_cli.simulation.trial import Misfit, fits
from trs_cli.sweep import components
from trs_cli.sweep.composer import Composer
from trs_cli.sweep.spec import Spec

EXAMPLES = {"bandit": "random_mdp", "mdp": "linear_bandit"}  # of the other kind
BYTES_A_ROW, BYTES_A_FILE = 20, 8_000  # a little above what the packaged sweeps take


def check_trials(specs: Sequence[Spec], composer: Composer) -> None:
    """Build the world and start the components, once for all the seeds of a setting."""
    for spec in {repr(spec.settings | {"seed": 0}): spec for spec in specs}.values():
        try:
            spec.build()
        except Misfit as misfit:
            raise explain_misfit(misfit, spec, composer) from None
        except Breach as breach:
            raise Refusal(f"environment={spec.settings['environment']}: {breach}") from None
        except Refusal:
            raise
        except (Exception, SystemExit):
            continue  # a plug-in's own error fails its own trials only, with its traceback


def explain_misfit(misfit: Misfit, spec: Spec, composer: Composer) -> Refusal:
    role, fitting = misfit.role, []
    for option in composer.options(role):
        target = str(composer.compose({role: option}).get(f"{role}._target_"))
        if components.is_built_in(target) and misfit.kind in fits(components.locate(role, target)):
            fitting.append(option)
    return Refusal(
        f"{role}={spec.settings[role]} does not fit environment={spec.settings['environment']}; "
        f"choose from {', '.join(fitting)}, or another environment such as {EXAMPLES[misfit.kind]}"
    )


def disk_space(specs: Sequence[Spec], folder: Folder) -> tuple[int, int]:
    """The bytes needed, roughly, and those free."""
    rows = sum(math.ceil(spec.settings["episodes"] / spec.every) for spec in specs)
    path = folder.path.absolute()
    existing = next(place for place in [path, *path.parents] if place.exists())
    if not existing.is_dir():
        raise Refusal(f"output_dir={folder.path}: {existing} is a file, not a folder")
    return rows * BYTES_A_ROW + len(specs) * BYTES_A_FILE, shutil.disk_usage(existing).free


def check_disk(specs: Sequence[Spec], folder: Folder) -> None:
    needed, free = disk_space(specs, folder)
    if needed > free:
        every = max(spec.every for spec in specs) * 10 ** math.ceil(math.log10(needed / (free + 1)))
        raise Refusal(
            f"the traces need about {in_words(needed)}, and {folder.path} has {in_words(free)} "
            f"free; trace.every={every} thins them and leaves every table exact"
        )


def in_words(size: float) -> str:
    units = ["kB", "MB", "GB", "TB", "PB"]
    power = min(len(units), max(1, int(math.log10(max(size, 1)) // 3)))
    return f"{size / 1000**power:,.1f} {units[power - 1]}"
