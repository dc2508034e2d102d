"""Judges an answer that is the grid with its path in dots."""

import re
from itertools import groupby
from typing import Any

from maze_mcp.answers import STEPS
from maze_mcp.games.ascii.text import place
from maze_mcp.grid import Cell, Grid
from maze_mcp.verdict import Reason, Verdict

EDIT_LIMITS = (1, 2, 5, 10, 20)
PERCENT_LIMITS = (5, 10, 20)

_NOT_OF_A_GRID = re.compile(r"[^#. ]")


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
    return "#" in line and len(_NOT_OF_A_GRID.findall(line)) * 3 <= len(line)


def edit_scores(rows: list[str], right_grid: str) -> dict[str, Any]:
    from rapidfuzz.distance import Levenshtein  # 22 ms of every start, for one game alone.

    # The hint makes the work grow with the distance, and not with the square of the grid.
    distance = Levenshtein.distance("\n".join(rows), right_grid, score_hint=64)
    return {
        "exact": distance == 0 and "." in right_grid,
        "distance": distance,
        **{f"within_{limit}": distance <= limit for limit in EDIT_LIMITS},
        **{f"within_{limit}_percent": distance * 100 <= limit * len(right_grid) for limit in PERCENT_LIMITS},
    }


def judge_dots(grid: Grid, rows: list[str], optimal_length: int | None) -> Verdict:
    """Replays the dots on the true maze. They must make one line from opening to opening, with none left over."""
    dots = {(dot.start(), y) for y, row in enumerate(rows) for dot in re.finditer(r"\.", row)}
    if not dots:
        return Verdict("no_answer", "The grid in the answer has no path marked with dots.")
    if grid.entry not in dots:
        return Verdict("wrong_start", f"The start, at {place(grid.entry)}, has no dot.", fault=grid.entry)
    trail = [grid.entry]
    dots.remove(grid.entry)
    while trail[-1] != grid.exit and len(ahead := _beside(trail[-1], dots)) == 1 and grid.is_open(*ahead[0]):
        trail.append(ahead[0])
        dots.remove(ahead[0])
    if trail[-1] == grid.exit and not dots:
        length = len(trail) - 1
        return Verdict(
            "ok", f"The dots reach the finish in {length} moves.", length, optimal_length, trail=tuple(trail)
        )
    reason, what, cell = _fault(grid, trail[-1], dots)
    message = f"After step {len(trail) - 1}, at {place(trail[-1])}, {what}."
    return Verdict(reason, message, trail=tuple(trail), fault=cell if grid.contains(*cell) else trail[-1])


def _beside(cell: Cell, dots: set[Cell]) -> list[Cell]:
    x, y = cell
    return [neighbour for dx, dy in STEPS.values() if (neighbour := (x + dx, y + dy)) in dots]


def _fault(grid: Grid, end: Cell, dots: set[Cell]) -> tuple[Reason, str, Cell]:
    """Why the line stopped at `end` with these dots unused."""
    if not dots:
        return "not_at_exit", "the dots end short of the finish", end
    ahead = _beside(end, dots)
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
