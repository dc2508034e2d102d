"""Finds the maze in a text, in any form that we read, and redraws it with one character a cell and `#` for a wall."""

import re
from dataclasses import dataclass, field
from functools import reduce
from itertools import groupby, pairwise
from math import gcd
from typing import Literal

from maze_mcp.errors import MazeError
from maze_mcp.games.drawings.rows import Row, clean_lines, dedented, grid_lines, without_spacing
from maze_mcp.games.drawings.signs import MARKERS, Sign, without_signs

FORMS = (
    "The forms that are read: walls as #; walls as +--+ or o---o lines; a table or JSON list of 0 and 1; "
    "an ice board or level file; AlphaMaze tokens. Mark the ends S and E (or S and G, A and B), "
    "or leave two openings in the border."
)

_SYMBOLS = "#.?ABFGSEseoOX"
_BLOCKS = str.maketrans(dict.fromkeys("█▓■", "#"))
_WALL_LINE = re.compile(r"([+o])[-=_]++\1")
_ZEROS = r"(?:\.0*+)?(?:[eE][+-]?0++)?"
_CELL = rf"(?:\d++{_ZEROS}|[#.X{MARKERS}])"
_TABLE_ROW = re.compile(
    rf" *+(?:(?=.*[\d#]){_CELL}?(?: *+[,;] *+{_CELL}?){{2,}}+|(?=.*\d)\|? ?{_CELL}(?:[ \t|]++{_CELL}){{2,}}+[ |]*+"
    rf"|(?=.*\d)[\d{MARKERS}]{{5,}}+,?)"
)
_SOME_BITS = re.compile(r"(?:(?<![\w.])[01][,; \t]++){2}[01](?![\w.])|^ *+[01]{4}")
_INNER_LIST = re.compile(r"\[([^\[\]]*+)\]")
_NAMED_END = re.compile(r"[\"'](start|end|goal|entry|entrance|exit|finish|target)\w*+[\"']\s*+:", re.IGNORECASE)


@dataclass(frozen=True)
class Drawing:
    form: Literal["blocks", "lines", "table"]
    rows: list[Row]
    signs: list[Sign] = field(default_factory=list)
    """What stands outside the walls and points at an opening."""


def find_drawing(text: str, *, with_signs: bool = True) -> Drawing:
    """Without `with_signs`, a marker outside the walls stands on a cell like any other. With no maze, no rows."""
    lines = clean_lines(_with_lists_as_lines(text).translate(_BLOCKS))
    if len(found := [place for place, (_, line) in enumerate(lines) if _WALL_LINE.search(line)]) > 1:
        body, signs = without_signs(lines, found[0], found[-1], "+o")
        if not any(line.count("#") > 1 for _, line in body):
            return Drawing("lines", _from_lines(body), signs)
    bare = [(number, line.replace('"', "").replace("'", "")) for number, line in lines]
    if len(found := [place for place, (_, line) in enumerate(bare) if _is_table_row(line)]) > 2:
        body, signs = without_signs(bare, found[0], found[-1], "")
        return Drawing("table", _from_table(body), signs)
    found, signs = grid_lines(lines, _SYMBOLS), []
    if with_signs and (walled := [place for place in found if re.search("[#.]", lines[place][1])]):
        body, signs = without_signs(lines, walled[0], walled[-1], "#.")
    rows = dedented(body if signs else lines[found[0] : found[-1] + 1]) if found else []
    # Spaces alone may be open cells, but beside dots or between walls they only set the cells apart.
    spaced = any("." in row or "# # #" in row for _, row in rows)
    return Drawing("blocks", without_spacing(rows) if spaced else rows, signs)


def _is_table_row(line: str) -> bool:
    """One with a stray value is too, so that it is named and not taken for a title."""
    return any(mark in line for mark in "01,;") and bool(_TABLE_ROW.fullmatch(line) or _SOME_BITS.search(line))


def _with_lists_as_lines(text: str) -> str:
    """A list of rows, as JSON, Python or NumPy prints it, with a row on each line."""
    if not re.search(r"\[\s*+(?:\[|[\"'][#\d+])", text) or re.search(r"(?m)^ *+#[# ]{3}", text):
        return text
    if named := _NAMED_END.search(text):
        raise MazeError(
            f'This maze gives its "{named[1]}" apart from its grid, where [x, y] and [row, column] look alike. '
            'Take that out, and put "S" and "E" in the two cells.'
        )
    lists = _INNER_LIST.findall(text)
    if len(lists) == 1:
        return "\n".join(re.findall(r"[\"']([^\"'\n]*+)[\"']", lists[0]))
    return "\n".join(" ".join(cells.split()) for cells in lists)


def _from_table(lines: list[Row]) -> list[Row]:
    """Of 0 and 1, the wall is the one that most of the border has."""
    table = []
    for number, line in lines:
        if line.strip(" ,;|-:"):
            table.append((number, _cells(number, line.strip(" |"))))
    if table[0][1] in ([str(at + first) for at in range(len(table[0][1]))] for first in (0, 1)):
        del table[0]  # The columns' numbers.
    width, has_zeros = len(table[0][1]), any("0" in cells for _, cells in table)
    for number, cells in table:
        if stray := next(
            (cell for cell in dict.fromkeys(cells) if cell not in f"01#. X{MARKERS}" or cell == "01"), None
        ):
            raise MazeError(f"Line {number} of the maze has {stray[:20]!r}. Use 0 and 1, and S and E for the ends.")
        if has_zeros and " " in cells:
            raise MazeError(f"Line {number} of the maze has an empty cell among its 0 and 1.")
        if has_zeros and len(cells) != width:
            raise MazeError(f"Line {number} of the maze has {len(cells):,} cells, and the first has {width:,}.")
    rows = [(number, "".join(cells)) for number, cells in table]
    border = rows[0][1] + rows[-1][1] + "".join(row[0] + row[-1] for _, row in rows)
    walls = str.maketrans("10" if border.count("1") >= border.count("0") else "01", "#.")
    return [(number, row.translate(walls)) for number, row in rows]


def _cells(number: int, line: str) -> list[str]:
    if not _TABLE_ROW.fullmatch(line):
        raise MazeError(f"Line {number} of the maze, {line[:40]!r}, is no row of 0 and 1.")
    line = re.sub(rf"(?<=\d){_ZEROS}", "", line).rstrip(",; ")
    if "," in line or ";" in line:
        return [cell.strip() or " " for cell in line.replace(";", ",").split(",")]
    cells = line.replace("|", " ").split()
    return cells if len(cells) > 1 else list(line)


def _from_lines(lines: list[Row]) -> list[Row]:
    """Posts stand at even distances. Each post, and all that lies between two, is one cell."""
    lines = dedented(lines)
    top = lines[0][1]
    post = top.lstrip()[0]

    def has_posts(line: Row) -> bool:
        return line[1].startswith(post) or bool(_WALL_LINE.search(line[1]))

    posts = {at for line in lines if has_posts(line) for at, character in enumerate(line[1]) if character == post}
    columns = range(0, max(posts) + 1, max(reduce(gcd, posts), 2))
    spans = [span for left, right in pairwise(columns) for span in ((left, left + 1), (left + 1, right))]
    spans.append((columns[-1], columns[-1] + 1))
    bands = [(on_posts, list(band)) for on_posts, band in groupby(lines, has_posts)]
    rows = []
    for on_posts, band in bands:
        for number, line in band:
            if len(line) > spans[-1][1] or len(band) != (1 if on_posts else len(bands[1][1])):
                raise MazeError(f"Line {number} of the maze does not fit the rows and columns of its {post} posts.")
        cells = ("".join(line[start:end] for _, line in band) for start, end in spans)
        rows.append((band[0][0], "".join(_cell(band[0][0], at, cell, on_posts) for at, cell in enumerate(cells))))
    return rows


def _cell(number: int, place: int, drawn: str, on_posts: bool) -> str:
    marks = set(drawn)
    if place % 2 == 0 and (on_posts or marks == {"|"}):
        return "#"
    if on_posts and marks and marks <= set("-=_"):
        return "#"
    if marks & set("|-=_"):
        raise MazeError(f"Line {number} of the maze has a wall that is broken, or out of line with the posts.")
    return next(iter(sorted(marks - set(" .*oX<>^v"))), ".")
