"""The mazes that are being edited. They are kept here, so an edit sends only its cells and a reload loses nothing."""

import base64
import binascii
import hashlib
import reprlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from starlette.responses import Response
from starlette.routing import BaseRoute

from maze_mcp.errors import MazeError
from maze_mcp.games.base import SEED
from maze_mcp.games.explore import ExploreLevel
from maze_mcp.games.explore.text import scene_as_text
from maze_mcp.games.search import shortest_path
from maze_mcp.grid import OPEN, WALL, Cell, Grid
from maze_mcp.params import Param
from maze_mcp.scene import Scene, grid_tiles
from maze_mcp.textfiles import MAX_FILE_BYTES, decode_text
from maze_mcp.web.scenes import scene_json, seed_text
from maze_mcp.web.serving import Json, api_route
from runner.web.recent import Recent

DRAFTS_KEPT = 16
DRAFT = Param("draft", "string", "The maze that is being edited.", required=True)

_CARVING = tuple(param for param in ExploreLevel.params if param.name in ("width", "height", "algorithm", "loops"))
_FILE = Param("content", "string", "The file's bytes in base64.", required=True)
_SOURCE = Param("source", "string", "The draft of which this is an edit.")
_EDITS = (
    Param("drawn", "string", "The SHA-256 of the tiles that the page shows. An edit that gives others is refused."),
    Param("walls", "string", "The cells to fill, as indexes with spaces between."),
    Param("opens", "string", "The cells to open."),
    Param("entry", "string", "The cell to move the entry to."),
    Param("exit", "string", "The cell to move the exit to."),
)


@dataclass(frozen=True)
class Draft:
    grid: Grid
    origin: ExploreLevel
    """What was generated or loaded, before any edit."""

    @cached_property
    def scene(self) -> Scene:
        return Scene(self.grid.width, self.grid.height, grid_tiles(self.grid))

    def as_text(self) -> str:
        # Dots, since a row or a column of spaces at the edge would be read as a margin.
        return scene_as_text(self.scene).replace(" ", ".") + "\n"

    def level(self) -> ExploreLevel:
        """An unedited maze keeps its seed, so its run compares with any other on that seed."""
        return self.origin if self.grid == self.origin.grid else ExploreLevel(maze=self.as_text())

    def facts(self) -> Json:
        path, edited = shortest_path(self.grid), self.grid != self.origin.grid
        return {"shortest": len(path) - 1 if path else None, "seed": seed_text(self.origin), "edited": edited}

    def edited(self, walls: list[int], opens: list[int], ends: dict[str, Cell]) -> "Draft":
        """The entry and the exit always stand on open cells, and never on the same one."""
        grid, cells = self.grid, bytearray(self.grid.cells)
        entry, exit_ = ends.get("entry", grid.entry), ends.get("exit", grid.exit)
        if entry == exit_:
            raise MazeError("The entry and the exit need a cell each.")
        for index in walls:
            cells[index] = WALL
        for index in (*opens, *(y * grid.width + x for x, y in (entry, exit_))):
            cells[index] = OPEN
        return replace(self, grid=Grid(grid.width, grid.height, bytes(cells), entry, exit_))


class Drafts:
    def __init__(self) -> None:
        self._drafts: Recent[Draft] = Recent(DRAFTS_KEPT)
        self.latest: str | None = None
        """The one that was last made or edited, with which a new tab opens."""

    def routes(self) -> list[BaseRoute]:
        return [
            api_route("POST", "/api/draft/generate", self._generate, (*_CARVING, SEED)),
            api_route("POST", "/api/draft/load", self._load, (_FILE, _SOURCE), largest_body=2 * MAX_FILE_BYTES),
            api_route("POST", "/api/draft/edit", self._edit, (DRAFT, *_EDITS)),
            api_route("GET", "/api/draft", self._whole, (DRAFT,)),
            api_route("GET", "/api/draft/text", self._text, (DRAFT,)),
        ]

    def find(self, draft: str) -> Draft:
        if found := self._drafts.get(draft):
            return found
        raise MazeError("The server no longer has this maze. Generate or load one.")

    def _generate(self, **arguments: Any) -> Json:
        return self._begin(ExploreLevel(**arguments))

    def _load(self, content: str, source: str = "") -> Json:
        try:
            data = base64.b64decode(content, validate=True)
        except (binascii.Error, ValueError):
            raise MazeError("content must be base64.") from None
        return self._begin(ExploreLevel(maze=decode_text(data, "The file")), self._drafts.get(source))

    def _begin(self, level: ExploreLevel, source: Draft | None = None) -> Json:
        self.latest = draft = self._drafts.put(Draft(level.grid, source.origin if source else level))
        return self._whole(draft)

    def _whole(self, draft: str) -> Json:
        found = self.find(draft)
        return {"draft": draft, "scene": scene_json(found.scene), **found.facts()}

    def _text(self, draft: str) -> Response:
        return Response(self.find(draft).as_text(), media_type="text/plain")

    def _edit(self, draft: str, walls: str = "", opens: str = "", drawn: str = "", **ends: str) -> Json:
        before = self.find(draft)
        grid = before.grid
        places = {end: divmod(_index(cell, grid), grid.width) for end, cell in ends.items()}
        after = before.edited(
            [_index(cell, grid) for cell in walls.split()],
            [_index(cell, grid) for cell in opens.split()],
            {end: (x, y) for end, (y, x) in places.items()},
        )
        if drawn and drawn != hashlib.sha256(after.scene.tiles).hexdigest():
            raise MazeError("This is not the maze that the page shows.")
        self.latest = self._drafts.put(after, draft)
        return after.facts()


def _index(cell: str, grid: Grid) -> int:
    if cell.isdecimal() and len(cell) < 10 and int(cell) < len(grid.cells):
        return int(cell)
    raise MazeError(f"This maze has no cell {reprlib.repr(cell)}.")
