"""Grids as text: `#` wall, space or `.` open, `S` entry, `E` exit, `?` not yet seen, `o` visited."""

from maze_mcp.errors import MazeError
from maze_mcp.games.drawings import read_grid
from maze_mcp.games.drawings.forms import find_drawing
from maze_mcp.grid import Grid
from maze_mcp.scene import Scene, Tile

MIN_SIDE, MAX_SIDE = 5, 2001

_MARKS = {Tile.OPEN: " ", Tile.WALL: "#", Tile.UNSEEN: "?", Tile.ENTRY: "S", Tile.EXIT: "E"}
_TO_TEXT = "".join(_MARKS.get(tile, "o") for tile in Tile).ljust(256).encode()


def scene_as_text(scene: Scene) -> str:
    text = scene.tiles.translate(_TO_TEXT).decode()
    return "\n".join(text[start : start + scene.width] for start in range(0, len(text), scene.width))


def looks_like_grid(text: str) -> bool:
    try:
        return bool(find_drawing(text).rows)
    except MazeError:
        return True


def grid_from_text(text: str) -> Grid:
    return read_grid(text, MIN_SIDE, MAX_SIDE)
