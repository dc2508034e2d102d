"""The cells that a model's free text names."""

import re

from maze_mcp.grid import Cell, Grid

_NUMBER = r"(-?\d{1,6})"
_GAP = r"""[\s"'*`]{0,4}"""
_BRACKETED = re.compile(rf"[(\[<]\s{{0,3}}{_NUMBER}\s{{0,3}}[,;]\s{{0,3}}{_NUMBER}\s{{0,3}}[)\]>]")
_LABELLED = re.compile(
    rf"\b(?:([xy])|(col|column|row)){_GAP}[=:]?{_GAP}{_NUMBER}{_GAP}[,;/]?{_GAP}"
    rf"(?:[xy]|col|column|row){_GAP}[=:]?{_GAP}{_NUMBER}(?!\d)",
    re.IGNORECASE,
)
_BARE = re.compile(r"(?<![\w.,])(?<![(\[<]-)(0|[1-9]\d{0,3}),(0|[1-9]\d{0,3})(?!\w|[.,]\d)")


def cells_named(text: str, grid: Grid) -> set[Cell]:
    """As `(3, 4)`, `[3, 4]`, `x=3, y=4`, `{"x": 3, "y": 4}`, `row 4, column 3` or `3,4`."""
    text = text.replace("\N{MINUS SIGN}", "-")
    cells = {(int(x), int(y)) for x, y in _BRACKETED.findall(text)}
    for letter, word, first, second in _LABELLED.findall(text):
        row_first = (letter or word).lower() in ("y", "row")
        cells.add((int(second), int(first)) if row_first else (int(first), int(second)))
    # Beyond the grid, a bare pair is more likely a number such as 12,500.
    return cells | {cell for x, y in _BARE.findall(text) if grid.contains(*(cell := (int(x), int(y))))}
