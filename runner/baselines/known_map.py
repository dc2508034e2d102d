"""What an explorer knows of a hidden maze."""

from collections.abc import Iterable, Mapping

from maze_mcp.grid import COMPASS, Cell

DEFAULT_ENTRY = (1, 0)

_LAST_TRIED_FIRST = tuple(COMPASS[side] for side in "NWES")


def beside(cell: Cell) -> list[Cell]:
    return [(cell[0] + dx, cell[1] + dy) for dx, dy in _LAST_TRIED_FIRST]


class KnownMap:
    def __init__(self) -> None:
        self.entry: Cell = DEFAULT_ENTRY
        self.exit: Cell | None = None
        self.position: Cell | None = None
        """The cell of the last reply."""
        self.ways: dict[Cell, list[Cell]] = {}
        """For each cell whose reply is in sight, the open cells beside it."""
        self.came_from: dict[Cell, Cell | None] = {}
        """Each cell known to be open, and the one from which it was first seen."""
        self.branches: dict[Cell, None] = {}
        """Open cells not yet asked about. The last is the next."""

    def see(self, cell: Cell, around: Mapping[Cell, str]) -> None:
        """Takes in a reply: the status of each cell around `cell`."""
        self.position = cell
        self.ways[cell] = [side for side in beside(cell) if around.get(side) in ("path", "exit")]
        self.came_from.setdefault(cell, None)
        self.branches.pop(cell, None)
        self._branch_out(cell)
        for other, status in around.items():
            if status == "exit":
                self._reach_exit(cell, other)

    def recall(self, came_from: Mapping[Cell, Cell | None], branches: Iterable[Cell], exit_: Cell | None) -> None:
        """Takes in a summary. It may be older than some of the replies in sight, which then carry it forward."""
        self.came_from, self.branches = dict(came_from), dict.fromkeys(branches)
        answered = [cell for cell in self.branches if cell in self.ways]
        while answered:
            del self.branches[cell := answered.pop()]
            answered += [found for found in self._branch_out(cell) if found in self.ways]
        self.came_from = dict.fromkeys(self.ways) | self.came_from
        self.exit = exit_ or self.exit

    def way_out(self) -> list[Cell] | None:
        """A shortest way from the entry to the exit, over the cells known to be open."""
        before: dict[Cell, Cell] = {self.entry: self.entry}
        queue = [self.entry]
        for cell in queue:
            if cell == self.exit:
                way = [cell]
                while way[-1] != self.entry:
                    way.append(before[way[-1]])
                return way[::-1]
            for side in beside(cell):
                if side not in before and (side in self.came_from or side == self.exit):
                    before[side] = cell
                    queue.append(side)
        return None

    def _branch_out(self, cell: Cell) -> list[Cell]:
        found = [side for side in self.ways[cell] if side not in self.came_from]
        for side in found:
            self.came_from[side] = cell
            self.branches[side] = None
        return found

    def _reach_exit(self, cell: Cell, exit_: Cell) -> None:
        """An exit that is seen across a corner counts only if one of the two cells between is open."""
        between = [side for side in self.ways[cell] if side == exit_ or exit_ in beside(side)]
        if between:
            self.exit = exit_
            self.came_from.setdefault(exit_, between[0])
