"""Every use of Hydra's private modules. They are why Hydra's version has an upper bound."""

from typing import Any

from hydra._internal import defaults_list
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra._internal.hydra import Hydra
from hydra._internal.sources_registry import SourcesRegistry
from hydra._internal.utils import create_config_search_path
from hydra.core.default_element import DefaultsTreeNode
from hydra.errors import ConfigCompositionException

__all__ = [
    "BasicSweeper", "ConfigLoaderImpl", "FileConfigSource", "Hydra", "SourcesRegistry",
    "create_config_search_path",
]  # fmt: skip

MAX_DEPTH = 32  # Hydra recurses, and exhausts Python's stack at about twice that
MAX_DEFAULTS = 200  # files in one composition, each as often as it is named


class _BoundedExpansion:
    """Wraps Hydra's expansion of `defaults`, to refuse cycles and very large trees."""

    def __init__(self) -> None:
        self._expand, self._count = defaults_list._create_defaults_tree_impl, 0

    def __call__(self, root: DefaultsTreeNode, **rest: Any) -> DefaultsTreeNode:
        self._count = self._count + 1 if root.parent else 0
        files, tree = list[str](), root
        while (tree := tree.parent or tree).parent:  # the root node is not a file
            files.insert(0, f"{tree.node.get_config_path()}.yaml")
        # A file may appear twice without a cycle, as when a wrapper wraps itself.
        if len(files) > MAX_DEPTH:
            cycle = files[files.index(files[-1]) :]
            if cycle[0] in cycle[1:]:
                way = " -> ".join(cycle[: cycle.index(cycle[0], 1) + 1])
                problem = f"lead back to it, and may not: {way}"
            else:
                problem = f"are nested more than {MAX_DEPTH} deep, which is the limit"
            raise ConfigCompositionException(f"{files[-1]}: its `defaults` {problem}")
        if self._count > MAX_DEFAULTS:
            raise ConfigCompositionException(
                f"{' -> '.join(files[:3])}: the `defaults` name more than {MAX_DEFAULTS:,} files, "
                "which is the limit"
            )
        return self._expand(root=root, **rest)


defaults_list._create_defaults_tree_impl = _BoundedExpansion()  # type: ignore[assignment]
