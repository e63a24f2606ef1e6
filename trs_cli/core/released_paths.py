"""Module paths that users' programs and YAML files hold, and that lead elsewhere in this tree."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

_WORLDS = ("combination_lock", "linear_bandit", "mdp_file", "random_mdp", "river_swim", "table")
MOVED = {  # under trs_cli
    "environments": "worlds",
    **{f"environments.{name}": f"worlds.{name}" for name in (*_WORLDS, "table.bandit")},
    "interfaces": "core.interfaces",
    "learners.bandit.bandit_over_bandit": "learners.wrappers.bandit_over_bandit",
    "sweep": "execution",
    "sweep.cluster": "execution.cluster",
    "sweep.executors": "execution.local",
}


class _Finder:
    """Gives the one module under both names, so that its classes exist once."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        package, _, module = name.partition(".")
        moved = package == "trs_cli" and module in MOVED
        return ModuleSpec(name, self) if moved else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """A blank one will do, since `exec_module` replaces it."""

    def exec_module(self, module: ModuleType) -> None:
        home = MOVED[module.__name__.removeprefix("trs_cli.")]
        sys.modules[module.__name__] = import_module(f"trs_cli.{home}")


def install() -> None:
    sys.meta_path.insert(0, _Finder())
