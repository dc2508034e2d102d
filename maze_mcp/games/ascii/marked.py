"""Judges an answer that is the grid with its path in dots."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from maze_mcp.answers import STEPS
from maze_mcp.games.ascii.text import place
from maze_mcp.grid import Cell, Grid
from maze_mcp.verdict import Reason, Verdict

EDIT_LIMITS = (1, 2, 5, 10, 20)
PERCENT_LIMITS = (5, 10, 20)

_MOST_COMPARISONS = 2**31
"""Every distance is exact up to 100 x 100 rooms."""


def marked_rows(answer: str, fenced: bool) -> list[str]:
    """The rows in a solution block. In other text, those of the last grid that has a dot, else of the last grid."""
    lines = (line.strip() for line in answer.replace("\u00a0", " ").split("\n"))
    if fenced:
        lines = (line for line in lines if "#" in line)
    stretches = (list(rows) for is_grid, rows in groupby(lines, bool if fenced else _is_row) if is_grid)
    grids = [rows for rows in stretches if len(rows) > 1]
    return next((rows for rows in reversed(grids) if "." in "".join(rows)), grids[-1] if grids else [])


def _is_row(line: str) -> bool:
    """A few stray characters leave a row a row; a Markdown heading has too many."""
    return "#" in line and (len(line) - sum(map(line.count, "#. "))) * 3 <= len(line)


def edit_scores(rows: list[str], right_grid: str) -> dict[str, Any]:
    """Where the distance is capped, it is the least that it can be, and a limit that it may lie within is None."""
    least, most = _distance_bounds("\n".join(rows), right_grid)

    def within(limit: float) -> bool | None:
        return True if most <= limit else False if least > limit else None

    return {
        "exact": most == 0 and "." in right_grid,
        "distance": least,
        **({"distance_capped": True} if least < most else {}),
        **{f"within_{limit}": within(limit) for limit in EDIT_LIMITS},
        **{f"within_{limit}_percent": within(limit * len(right_grid) / 100) for limit in PERCENT_LIMITS},
    }


def _distance_bounds(drawn: str, right: str) -> tuple[int, int]:
    """Levenshtein's distance takes time as the square of the grid, so on a large one only a band is searched."""
    from rapidfuzz.distance import Hamming, Levenshtein  # 22 ms of every start, for one game alone.

    affordable = len(drawn) * len(right) <= _MOST_COMPARISONS
    cap = None if affordable else max(_MOST_COMPARISONS // max(len(drawn), len(right)) // 2, *EDIT_LIMITS)
    distance = Levenshtein.distance(drawn, right, score_cutoff=cap, score_hint=64)
    if cap is None or distance <= cap:
        return distance, distance
    # An edit changes the count of a character by one at most; and writing over each that differs is one way.
    miscounts = (abs(drawn.count(character) - right.count(character)) for character in "#. ")
    return max(distance, abs(len(drawn) - len(right)), *miscounts), Hamming.distance(drawn, right, pad=True)


class Dots:
    """Those not yet walked. They stay in their rows, since a set of millions stalls the garbage collector."""

    def __init__(self, rows: list[str]) -> None:
        self._rows = [bytearray(row, "ascii", "replace") for row in rows]
        self.count = sum(row.count(".") for row in rows)

    def __contains__(self, cell: Cell) -> bool:
        x, y = cell
        return 0 <= y < len(self._rows) and x >= 0 and self._rows[y][x : x + 1] == b"."

    def __iter__(self) -> Iterator[Cell]:
        return ((dot.start(), y) for y, row in enumerate(self._rows) for dot in re.finditer(rb"\.", row))

    def beside(self, cell: Cell) -> list[Cell]:
        return [neighbour for dx, dy in STEPS.values() if (neighbour := (cell[0] + dx, cell[1] + dy)) in self]

    def take(self, cell: Cell) -> Cell:
        self._rows[cell[1]][cell[0]] = 0
        self.count -= 1
        return cell


def judge_dots(grid: Grid, rows: list[str], optimal_length: int | None) -> Verdict:
    """Replays the dots on the true maze. They must make one line from opening to opening, with none left over."""
    dots = Dots(rows)
    if not dots.count:
        return Verdict("no_answer", "The grid in the answer has no path marked with dots.")
    if grid.entry not in dots:
        return Verdict("wrong_start", f"The start, at {place(grid.entry)}, has no dot.", fault=grid.entry)
    trail = [dots.take(grid.entry)]
    while trail[-1] != grid.exit and len(ahead := dots.beside(trail[-1])) == 1 and grid.is_open(*ahead[0]):
        trail.append(dots.take(ahead[0]))
    if trail[-1] == grid.exit and not dots.count:
        length = len(trail) - 1
        return Verdict(
            "ok", f"The dots reach the finish in {length} moves.", length, optimal_length, trail=tuple(trail)
        )
    reason, what, cell = _fault(grid, trail[-1], dots)
    message = f"After step {len(trail) - 1}, at {place(trail[-1])}, {what}."
    return Verdict(reason, message, trail=tuple(trail), fault=cell if grid.contains(*cell) else trail[-1])


def _fault(grid: Grid, end: Cell, dots: Dots) -> tuple[Reason, str, Cell]:
    """Why the line stopped at `end` with these dots unused."""
    if not dots.count:
        return "not_at_exit", "the dots end short of the finish", end
    ahead = dots.beside(end)
    for cell in ahead:
        if not grid.contains(*cell):
            return "out_of_bounds", "the dots leave the maze", end
        if not grid.is_open(*cell):
            return "hit_wall", f"the dots run into the wall at {place(cell)}", cell
    nearest = min(dots, key=lambda dot: (abs(dot[0] - end[0]) + abs(dot[1] - end[1]), dot))
    if end == grid.exit:
        return "malformed", f"the path is whole, but the dot at {place(nearest)} is no part of it", nearest
    if ahead:
        return "malformed", "the dots branch, so they are not one path", end
    return "not_adjacent", f"the dots break off, and the nearest one is at {place(nearest)}", end
