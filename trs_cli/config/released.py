"""What release 1.0.0 stored, so that its folders go on. Nothing here changes with a new setting."""

import ast
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from trs_cli.config.keys import Settings
from trs_cli.config.part import Part, kind_of
from trs_cli.core import fingerprint

_MDP = "horizon discount gradual target target_seed target_segments target_drift"
_PARAMETERS = {
    "LinearBandit": "context_dim actions features link covariance weight_scale noise segments "
    "drift gradual probes target_seed target_segments target_drift",
    "Table": "path label rewards columns categorical time target_column scaling missing encoding "
    "separator decimal time_format features shuffle repeat probes target target_seed",
    "CombinationLock": f"{_MDP} segments drift success",
    "MDPFile": f"{_MDP} path",
    "RandomMDP": f"{_MDP} segments drift states actions start concentration rank",
    "RiverSwim": f"{_MDP} segments drift states",
    "MarginTeacher": "margin",
    "BanditOverBandit": "ridge exploration",
    "LinUCB": "ridge exploration discount window period",
    "Thompson": "ridge exploration discount",
    "WeightedLinUCB": "ridge discount exploration noise weight_bound feature_bound "
    "failure_probability",
    "LSVI": "function_class class_size radius sampling oversampling epoch variation_weight",
    "SWOPEA": "radius window variation_weight class_size",
    "RelaxedSWOPEA": "radius window variation_weight function_class",
    "RestartQUCB": "epoch exploration",
}
_PACKAGE = {  # the hash of that release's own source, for a plug-in and for each built-in role
    "plug-in": "31afa062823c5fb9",
    "environment": "77027ff070df3c69",
    "teacher": "9ede1e6e923cafbb",
    "learner": "2fd63628cb5be10a",
}


def had(factory: Any, parameter: str) -> bool:
    return parameter in _PARAMETERS.get(factory.__name__, "").split()


def source(part: Part) -> str | None:
    """The fingerprint that it would give this part, unless the part has been revised since.

    Where it overlooked a file, the two differ, and the trial is rightly run again.
    """
    if any(part.revision) or "." in part.slot:
        return None
    module = part.target.rpartition(".")[0].split(".")
    code = [
        fingerprint.of_bytes(source.content)
        for source in part.code
        if source.code or source.path.stem != "__init__" or source.path.parent.name not in module
    ]
    package = _PACKAGE["plug-in" if part.is_plugin else part.slot]
    return _combined(package, tuple(code), *map(fingerprint.of_data, part.data))


def corrected(parts: Mapping[str, Part], settings: Settings) -> list[str]:
    """The roles for which it got this trial wrong."""
    environment, teacher, learner = parts["environment"], parts["teacher"], parts["learner"]
    taught, episodes = settings["teacher.budget"] > 0, settings["episodes"]
    given = learner.arguments

    def gradual() -> bool:
        if environment.is_plugin:
            world = environment.make().build(episodes, np.random.default_rng(0))
            return getattr(world, "gradual", False)
        return environment.arguments.get("gradual", False)

    finite = _is(learner, "SWOPEA") or (
        _is(learner, "LSVI") and given.get("function_class") == "finite"
    )
    by_theory = "radius" if _is(learner, "SWOPEA", "RelaxedSWOPEA") else "epoch"
    per_round = _is(teacher, "CanonicalTeacher") or _may_declare_no_cost(teacher)
    wrong = {
        "environment": _is(environment, "Table")  # some files were misread
        or (_is(environment, "MDPFile") and any(map(_misread_mdp, environment.data))),
        "teacher": (_is(teacher, "MarginTeacher") and taught)  # the solver broke the ties
        or (per_round and kind_of(environment.make(), episodes) == "bandit")  # labelled eq. 4
        or (hasattr(teacher.factory, "watch") and _may_pay_per_pull(teacher)),  # stopped early
        "learner": (finite and (taught or gradual()))  # the class gave the target away
        or (not learner.is_plugin and "theory" in map(given.get, ["window", by_theory])),
    }
    return [role for role in wrong if wrong[role]]


@cache
def _combined(package: str, code: tuple[str, ...], *data: str) -> str:
    return fingerprint.of_value([fingerprint.of_value([package, code]), *data])


def _is(part: Part, *classes: str) -> bool:
    """A plug-in that extends one of these counts too."""
    return any(own.__name__ in classes for own in part.built_in_classes)


def _misread_mdp(path: Path) -> bool:
    """It added each moving target to those before, and read no features or step_target."""
    try:
        with np.load(path) as arrays:
            moving = len(np.atleast_2d(arrays.get("target", 0))) > 1
            return moving or "features" in arrays or "step_target" in arrays
    except Exception:  # the world says what is wrong with its file
        return True


def _may_pay_per_pull(teacher: Part) -> bool:
    mentioned = any("per_pull" in source.code for source in teacher.code)
    return teacher.is_plugin and bool(getattr(teacher.factory, "per_pull", mentioned))


def _may_declare_no_cost(teacher: Part) -> bool:
    """Unless every `Poisoned(...)` in a plug-in's code is given one."""
    if not teacher.is_plugin or getattr(teacher.factory, "per_pull", False):
        return False
    return _lacks_a_cost(*(source.tree for source in teacher.code if source.tree))


@cache
def _lacks_a_cost(*modules: ast.Module) -> bool:
    nodes = [node for module in modules for node in ast.walk(module)]
    costs = [
        [*node.args[1:2], *(given.value for given in node.keywords if given.arg == "cost")]
        for node in nodes
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("Poisoned")
    ]
    return not costs or any(not cost or "None" in ast.unparse(cost[0]) for cost in costs)
