"""Scenes as JSON, in the form that `static/scene.js` unpacks."""

import base64
import zlib
from collections.abc import Sequence
from typing import Any

from maze_mcp.episode import Episode
from maze_mcp.games.base import Level
from maze_mcp.grid import Cell
from maze_mcp.scene import Scene
from maze_mcp.verdict import Verdict


def scene_json(scene: Scene) -> dict[str, Any]:
    return {
        "width": scene.width,
        "height": scene.height,
        "tiles": packed(scene.tiles),
        "pieces": scene.pieces,
        "focus": scene.focus,
    }


def packed(tiles: bytes | bytearray) -> str:
    return base64.b64encode(zlib.compress(tiles, 1)).decode("ascii")


def seed_text(level: Level) -> str | None:
    """A JavaScript number would round a large seed."""
    return None if level.seed is None else str(level.seed)


def answer_marks(verdict: Verdict | None) -> dict[str, Any]:
    """What an answer adds to a scene."""
    if verdict is None:
        return {"trail": [], "fault": None}
    return {"trail": _corners(verdict.trail), "fault": verdict.fault} | (
        {"pieces": verdict.pieces} if verdict.pieces else {}
    )


def standing_verdict(episode: Episode) -> Verdict | None:
    """A refused answer says nothing of a level that was then solved by its moves."""
    verdict = episode.verdict
    return None if verdict and episode.status == "solved" and not verdict.valid else verdict


def _corners(trail: Sequence[Cell]) -> list[Cell]:
    """The same line, less the cells in the middle of a straight run."""
    turns = [
        (x, y)
        for (last_x, last_y), (x, y), (next_x, next_y) in zip(trail, trail[1:], trail[2:], strict=False)
        if (x - last_x, y - last_y) != (next_x - x, next_y - y)
    ]
    return [trail[0], *turns, trail[-1]] if trail else []
