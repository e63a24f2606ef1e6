"""Hydra: finding config files, and composing them into one flat mapping of dotted keys."""

import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml
from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra._internal.hydra import Hydra
from hydra._internal.sources_registry import SourcesRegistry
from hydra._internal.utils import create_config_search_path
from hydra.errors import HydraException
from hydra.plugins.config_source import ConfigResult
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from trs_cli.core.fingerprint import PACKAGE
from trs_cli.core.interfaces import ROLES
from trs_cli.core.messages import Refusal, say, suggestion

GROUPS = (*ROLES, "sweep", "executor")
# A wheel holds the configs inside the package, a checkout beside it.
PACKAGED = PACKAGE / "conf" if (PACKAGE / "conf").is_dir() else PACKAGE.parent / "conf"

Settings = dict[str, Any]


class Composer:
    """The user's configs, in `config_dir` or else ./conf, come before the packaged ones."""

    def __init__(self, config_dir: Path | None = None) -> None:
        if config_dir is not None and not config_dir.is_dir():
            raise Refusal(f"--config-dir {config_dir}: no such folder")
        self.name = config_dir and config_dir.as_posix()
        self._own = (config_dir or Path("conf")).resolve()
        version.setbase("1.3")
        search_path = create_config_search_path(f"yaml://{PACKAGED}")
        if self._own.is_dir():
            search_path.prepend("user", f"yaml://{self._own}")
        SourcesRegistry.instance().register(YAMLSource)
        self.hydra = Hydra("trs", ConfigLoaderImpl(search_path))
        self._composed: dict[tuple[str, ...], Settings] = {}
        self._named: set[Path] = set()

    def options(self, group: str) -> list[str]:
        return self.hydra.config_loader.get_group_options(group)

    def compose(self, choices: Mapping[str, Any]) -> Settings:
        """Each group's name maps to its option. Interpolations are left for later."""
        overrides = tuple(sorted(f"{group}='{option}'" for group, option in choices.items()))
        if overrides not in self._composed:
            for group, option in choices.items():
                if str(option) not in (options := self.options(group)):
                    hint = suggestion(str(option), options)
                    if group in ROLES and "." in str(option):
                        hint = f"for a plug-in, write {group}._target_={option}"
                    raise Refusal(f"{group}={option}: no such {group}; {hint}")
            with as_refusals():
                config = self.hydra.compose_config("config", list(overrides), RunMode.RUN)
            chosen = {group: config.hydra.runtime.choices.get(group) for group in GROUPS}
            self._name_clashes(chosen)
            self._composed[overrides] = _flat(config) | chosen
        return self._composed[overrides]

    def _name_clashes(self, chosen: Mapping[str, str]) -> None:
        for name in [
            "config.yaml",
            *(f"{group}/{option}.yaml" for group, option in chosen.items()),
        ]:
            own, packaged = self._own / name, PACKAGED / name
            clash = own.is_file() and packaged.is_file() and own not in self._named
            if clash and own.read_bytes() != packaged.read_bytes():
                self._named.add(own)
                say(f"Using {own} in place of the packaged {name}.")


class YAMLSource(FileConfigSource):
    """Hydra's own source loses the `@package` line after a byte-order mark."""

    @staticmethod
    def scheme() -> str:
        return "yaml"

    def load_config(self, config_path: str) -> ConfigResult:
        file = Path(self.path, self._normalize_file_name(config_path))
        try:
            text = file.read_text(encoding="utf-8-sig")
            config = OmegaConf.load(io.StringIO(text))
        except UnicodeDecodeError:
            raise Refusal(f"{file}: not UTF-8 text; save it as UTF-8") from None
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            tab = "\t" in "".join(text.splitlines()[line - 1 : line])
            problem = "a tab; YAML takes spaces only" if tab else error.problem
            raise Refusal(f"{file}, line {line}: {problem}") from None
        except (yaml.YAMLError, OmegaConfBaseException, OSError) as error:
            raise Refusal(f"{file}: {str(error).splitlines()[0]}") from None
        if not isinstance(config, DictConfig):
            raise Refusal(f"{file}: should hold lines of the form `key: value`, not a list")
        header = self._get_header_dict(text)
        return ConfigResult(self.provider, f"yaml://{self.path}", config, header)


@contextmanager
def as_refusals() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException) as error:
        raise Refusal(" ".join(str(error).strip().splitlines()[:2])) from None


def resolved(settings: Settings) -> Settings:
    """With `${...}` filled in, once every override is in place."""
    if not any(isinstance(value, str) and "${" in value for value in settings.values()):
        return settings
    config = OmegaConf.create()
    with as_refusals():
        for key, value in settings.items():
            if key not in GROUPS:
                OmegaConf.update(config, key, value)
        OmegaConf.resolve(config)
    return settings | _flat(config)


def dotted(key: str, value: Any) -> Settings:
    """A nested mapping under this key, as dotted keys."""
    if not isinstance(value, dict):
        return {key: value}
    return {k: v for name, part in value.items() for k, v in dotted(f"{key}.{name}", part).items()}


def _flat(config: DictConfig) -> Settings:
    flat: Settings = {}
    for key in map(str, config):
        if key != "hydra":
            node: Any = config._get_node(key)
            value: Any = (
                OmegaConf.to_container(node) if OmegaConf.is_config(node) else node._value()
            )
            if key in ROLES and isinstance(value, dict):  # a plug-in's setting may be a mapping
                flat |= {f"{key}.{name}": part for name, part in value.items()}
            else:
                flat |= dotted(key, value)
    return flat
