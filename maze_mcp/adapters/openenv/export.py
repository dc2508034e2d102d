"""A folder for `openenv push`: a typed client, and this server with its own copy of the rules."""

import shutil
from pathlib import Path
from string import Template

import maze_mcp
from maze_mcp.errors import MazeError
from maze_mcp.games.ice.catalogue import PACK_FILE
from maze_mcp.games.ice.levelfile import format_records
from maze_mcp.games.ice.pack import Pack
from maze_mcp.textfiles import write_atomically

TEMPLATES = Path(__file__).with_name("template")


def export_environment(folder: Path, pack: Pack, reward: str = "shaped") -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise MazeError(f"{folder} already holds something. Export to a new or empty folder.")
    for template in TEMPLATES.rglob("*.in"):
        text = Template(template.read_text(encoding="utf-8")).substitute(version=maze_mcp.__version__, reward=reward)
        write_atomically(folder / template.relative_to(TEMPLATES).with_suffix(""), text)
    # A copy, not a requirement: installing maze-mcp would bring the `mcp` that `openenv` cannot live with.
    copy = folder / "server" / "vendor" / "maze_mcp"
    unneeded = shutil.ignore_patterns("__pycache__", "server", "levels", "template", "gymnasium")
    try:
        shutil.copytree(Path(maze_mcp.__file__).parent, copy, ignore=unneeded, copy_function=shutil.copyfile)
    except OSError as error:
        raise MazeError(f"Cannot write {copy}: {error}.") from None
    write_atomically(folder / "server" / PACK_FILE, format_records(pack.records))
