"""Users' names as matplotlib can draw them: as plain text, in a font that has their letters, and short."""

import textwrap
import unicodedata
from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

import matplotlib
from matplotlib import font_manager
from matplotlib.text import Text

_LINES = 3


class Lettering(NamedTuple):
    labels: list[str]
    style: dict[str, Any]
    """Keywords for the texts that show them."""

    def restyle(self, texts: Iterable[Text]) -> None:
        """For texts, such as a legend's, that take no keywords."""
        for text in texts:
            text.set(**self.style)


def lettering(names: Iterable[str], *, columns: int = 26) -> Lettering:
    """A name that must be cut, or that no installed font can spell, gets its number from 1 in front."""
    families, labels = list(matplotlib.rcParams["font.family"]), []
    usual = _letters(font_manager.findfont(font_manager.FontProperties()))
    for number, name in enumerate(names, start=1):
        name = " ".join(name.split())
        found = {letter: _family_with(letter) for letter in name if ord(letter) not in usual}
        families += [family for family in dict.fromkeys(found.values()) if family and family not in families]
        spelt = "".join(letter for letter in name if found.get(letter, True))
        is_wide = any(unicodedata.east_asian_width(letter) == "W" for letter in spelt)
        width = columns // (1 + is_wide)
        lines = textwrap.wrap(spelt, width)
        if spelt != name or len(lines) > _LINES:
            lines = textwrap.wrap(f"no. {number} {spelt}", width, max_lines=_LINES, placeholder="…")
        labels.append("\n".join(lines))
    return Lettering(labels, {"fontfamily": families, "parse_math": False})


@cache
def _letters(font: str) -> frozenset[int]:
    return frozenset(font_manager.get_font(font).get_charmap())


@cache
def _family_with(letter: str) -> str | None:
    # Last Resort has a box for every letter, and matplotlib's other fonts are for mathematics.
    fonts = [
        font
        for font in font_manager.fontManager.ttflist
        if not font.fname.startswith(matplotlib.get_data_path())
        and (font.style, font.weight) in (("normal", 400), ("normal", 500))
        and not any(word in font.name.replace(" ", "") for word in ("LastResort", "Emoji"))
    ]
    for font in sorted(fonts, key=lambda font: ("Sans" not in font.name, font.name)):
        try:
            if font_manager.get_font(font.fname).get_char_index(ord(letter)):
                return font.name
        except (OSError, RuntimeError):  # matplotlib's list outlives a font that was removed
            continue
    return None
