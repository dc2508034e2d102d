"""Shortest paths on a grid."""

from collections import deque
from dataclasses import replace

from maze_mcp.grid import WALL, Cell, Grid
from maze_mcp.verdict import Verdict

_FROM_NORTH, _FROM_SOUTH, _FROM_WEST, _FROM_EAST, _START = range(2, 7)


def shortest_path(grid: Grid) -> list[Cell] | None:
    """A shortest way from entry to exit in orthogonal steps, both ends included."""
    # A wall after each row and a row of walls at the end (index -1 too) stand in for checks of the bounds.
    stride, wall = grid.width + 1, bytes([WALL])
    rows = (grid.cells[start : start + grid.width] for start in range(0, len(grid.cells), grid.width))
    marks = bytearray(wall.join(rows) + wall * (stride + 1))
    start, goal = (y * stride + x for x, y in (grid.entry, grid.exit))
    marks[start] = _START
    _flood(marks, stride, start, goal)
    if marks[goal] <= WALL:
        return None
    back = {_FROM_NORTH: -stride, _FROM_SOUTH: stride, _FROM_WEST: -1, _FROM_EAST: 1}
    path = [goal]
    while goal != start:
        goal += back[marks[goal]]
        path.append(goal)
    shared = list(range(max(stride, grid.height)))  # Past 256, each coordinate would otherwise be an object of its own.
    return [(shared[index % stride], shared[index // stride]) for index in reversed(path)]


def share_gained(grid: Grid, verdict: Verdict | None) -> float | None:
    """How much nearer to the exit an answer's trail ends than it began, from 0 to 1. None where no way leads there."""
    if not (whole := shortest_path(grid)):
        return None
    rest = shortest_path(replace(grid, entry=verdict.trail[-1])) if verdict and verdict.trail else None
    return max(0, len(whole) - len(rest)) / (len(whole) - 1) if rest else 0.0


def _flood(marks: bytearray, stride: int, start: int, goal: int) -> None:
    """Marks each open cell with the side from which it was first reached. Unrolled, for speed."""
    queue = deque([start])
    reach, take = queue.append, queue.popleft
    while queue and (here := take()) != goal:
        if not marks[there := here + stride]:
            marks[there] = _FROM_NORTH
            reach(there)
        if not marks[there := here + 1]:
            marks[there] = _FROM_WEST
            reach(there)
        if not marks[there := here - stride]:
            marks[there] = _FROM_SOUTH
            reach(there)
        if not marks[there := here - 1]:
            marks[there] = _FROM_EAST
            reach(there)
