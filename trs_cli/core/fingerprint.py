"""Short hashes that tell whether settings, code or data have changed."""

import hashlib
import json
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
LENGTH = 16


def of_value(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:LENGTH]


def of_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:LENGTH]


@cache
def of_package(*parts: str) -> str:
    """Of the source files in the named modules and subpackages of `trs_cli`."""
    patterns = [pattern for part in parts for pattern in (f"{part}.py", f"{part}/**/*.py")]
    files = [file for pattern in patterns for file in sorted(PACKAGE.glob(pattern))]
    return of_value([file.read_text(encoding="utf-8") for file in files])
