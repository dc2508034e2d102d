"""A known map in words, for a summary or a notebook, and back again.

    From (1, 0) I went S3 E4 N2.
    Open branches, the next last: (2, 3) (6, 1).

Dead ends are left out, so it is as long as the way back to the entry, and not as long as the run.
"""

import re
from itertools import groupby, pairwise

from maze_mcp.grid import COMPASS, Cell
from runner.baselines.known_map import KnownMap, beside

_SIDES = {step: side for side, step in COMPASS.items()}
_CELL = r"\((\d{1,9}), (\d{1,9})\)"
_WALK = re.compile(rf"From {_CELL} I went((?: [NESW]\d{{1,4}})*)\.")
_BRANCHES = re.compile(r"Open branches, the next last:([^.\n]*)\.")
_EXIT = re.compile(rf"The exit is {_CELL}\.")


def moves_along(way: list[Cell]) -> str:
    sides = (_SIDES[next_x - x, next_y - y] for (x, y), (next_x, next_y) in pairwise(way))
    return " ".join(f"{side}{len(list(run))}" for side, run in groupby(sides))


def write_memo(known_map: KnownMap) -> str:
    lines: list[str] = []
    written: set[Cell] = set()
    ends = [known_map.exit, *(known_map.came_from[branch] for branch in reversed(known_map.branches))]
    for end in ends:
        if end is not None and end not in written:
            way = _way_back(known_map, end, written)
            written.update(way)
            lines.append(f"From {way[0]} I went {moves_along(way)}".rstrip() + ".")
    lines.append(f"Open branches, the next last: {' '.join(map(str, known_map.branches)) or 'none'}.")
    if known_map.exit:
        lines.append(f"The exit is {known_map.exit}.")
    return "\n".join(lines)


def _way_back(known_map: KnownMap, end: Cell, written: set[Cell]) -> list[Cell]:
    way = [end]
    while way[-1] not in written and (before := known_map.came_from.get(way[-1])):
        way.append(before)
    return way[::-1]


def is_memo(text: str) -> bool:
    return bool(_BRANCHES.search(text))


def read_memo(text: str, known_map: KnownMap) -> None:
    """Does nothing where the text holds no memo."""
    if not (listed := _BRANCHES.search(text)):
        return
    came_from: dict[Cell, Cell | None] = {}
    for x, y, moves in _WALK.findall(text):
        came_from.setdefault(here := (int(x), int(y)), None)
        for move in moves.split():
            dx, dy = COMPASS[move[0]]
            for _ in range(int(move[1:])):
                there = (here[0] + dx, here[1] + dy)
                came_from.setdefault(there, here)
                here = there
    order = {cell: place for place, cell in enumerate(came_from)}
    branches = [(int(x), int(y)) for x, y in re.findall(_CELL, listed[1])]
    for branch in branches:
        walked = [side for side in beside(branch) if side in order]
        came_from.setdefault(branch, min(walked, key=order.__getitem__, default=None))
    exit_ = _EXIT.search(text)
    known_map.recall(came_from, branches, (int(exit_[1]), int(exit_[2])) if exit_ else None)
