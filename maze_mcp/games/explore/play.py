"""An exploration: what has been asked, what has been shown, and what may be asked next."""

from collections.abc import Callable, Mapping
from typing import Any

from maze_mcp.errors import MazeError
from maze_mcp.games.base import Level, Play
from maze_mcp.games.explore.judge import judge_path
from maze_mcp.games.explore.text import scene_as_text
from maze_mcp.grid import COMPASS, Cell, Grid
from maze_mcp.scene import Scene, Tile, grid_tiles
from maze_mcp.verdict import Verdict

LISTED_BRANCHES = 200
"""Keeps `GetEpisode` under the 10 KiB at which some clients cut a reply."""


class ExplorePlay(Play):
    def __init__(self, level: Level, grid: Grid, discovery: str, reply_about: Callable[[Cell], str]) -> None:
        super().__init__(level)
        self.grid = grid
        self._discovery, self._reply_about = discovery, reply_about
        self.queried: set[Cell] = set()
        self.open_branches: dict[Cell, None] = {self.grid.entry: None}
        """Cells that could be asked about and have not been, oldest first."""
        self.position = self.grid.entry
        self._whole = grid_tiles(self.grid)
        self._shown = bytearray([Tile.UNSEEN]) * len(self._whole)
        self._show(*self.grid.entry)

    def was_shown(self, x: int, y: int) -> bool:
        return self.grid.contains(x, y) and self._shown[y * self.grid.width + x] != Tile.UNSEEN

    def act(self, action: Mapping[str, Any]) -> str:
        self.replay(action)
        return self._reply_about(self.position)

    def replay(self, action: Mapping[str, Any]) -> None:
        x, y = cell = self.fact(action)
        self._check_allowed(x, y)
        self.steps += 1
        self.position = cell
        index = y * self.grid.width + x
        if self._whole[index] in (Tile.OPEN, Tile.VISITED):
            self._whole[index] = Tile.REPEATED if cell in self.queried else Tile.VISITED
        self._show(x, y)
        if cell not in self.queried:
            self.queried.add(cell)
            self.open_branches.pop(cell, None)
            self._look_around(x, y)

    def fact(self, action: Mapping[str, Any]) -> Cell:
        return action["x"], action["y"]

    def _check_allowed(self, x: int, y: int) -> None:
        grid, cell = self.grid, (x, y)
        if not grid.contains(x, y):
            raise MazeError(f"{cell} is outside the maze: x is 0 to {grid.width - 1}, and y 0 to {grid.height - 1}.")
        if self._discovery == "free" or cell in self.open_branches or cell in self.queried:
            return
        if not self.was_shown(x, y):
            why = "has not been shown to you"
        elif grid.is_open(x, y):
            why = "lies between two walls from where you saw it"
        else:
            why = "is a wall"
        raise MazeError(
            f"{cell} {why}. Ask about the entry {grid.entry}, or an open cell one step from a cell already asked about."
        )

    def _show(self, x: int, y: int) -> None:
        index = y * self.grid.width + x
        self._shown[index] = self._whole[index]
        self.goal_seen = self.goal_seen or (x, y) == self.grid.exit

    def _look_around(self, x: int, y: int) -> None:
        is_open = self.grid.is_open
        for dx, dy in COMPASS.values():
            if not self.grid.contains(*(cell := (x + dx, y + dy))):
                continue
            self._show(*cell)
            # For an orthogonal step one of the two cells "beside" it is the cell itself.
            if cell not in self.queried and is_open(*cell) and (is_open(x + dx, y) or is_open(x, y + dy)):
                self.open_branches[cell] = None

    def judge(self, answer: str) -> Verdict:
        return judge_path(self.grid, answer, self.level.optimal_length, self.was_shown)

    def briefing(self) -> dict[str, Any]:
        return {"entry": _as_json(self.grid.entry)}

    def progress(self) -> dict[str, Any]:
        return {
            **self.briefing(),
            "position": _as_json(self.position),
            **({"exit": _as_json(self.grid.exit)} if self.goal_seen else {}),
            "open_branch_count": len(self.open_branches),
            "open_branches": [list(cell) for cell in list(self.open_branches)[-LISTED_BRANCHES:]],
        }

    def scene(self, *, reveal: bool) -> Scene:
        return Scene(self.grid.width, self.grid.height, self._whole if reveal else self._shown, focus=self.position)

    def as_text(self, *, reveal: bool) -> str:
        return scene_as_text(self.scene(reveal=reveal))

    def measures(self) -> dict[str, Any]:
        return {
            "cells_queried": len(self.queried),
            "open_branches": len(self.open_branches),
            "exit_seen": self.goal_seen,
        }


def _as_json(cell: Cell) -> dict[str, int]:
    return {"x": cell[0], "y": cell[1]}
