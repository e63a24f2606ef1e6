"""Reading one config file for Hydra."""

import io
import re
from pathlib import Path
from typing import ClassVar

import yaml
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra.plugins.config_source import ConfigResult
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from trs_cli.core.messages import Refusal


class YAMLSource(FileConfigSource):
    """Hydra's own source loses the `@package` line after a byte-order mark or a comment."""

    texts: ClassVar[dict[Path, str]] = {}  # of the files read so far

    @staticmethod
    def scheme() -> str:
        return "yaml"

    def load_config(self, config_path: str) -> ConfigResult:
        file = Path(self.path, self._normalize_file_name(config_path))
        try:
            text = self.texts[file] = file.read_text(encoding="utf-8-sig")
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
        header = self._get_header_dict(re.sub(r"(?m)^ *#(?! *@).*", "", text))
        return ConfigResult(self.provider, f"yaml://{self.path}", config, header)
