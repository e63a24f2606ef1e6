"""What a user may choose about the figures."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import matplotlib as mpl
import matplotlib.style

from trs_cli.analysis.figures import style
from trs_cli.core.messages import Refusal, suggestion

WIDTHS = {"column": 3.4, "page": 7.0}  # inches
PER_INCH = {"in": 1.0, "cm": 2.54, "mm": 25.4, "pt": 72.27}  # TeX's point
NARROWEST, WIDEST = 2.5, 20.0


@dataclass(frozen=True)
class Design:
    width: str | float = "column"
    style: str | Path | None = None  # one of matplotlib's, or a file
    window: int | None = None  # the episodes that a curve is smoothed over
    baseline: Mapping[str, str] = field(default_factory=dict)  # for the paired differences
    bare: bool = False  # omit the title and notes, which a paper puts in its caption
    brief: bool = False  # for the report, which has no room for every page

    def __post_init__(self) -> None:
        if not NARROWEST <= self.inches <= WIDEST:
            raise Refusal(
                f"--width {self.width}: give column, page, or from {NARROWEST:g} to {WIDEST:g} "
                "inches, such as 3.25, 8.5cm or 234pt"
            )
        if self.window is not None and self.window < 1:
            raise Refusal(f"--window {self.window}: give a number of episodes, 1 or more")

    @cached_property
    def inches(self) -> float:
        if found := re.fullmatch(r"(\d+\.?\d*) ?(in|cm|mm|pt)?", str(self.width)):
            return float(found[1]) / PER_INCH[found[2] or "in"]
        return WIDTHS.get(str(self.width), 0.0)

    @property
    def wide(self) -> bool:
        """Whether panels have room to stand side by side."""
        return bool(self.inches * 72 >= 46 * self.settings["font.size"])

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The matplotlib rcParams: the defaults, then the user's style, then the fixed ones."""
        return style.DEFAULTS | (_read_style(str(self.style)) if self.style else {}) | style.FIXED


def _read_style(name: str) -> dict[str, Any]:
    """Read a named style or a local file. `matplotlib.style.use` would also fetch URLs."""
    known: dict[str, Any] = {"default": {}} | matplotlib.style.library
    if name in known:
        return dict(known[name])
    if not (path := Path(name).expanduser()).is_file():
        names = sorted(other for other in known if not other.startswith("_"))
        raise Refusal(f"--style {name}: no such file or style; {suggestion(name, names)}")
    try:
        found = mpl.rc_params_from_file(path, fail_on_error=True, use_default_template=False)
    except (ValueError, KeyError) as problem:
        raise Refusal(f"--style {name}: {str(problem).splitlines()[0]}") from None
    return {key: found[key] for key in found if not key.startswith("backend")}
