"""Markers, words and arrows that stand outside a maze's walls, and say which opening is which."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from maze_mcp.games.drawings.rows import Row
from maze_mcp.grid import Cell

ENTRIES, EXITS = "SsA", "EeGgBF"
MARKERS = ENTRIES + EXITS

_ARROWS = {
    arrow: side
    for side, arrows in {"top": "^↑", "bottom": "vV↓", "left": "<←", "right": ">→"}.items()
    for arrow in arrows
}
_SIGN = re.compile(
    r"(?i:(?P<entry>start|entry|entrance|enter|in)|(?P<exit>finish|exit|end|goal|out))\b(?i: here)?"
    r"(?: at row (?P<row>\d{1,9}), column (?P<column>\d{1,9})(?: \(from 0\))?)?"
    rf"|(?P<letter>[{MARKERS}])\b|(?P<arrow>[{re.escape(''.join(_ARROWS))}])"
)
_ONLY_SIGNS = re.compile(rf"(?:{_SIGN.pattern}|[ \t:|=-]++){{0,12}}")
_LINES_AWAY = 3

Side = Literal["top", "bottom", "left", "right"]


class Sign(NamedTuple):
    text: str
    means: Literal["entry", "exit"]
    kind: Literal["letter", "word", "arrow"]
    side: Side
    along: float
    """How far along that side it stands, from 0 to 1."""
    cell: Cell | None = None
    """Where its own words say that it is."""

    def opening(self, openings: list[Cell], width: int, height: int) -> Cell | None:
        """The nearest one in its side of the border."""
        if self.cell:
            return self.cell if self.cell in openings else None
        across, edge = {"top": (1, 0), "bottom": (1, height - 1), "left": (0, 0), "right": (0, width - 1)}[self.side]
        place = self.along * ((width if across else height) - 1)
        return min(
            (cell for cell in openings if cell[across] == edge),
            key=lambda cell: abs(cell[1 - across] - place),
            default=None,
        )


def without_signs(lines: list[Row], first: int, last: int, walls: str) -> tuple[list[Row], list[Sign]]:
    """The lines from `first` to `last`, and the signs around them. The characters `walls` reach to their sides."""
    body = lines[first : last + 1]
    edges = [at for _, line in (body[0], body[-1]) for at, character in enumerate(line) if character in walls]
    left, right = (min(edges), max(edges) + 1) if edges else (0, max(len(line) for _, line in body))
    signs: list[Sign] = []
    around: tuple[tuple[Side, list[Row]], ...] = (("top", lines[:first][::-1]), ("bottom", lines[last + 1 :]))
    for side, near in around:
        for _, line in near[:_LINES_AWAY]:
            if not _ONLY_SIGNS.fullmatch(line):
                break
            signs += (
                sign._replace(along=(sign.along - left) / max(right - left - 1, 1)) for sign in _signs(line, side)
            )
    rows = []
    for place, (number, line) in enumerate(body):
        before, after = line[:left], line[right:]
        if (before.strip() or after) and _ONLY_SIGNS.fullmatch(before) and _ONLY_SIGNS.fullmatch(after):
            beside = [*_signs(before, "left"), *_signs(after, "right")]
            signs += (sign._replace(along=place / max(len(body) - 1, 1)) for sign in beside)
            line = (" " * left + line[left:right]).rstrip() if beside else line
        rows.append((number, line))
    return rows, signs


def _signs(text: str, side: Side) -> Iterator[Sign]:
    """Each with its column for `along`."""
    for match in _SIGN.finditer(text):
        kind: Literal["letter", "word", "arrow"] = (
            "letter" if match["letter"] else "arrow" if match["arrow"] else "word"
        )
        leads_in = _ARROWS[match[0]] != side if match["arrow"] else match["entry"] or match[0] in ENTRIES
        cell = (int(match["column"]), int(match["row"])) if match["row"] else None
        yield Sign(match[0], "entry" if leads_in else "exit", kind, side, (match.start() + match.end() - 1) / 2, cell)
