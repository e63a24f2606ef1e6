"""A finished figure, and its files."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

from trs_cli.store.folder import atomically

NO_LAYOUT: Any = {"figure.autolayout": False, "figure.constrained_layout.use": False}


class StyledFigure(Figure):
    """A figure that keeps its rcParams, which matplotlib reads again when it draws or saves."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._style: Any = dict.copy(mpl.rcParams)
        del self._style["backend"]

    @contextmanager
    def styled(self) -> Iterator[None]:
        with mpl.rc_context(), warnings.catch_warnings():
            dict.update(mpl.rcParams, self._style)  # skips validating them again
            warnings.filterwarnings("ignore", "Glyph .* missing")  # fonts.py warns of that once
            yield

    def draw(self, renderer: Any) -> None:
        with self.styled():
            super().draw(renderer)

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with self.styled():
            if engine := self.get_layout_engine():  # with one, every save would draw twice
                engine.execute(self)
                with mpl.rc_context(NO_LAYOUT):
                    self.set_layout_engine(None)
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        """Let a notebook show the figure without pyplot."""
        self.savefig(image := io.BytesIO(), format="png", dpi=150)
        return image.getvalue()


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    figure: Figure
    notes: str = ""  # what a bare figure leaves to the paper's caption
    missing_glyphs: str = ""

    def image(self, kind: str, **options: Any) -> bytes:
        undated = {"CreationDate": None} if kind == "pdf" else None
        with _plain_fonts() if kind == "pdf" else nullcontext():
            self.figure.savefig(sink := io.BytesIO(), format=kind, metadata=undated, **options)
        return sink.getvalue()

    def save(self, folder: Path) -> Path:
        """Write a PNG and a PDF, each atomically, and return the PDF's path."""
        folder.mkdir(parents=True, exist_ok=True)
        for kind in ("png", "pdf"):
            image = self.image(kind)
            with atomically(folder / f"{self.name}.{kind}") as file:
                file.write(image)
        return folder / f"{self.name}.pdf"


@contextmanager
def _plain_fonts() -> Iterator[None]:
    """Embed fonts without their rules of layout, which a PDF never uses and are slow to subset."""
    from fontTools.subset import Options

    dropped = getattr(Options, "_drop_tables_default", [])
    usual = dropped.copy()
    dropped += ["GSUB", "GPOS", "GDEF", "MATH", "kern"]
    try:
        yield
    finally:
        dropped[:] = usual
