"""What an answer comes to, once it is read."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from maze_mcp.grid import Cell
from maze_mcp.verdict import Reason, Verdict

STEPS: dict[str, Cell] = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
STEP_NAMES = {step: name for name, step in STEPS.items()}


class Stretch(NamedTuple):
    step: Cell
    """`(dx, dy)` of one move."""
    times: int


@dataclass(frozen=True)
class Route:
    """Cells or moves; the other is empty."""

    cells: tuple[Cell, ...] = ()
    moves: tuple[Stretch, ...] = ()

    def steps(self) -> Iterator[Cell]:
        """`(dx, dy)`, one step at a time and lazily, since a count may be huge.

        Two cells in one row or column give the steps between them. Any other two give their whole difference.
        """
        for step, times in self.moves or map(_run_between, pairwise(self.cells)):
            for _ in range(times):
                yield step


def _run_between(pair: tuple[Cell, Cell]) -> Stretch:
    (x, y), (next_x, next_y) = pair
    dx, dy = next_x - x, next_y - y
    if dx and dy:
        return Stretch((dx, dy), 1)
    return Stretch(((dx > 0) - (dx < 0), (dy > 0) - (dy < 0)), abs(dx + dy))


class Unreadable(Exception):
    """The text holds no answer, or a malformed one."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.verdict = Verdict(reason, message)
