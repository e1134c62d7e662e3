"""A laid-out scene as SVG.

It is styled by attributes alone. So it looks the same in an editor, in a notebook and under a content security policy,
and a page can still recolour it by its classes. Each status differs in sign and outline, as well as in colour.
"""

import html
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from srllm.core.logging import visible
from srllm.core.writing import write_text

#: ``plain`` is for what is compared with nothing.
Status: TypeAlias = Literal["matched", "missed", "extra", "plain"]
Kind: TypeAlias = Literal["concept", "detail", "role", "word"]
Point: TypeAlias = tuple[float, float]

_FONTS = "Helvetica, Arial, 'PingFang SC', 'Microsoft YaHei', 'Noto Sans CJK SC', sans-serif"
_SIZES = {"concept": 14, "word": 14, "detail": 11.5, "role": 11.5}
_LEADING = 1.3
_INK, _MUTED, _PAPER = "#1c2128", "#59636e", "#fff"
_COLOURS = {"plain": "#0b5cad", "matched": _MUTED, "missed": "#b04300", "extra": "#5b32b4"}
_SIGNS = {"missed": "⊖ ", "extra": "⊕ "}
_STROKES = {"missed": ' stroke-width="1.4" stroke-dasharray="5 3"', "extra": ' stroke-width="2.2"'}
_MARGIN, _CAPTION_LINE, _NARROWEST = 12, 21, 380
_ARROW = 7
_LONGEST_MARK, _LONGEST_CAPTION = 40, 250
_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")
_HAN = re.compile("[\u4e00-\u9fff]")


@dataclass(frozen=True)
class Picture:
    """A graph or a tree as a picture. It shows itself in a notebook.

    Attributes:
        svg: The whole SVG document.
        width: In pixels.
        height: In pixels.

    >>> picture = srllm.draw("(h / hunt-01 :ARG0 (o / owl))")
    >>> picture.save("owl.svg")
    """

    svg: str = field(repr=False)
    width: int
    height: int

    def save(self, path: str | Path) -> None:
        """Write the SVG to a file."""
        write_text(Path(path).expanduser(), self.svg)

    def _repr_svg_(self) -> str:
        return self.svg


class Mark(NamedTuple):
    """One line of text."""

    text: str
    status: Status = "plain"
    kind: Kind = "concept"

    @property
    def shown(self) -> str:
        text = visible(" ".join(self.text.split()))
        return _SIGNS.get(self.status, "") + (text if len(text) <= _LONGEST_MARK else f"{text[: _LONGEST_MARK - 1]}…")

    @property
    def height(self) -> float:
        return _SIZES[self.kind] * _LEADING


def status_of(marks: Iterable[Mark]) -> Status:
    """That of a node or an edge. One that both graphs have is matched, though they may label it differently."""
    statuses = {mark.status for mark in marks}
    return statuses.pop() if len(statuses) == 1 else "matched"


@dataclass(frozen=True)
class Box:
    """Lines of text, with an outline if they are a node's. The ``tooltip`` is the node's variable."""

    marks: Sequence[Mark]
    is_outlined: bool = False
    is_top: bool = False
    tooltip: str = ""

    @property
    def width(self) -> float:
        widest = max(_text_width(mark.shown, _SIZES[mark.kind]) for mark in self.marks)
        return max(widest + 18, 34) if self.is_outlined else widest + 4

    @property
    def height(self) -> float:
        return sum(mark.height for mark in self.marks) + (10 if self.is_outlined else 1)


class Curve(NamedTuple):
    """Two points are a straight line, and more are cubic Béziers. An arrowhead reaches from the last to ``tip``."""

    points: Sequence[Point]
    status: Status = "plain"
    tip: Point | None = None
    #: A faint line that only leads the eye.
    is_guide: bool = False


@dataclass(frozen=True)
class Scene:
    """Each box comes with its centre."""

    width: float
    height: float
    boxes: Sequence[tuple[Box, Point]]
    curves: Sequence[Curve]


def picture(scene: Scene, words: Sequence[str] = (), *, numbered: bool = False, key: Sequence[Mark] = ()) -> Picture:
    """The scene below the ``words`` of its sentence, and above the ``key`` to its marks."""
    caption = _caption(words, numbered)
    entries = [Box([entry]) for entry in key]
    key_width = sum(entry.width + _MARGIN for entry in entries) - _MARGIN
    width = max(scene.width, key_width, min(sum(length for _, length in caption), _NARROWEST))
    lines = _wrapped(caption, width)
    top = _MARGIN + (len(lines) * _CAPTION_LINE + 10 if lines else 0)
    size = math.ceil(width + 2 * _MARGIN), math.ceil(top + scene.height + _MARGIN + (30 if key else 0))
    parts = [
        f'<text x="{size[0] / 2:g}" y="{_MARGIN + 14 + at * _CAPTION_LINE}" font-size="{_SIZES["word"]}">{line}</text>'
        for at, line in enumerate(lines)
    ]
    parts.append(f'<g transform="translate({(size[0] - scene.width) / 2:.1f} {top})">')
    parts += [*map(_curve, scene.curves), *(_box(box, centre) for box, centre in scene.boxes), "</g>"]
    parts += _key(entries, (size[0] - key_width) / 2, size[1] - _MARGIN - 7)
    body = "\n".join(parts)
    # Without its language, Chinese may be drawn with Japanese letterforms.
    language = ' lang="zh" xml:lang="zh"' if _HAN.search(body) else ""
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" class="picture" role="img"{language} width="{size[0]}" '
        f'height="{size[1]}" viewBox="0 0 {size[0]} {size[1]}" font-family="{_FONTS}" text-anchor="middle" '
        f'color="{_INK}" fill="currentColor">\n<rect class="paper" width="100%" height="100%" fill="{_PAPER}"/>'
    )
    return Picture(f"{opening}\n{body}\n</svg>\n", *size)


def _text_width(text: str, size: float) -> float:
    """Enough for any of the fonts. Measuring an installed one would make the layout differ between machines."""

    def ems(character: str) -> float:
        if unicodedata.east_asian_width(character) in "WF" or character in "⊖⊕…mwMW@%":
            return 1.0 if not character.isascii() else 0.92
        return 0.34 if character in " !\"'(),-./:;I[]fijlrt|" else 0.72 if character.isupper() else 0.6

    return size * sum(map(ems, text))


def _escaped(text: str) -> str:
    return html.escape(_NOT_XML.sub("\ufffd", visible(text)), quote=False)


def _caption(words: Sequence[str], numbered: bool) -> list[tuple[str, float]]:
    """Each word as markup, with its width."""
    pieces = []
    for number, word in enumerate(words[:_LONGEST_CAPTION], 1):
        text = Mark(word).shown
        index = f'<tspan class="muted" color="{_MUTED}" fill="currentColor" font-size="9">{number}</tspan>' * numbered
        width = _text_width(f"{text} ", _SIZES["word"]) + _text_width(str(number), 9) * numbered
        pieces.append((_escaped(text) + index, width))
    return pieces + [("…", 14.0)] * (len(words) > _LONGEST_CAPTION)


def _wrapped(pieces: Sequence[tuple[str, float]], width: float) -> list[str]:
    lines: list[list[str]] = []
    used = math.inf
    for markup, length in pieces:
        if used + length > width + 1:
            lines.append([])
            used = 0
        lines[-1].append(markup)
        used += length
    return [" ".join(line) for line in lines]


def _curve(curve: Curve) -> str:
    first, *rest = (f"{x:.1f},{y:.1f}" for x, y in curve.points)
    status = "matched" if curve.status == "plain" else curve.status
    stroke = ' stroke-dasharray="1 3"' if curve.is_guide else _STROKES.get(status, "")
    path = f"M{first}{'L' if len(rest) == 1 else 'C'}{' '.join(rest)}"
    head = _arrowhead(curve.points[-1], curve.tip) if curve.tip else ""
    line = f'<path d="{path}" fill="none" stroke="currentColor"{stroke}/>'
    return f'<g class="edge {status}" color="{_COLOURS[status]}">{line}{head}</g>'


def _arrowhead(base: Point, tip: Point) -> str:
    angle = math.atan2(tip[1] - base[1], tip[0] - base[0])
    barbs = (
        (tip[0] - _ARROW * math.cos(turn), tip[1] - _ARROW * math.sin(turn)) for turn in (angle - 0.4, angle + 0.4)
    )
    return f'<polygon points="{" ".join(f"{x:.1f},{y:.1f}" for x, y in (tip, *barbs))}"/>'


def _box(box: Box, centre: Point) -> str:
    x, y = centre[0] - box.width / 2, centre[1] - box.height / 2
    place = f'x="{x:.1f}" y="{y:.1f}" width="{box.width:.1f}" height="{box.height:.1f}" rx="7"'
    parts = [f"<title>{_escaped(box.tooltip)}</title>"] if box.tooltip else []
    parts.append(f'<rect class="paper" {place} fill="{_PAPER}"/>')
    if box.is_outlined:
        status = status_of([mark for mark in box.marks if mark.kind == "concept"] or box.marks)
        parts.append(
            f'<rect class="outline {status}" {place} color="{_COLOURS[status]}" fill="currentColor" '
            f'fill-opacity=".08" stroke="currentColor"{_STROKES.get(status, "")}/>'
        )
    y = centre[1] - sum(mark.height for mark in box.marks) / 2
    for mark in box.marks:
        parts.append(_text(mark, centre[0], y + mark.height * 0.76, is_bold=box.is_top and mark.kind == "concept"))
        y += mark.height
    return f'<g class="{"node" if box.is_outlined else "label"}">{"".join(parts)}</g>'


def _text(mark: Mark, x: float, y: float, *, is_bold: bool = False) -> str:
    if mark.status in _SIGNS:
        style = f' class="{mark.status}" color="{_COLOURS[mark.status]}" fill="currentColor"'
    else:
        style = f' class="muted" color="{_MUTED}" fill="currentColor"' * (mark.kind == "detail")
    style += ' font-weight="600"' * is_bold + ' font-style="italic"' * (mark.kind == "word" and mark.text.isascii())
    return f'<text x="{x:.1f}" y="{y:.1f}" font-size="{_SIZES[mark.kind]}"{style}>{_escaped(mark.shown)}</text>'


def _key(entries: Sequence[Box], x: float, y: float) -> Iterator[str]:
    for entry in entries:
        yield f'<g class="key">{_text(entry.marks[0], x + entry.width / 2, y + 4)}</g>'
        x += entry.width + _MARGIN


def key_to(matched: int, missed: int, extra: int, unit: str) -> list[Mark]:
    return [
        Mark(f"{matched:,} {unit} matched", "matched", "detail"),
        Mark(f"{missed:,} missed (gold only)", "missed", "detail"),
        Mark(f"{extra:,} extra", "extra", "detail"),
    ]
