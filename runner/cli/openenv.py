"""`openenv`: the ice maze for OpenEnv clients."""

from pathlib import Path
from typing import Annotated

import typer
import uvicorn

from maze_mcp.adapters.openenv.app import LARGEST_MESSAGE, openenv_app
from maze_mcp.adapters.openenv.export import export_environment
from maze_mcp.games.ice.pack import load_levels
from maze_mcp.games.ice.rewards import REWARD
from maze_mcp.listening import as_in_url, guarded, listen
from runner.cli import options
from runner.cli.output import show


def openenv(
    port: options.Port = 8000,
    host: Annotated[str, typer.Option(help="0.0.0.0 lets anyone who can reach this machine play.")] = "127.0.0.1",
    allow_host: Annotated[list[str] | None, typer.Option(help="A proxy's name for it.", metavar="NAME")] = None,
    levels: options.LevelsFile = None,
    reward: options.Reward = None,
    export: Annotated[
        Path | None, typer.Option(help="Serve nothing, and write a folder for `openenv push`.", metavar="DIR")
    ] = None,
) -> None:
    """Serve the ice maze over OpenEnv's protocol, or export it with a typed client."""
    pack, scheme = load_levels(levels), REWARD.read(reward or "shaped")
    if export:
        export_environment(export, pack, scheme)
        show(f"Exported {len(pack)} levels to {export}. Publish them from there with: openenv push")
    else:
        app, listener = guarded(openenv_app(pack, scheme), host, allow_host or ()), listen(host, port)
        show(f"http://{as_in_url(host)}:{listener.getsockname()[1]}")
        config = uvicorn.Config(app, log_level="warning", ws_max_size=LARGEST_MESSAGE, timeout_graceful_shutdown=5)
        uvicorn.Server(config).run([listener])
