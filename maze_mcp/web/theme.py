"""The palette as a style sheet and as a module, so that no page keeps colours of its own."""

import json

from maze_mcp.draw import palette
from maze_mcp.scene import Tile
from maze_mcp.web.statuses import STATUS_NAMES

_COLOURS = {
    **{tile.name.lower(): colour for tile, colour in palette.TILE_COLOURS.items()},
    "trail": palette.TRAIL,
    "piece": palette.PIECE,
    "fault": palette.FAULT,
    "paper": palette.PAPER,
    "ink": palette.INK,
    "faint": palette.FAINT_INK,
    "rule": palette.RULE,
}


def palette_css() -> str:
    return f":root {{ {' '.join(f'--{name}: {colour};' for name, colour in _COLOURS.items())} }}\n"


def palette_js() -> str:
    constants = {
        "TILE": {tile.name: tile.value for tile in Tile},
        "TILE_COLOURS": [palette.TILE_COLOURS[tile] for tile in Tile],
        "TILE_NAMES": [palette.TILE_NAMES[tile] for tile in Tile],
        "COLOUR": _COLOURS,
        "STATUS_NAMES": STATUS_NAMES,
    }
    return "".join(f"export const {name} = {json.dumps(value)};\n" for name, value in constants.items())
