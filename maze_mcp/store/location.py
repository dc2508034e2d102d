"""Where the store is unless told. A chat client's server and a terminal must come to the same file."""

import os
import sys
from pathlib import Path

from platformdirs import user_data_path

NAME = "episodes.db"


def default_path() -> Path:
    if given := os.environ.get("MAZE_MCP_STORE"):
        return Path(given)
    usual = user_data_path("maze-mcp", appauthor=False) / NAME
    new, places = usual, [usual]
    if sys.platform == "win32":
        # What a packaged app's servers write under AppData goes to a private folder, so a new store lies outside it.
        new = Path.home() / ".maze-mcp" / NAME
        places = [new, usual, *(folder / "Local/maze-mcp" / NAME for folder in packaged_claude_folders())]
    elif sys.platform == "darwin":
        # `usual` follows XDG_DATA_HOME, which a shell has and an app that is started from the Dock has not.
        new = Path.home() / "Library/Application Support/maze-mcp" / NAME
        places = [usual, new]
    return next(filter(os.path.exists, places), new)


def packaged_claude_folders() -> list[Path]:
    """Where Windows keeps the private AppData of Claude Desktop, if that was installed as an MSIX package."""
    local = Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData/Local")
    return sorted(local.glob("Packages/Claude_*/LocalCache"))
