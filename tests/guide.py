"""The examples in the manual."""

import re
from pathlib import Path

from tests.helpers import ROOT

EXTEND = [f"extend/{name}.md" for name in ("teacher", "learner", "world", "fast")]


def examples(*pages):
    """Save the pages' files in the working folder. Returns their commands and other programs."""
    commands, programs = [], []
    text = "".join((ROOT / "docs" / page).read_text(encoding="utf-8") for page in pages)
    for language, code in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if named := re.match(r"# (\S+\.(py|yaml))\n", code):
            Path(named[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(named[1]).write_text(code, encoding="utf-8")
        elif language == "sh":
            commands += re.sub(r" +#.*", "", code.replace("\\\n", "")).splitlines()
        else:
            programs.append(code)
    return commands, programs
