"""The table of commands, and the one place where errors become exit statuses."""

import io
import os
import sys
from typing import Annotated

import typer

from maze_mcp import __version__
from maze_mcp.errors import MazeError
from maze_mcp.lazy import load
from runner.cli.output import EXIT_FAILED, EXIT_INTERRUPTED, EXIT_USAGE, say

COMMANDS = {
    "solve": "runner.cli.solve:solve",
    "resume": "runner.cli.resume:resume",
    "bench": "runner.cli.bench:bench",
    "report": "runner.cli.report:report",
    "generate": "runner.cli.generate:generate",
    "validate": "runner.cli.validate:validate",
    "render": "runner.cli.render:render",
    "check": "runner.cli.check:check",
    "simulate": "runner.cli.simulate:simulate",
    "connect": "runner.cli.connect:connect",
    "episodes": "runner.cli.episodes:episodes",
    "ui": "runner.cli.ui:ui",
    "openenv": "runner.cli.openenv:openenv",
}
ALIASES = {
    "generate-example": "runner.compat.examples:generate_example",
    "solve-example": "runner.compat.examples:solve_example",
    "run-benchmark": "runner.compat.benchmarks:run_benchmark",
    "mazebench": "runner.compat.benchmarks:mazebench",
    "rollout": "runner.compat.rollouts:rollout",
    "rollout-gif": "runner.compat.rollouts:rollout_gif",
}


def _print_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Have an agent play mazes over MCP, and see what it forgets as its context fills."""


def build_app(chosen: str | None = None) -> typer.Typer:
    """The application, with only the `chosen` command loaded where there is one of that name."""
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(_root)
    table = COMMANDS | ALIASES
    for name in [chosen] if chosen in table else table:
        command = load(table[name])
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # A model's emoji must not stop a cp1252 console.
    try:
        build_app(arguments[0] if arguments else None)(arguments, prog_name="maze-runner")
    except MazeError as error:
        say(f"Error: {error}")
        sys.exit(EXIT_USAGE)
    except KeyboardInterrupt:
        sys.exit(EXIT_INTERRUPTED)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        say(f"Error: {error}")
        sys.exit(EXIT_USAGE if error.filename else EXIT_FAILED)
