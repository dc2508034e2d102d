"""From the chosen passage to its route."""

from itertools import pairwise

from maze_mcp.answers.items import Item
from maze_mcp.answers.passages import Passage
from maze_mcp.answers.route import Route, Stretch, Unreadable, run_between
from maze_mcp.grid import Cell


def route_of(passage: Passage, takes_cells: bool, start: Cell | None) -> Route:
    """Where a passage has both moves and cells, a few of one kind only comment on the other. Else they must agree."""
    for place, item in enumerate(passage.items, 1):
        if item.form == "unknown":
            raise Unreadable("malformed", f"Item {place} of the answer, {item.text!r}, is not a move.")
    cells, moves = passage.cells, passage.moves
    if (
        takes_cells
        and len(cells) > len(moves) + bool(start and moves)
        and (cells[0] == start or not start or not moves)
    ):
        return Route(cells=tuple(cells))
    if cells and start:
        if agreed := _agreed_moves(passage.items, start, takes_cells):
            moves = agreed
        elif takes_cells and len(cells) > len(moves) and cells[0] != start:
            return Route(cells=tuple(cells))
        elif takes_cells and 2 * len(cells) > max(len(moves), 4):
            raise Unreadable("malformed", "The answer's moves do not lead to the cells that it gives beside them.")
    if not (runs := tuple(run for run in moves if run.times)):
        raise Unreadable("no_answer", "The answer makes no move: every count in it is 0.")
    return Route(moves=runs)


def _agreed_moves(items: list[Item], start: Cell, takes_cells: bool) -> list[Stretch] | None:
    """A move may stand before or after the cell that it leads to, and a cell may be written (row, column)."""
    for order in (items, _with_moves_first(items)):
        for transposed in (False, True):
            if moves := _follow(order, start, transposed, takes_cells):
                return moves
    return None


def _with_moves_first(items: list[Item]) -> list[Item]:
    swapped = list(items)
    for place in range(1, len(items)):
        if items[place].form != "cell" and items[place - 1].form == "cell":
            swapped[place - 1 : place + 1] = items[place], items[place - 1]
    return swapped


def _follow(items: list[Item], start: Cell, transposed: bool, takes_cells: bool) -> list[Stretch] | None:
    """The moves, where one with no count goes as far as the next cell. None where a cell is not on their way."""
    moves: list[Stretch] = []
    here, open_ended = start, False
    for before, item in pairwise([items[0], *items]):
        for (dx, dy), times in item.runs:
            here, open_ended = (here[0] + dx * times, here[1] + dy * times), not item.counted
        moves += item.runs
        cell = (item.cell[1], item.cell[0]) if transposed else item.cell
        if item.form != "cell" or cell == here:
            continue
        if not moves:
            return None
        (step, times), ahead, behind = moves[-1], run_between(here, cell), run_between(cell, here)
        if open_ended and ahead.step == step:
            moves[-1], here = Stretch(step, times + ahead.times), cell
        elif behind.step == step and behind.times <= times:
            continue
        elif takes_cells and before.form == "cell" and not all(ahead.step):
            moves.append(ahead)
            here, open_ended = cell, False
        else:
            return None
    return moves
