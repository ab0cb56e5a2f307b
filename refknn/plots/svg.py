"""SVG with no ids, styles or scripts, so that pictures on one page cannot affect each other."""

import html
from collections.abc import Iterable
from os import PathLike

from refknn.files import whole_file
from refknn.inputs.errors import one_line

Pixel = tuple[float, float]

INK, GREY = "#222", "#999"
# Okabe and Ito's colours for colour-blind readers, without the yellow, which fades on white.
COLOURS = BLUE, RED, GREEN, PURPLE, ORANGE, SKY, BLACK = (
    "#0072b2 #d55e00 #009e73 #cc79a7 #e69f00 #56b4e9 #000".split()  # noqa: SIM905
)
SHAPES = DISC, TRIANGLE, SQUARE, DIAMOND, WEDGE = (
    "m-4 0a4 4 0 0 0 8 0a4 4 0 0 0-8 0z",
    "m0-5l-5 9h10z",
    "m-3.5-3.5v7h7v-7z",
    "m0-5l-5 5l5 5l5-5z",
    "m0 5l5-9h-10z",
)
RING, CROSS = "m-8 0a8 8 0 0 0 16 0a8 8 0 0 0-16 0z", "m-5-5l10 10m0-10l-10 10"


class Picture:
    """An SVG document. `str` gives its text, and Jupyter shows it."""

    def __init__(self, svg: str) -> None:
        self._svg = svg

    def save(self, path: str | PathLike[str]) -> None:
        """Write the file, whole or not at all."""
        with whole_file(path) as file:
            file.write(self._svg.encode())

    def _repr_svg_(self) -> str:
        return self._svg

    __str__ = _repr_svg_


def tag(name: str, *children: str, **attributes: object) -> str:
    """An element. Only `text` and `plain` may carry a user's words."""
    pairs = "".join(f' {key.replace("_", "-")}="{value}"' for key, value in attributes.items())
    return f"<{name}{pairs}>{''.join(children)}</{name}>\n"


def path(moves: str, stroke: object = "none", fill: object = "none", **style: object) -> str:
    """A path element."""
    return tag("path", d=moves, stroke=stroke, fill=fill, **style)


def through(pixels: Iterable[Pixel]) -> str:
    """The moves of a line through these pixels."""
    return "M" + "L".join(f"{x:g} {y:g}" for x, y in pixels)


def stamps(shape: str, pixels: Iterable[Pixel]) -> str:
    """The moves that put a shape at each pixel. Repeats are left out to keep the file small."""
    return "".join(dict.fromkeys(through([pixel]) + shape for pixel in pixels))


def plain(words: object, room: float) -> str:
    """The words as XML text, with the middle cut out if they are wider than this many ems."""
    line = one_line(words)  # XML cannot hold most control characters, or a lone surrogate.
    kept, cut = min(len(line) // 2, int(room)), line
    while sum(map(_width, cut)) > room:
        cut, kept = line[:kept] + "…" + line[len(line) - kept :], kept - 1
    return html.escape(cut, quote=False)


def _width(character: str) -> float:
    """A generous guess, in ems, since the reader's font is unknown."""
    if not character.isascii() or character in "MWmw@%":
        return 1
    return 0.35 if character in " .,:'fijlrtI" else 0.65 if character.islower() else 0.72


def text(words: object, x: float, y: float, room: float, size: int = 12, **style: object) -> str:
    """A text element that fits in `room` pixels."""
    return tag("text", plain(words, room / size), x=f"{x:g}", y=f"{y:g}", font_size=size, **style)
