"""The examples in the docs."""

import re
from pathlib import Path

from tests.helpers import ROOT


def examples(page):
    """Save the page's files in the working folder. Returns its commands and its other programs."""
    commands, programs = [], []
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    for language, code in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if named := re.match(r"# (\S+\.(py|yaml))\n", code):
            Path(named[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(named[1]).write_text(code, encoding="utf-8")
        elif language == "sh":
            commands += code.splitlines()
        else:
            programs.append(code)
    return commands, programs
