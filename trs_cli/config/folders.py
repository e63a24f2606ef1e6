"""Where config files are."""

from pathlib import Path

from trs_cli.core.fingerprint import PACKAGE
from trs_cli.core.messages import Refusal

# A wheel holds the configs inside the package, a checkout beside it.
PACKAGED = PACKAGE / "conf" if (PACKAGE / "conf").is_dir() else PACKAGE.parent / "conf"


def users_folder(config_dir: Path | None) -> Path:
    if config_dir is not None and not config_dir.is_dir():
        raise Refusal(f"--config-dir {config_dir}: no such folder")
    return (config_dir or Path("conf")).resolve()
