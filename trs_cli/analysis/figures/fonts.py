"""Fonts for labels in any script."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from trs_cli.core.messages import say

BUNDLED = "DejaVu Sans"  # it has the Greek letters that a style's own font may lack


def with_fallback_fonts(settings: Any, words: str) -> Any:
    """Return the rcParams with fallback fonts added for characters of `words` that need them."""
    with mpl.rc_context(settings):
        usual = font_manager.get_font(fontManager.findfont(FontProperties())).family_name
        families = list(dict.fromkeys([usual, BUNDLED]))
        lacking = _lacking(words, families)
    for font in _installed() if lacking else ():
        if found := {letter for letter in lacking if font.get_char_index(ord(letter))}:
            fontManager.addfont(str(font.fname))  # matplotlib's list may be older than the font
            families.append(font.family_name)
            if not (lacking := lacking - found):
                break
    settings = settings | {"font.family": families}
    with mpl.rc_context(settings):
        if not all(map(_is_truetype, _faces(families))):
            settings["pdf.fonttype"] = 3  # type 42 can embed TrueType outlines only
    return settings


def missing_glyphs(figure: Figure) -> str:
    """The characters of the figure that its fonts lack."""
    words = "".join(text.get_text() for text in figure.findobj(Text))
    return "".join(_lacking(words, mpl.rcParams["font.family"]))


def warn_of(missing: str) -> None:
    if missing:
        say(
            f"No installed font has {''.join(sorted(set(missing))[:12])}, so figures show boxes. "
            "Install one that does, such as Noto Sans CJK, or choose other names with --label."
        )


def _lacking(words: str, families: Iterable[str]) -> set[str]:
    faces = _faces(families)
    letters = {letter for letter in words if not letter.isspace()}
    return {letter for letter in letters if not any(f.get_char_index(ord(letter)) for f in faces)}


def _faces(families: Iterable[str]) -> list[FT2Font]:
    paths = [fontManager.findfont(FontProperties(family=[family])) for family in families]
    return [font_manager.get_font(path) for path in paths]


def _is_truetype(font: FT2Font) -> bool:
    """The table `maxp` has version 1.0 beside TrueType outlines, and 0.5 beside CFF."""
    table = font.get_sfnt_table("maxp")
    return table is not None and table["version"][0] == 1


def _installed() -> Iterator[FT2Font]:
    for path in sorted(font_manager.findSystemFonts()):
        with suppress(OSError, RuntimeError):  # a file that FreeType cannot read
            if (font := FT2Font(str(path))).scalable and not font.num_fixed_sizes:
                yield font
