"""What each release offered, a line a fact, in `surface-COMMIT.txt`. A later release may only add to it.

To pin a new release: `MAZE_PIN=$PWD/tests/release/surface-COMMIT.txt pytest tests/release`.
"""

import ast
import inspect
import json
import os
import re
import urllib.error
import urllib.request
from importlib import import_module
from pathlib import Path

import anyio
import gymnasium
import pytest
import typer
from starlette.applications import Starlette
from starlette.routing import Mount

from maze_mcp import make_level
from maze_mcp.adapters.openenv.app import openenv_app
from maze_mcp.games.ice.pack import load_levels
from maze_mcp.server.app import create_server
from maze_mcp.server.main import main as server_main
from maze_mcp.store import Store
from runner.agent.mcp_client import connect
from runner.cli.app import build_app
from runner.web.app import page_app
from runner.web.presets import Presets
from tests.support.needs import ROOT
from tests.support.simulator import simulator

PINNED = sorted(Path(__file__).parent.glob("surface-*.txt"))


def hold(kind, offered):
    lines = {f"{kind} {fact}" for fact in offered}
    if target := os.environ.get("MAZE_PIN"):
        with Path(target).open("a", encoding="utf-8") as file:
            file.writelines(f"{line}\n" for line in sorted(lines))
        pytest.skip("pinned, not checked")
    released = {line for path in PINNED for line in path.read_text(encoding="utf-8").splitlines()}
    released = {line for line in released if line.startswith(f"{kind} ")}
    assert released
    assert sorted(released - lines) == []


def keys_of(value, path=""):
    if isinstance(value, list):
        for item in value:
            yield from keys_of(item, f"{path}[]")
    elif isinstance(value, dict):
        for key, item in value.items():
            if path.endswith(".reasons"):
                continue  # Its keys are data.
            yield f"{path}.{key}"
            yield from keys_of(item, f"{path}.{key}")


def flags_of(command, name):
    yield name
    for place, argument in enumerate(param for param in command.params if param.param_type_name == "argument"):
        yield f"{name}: argument {place}{'...' if argument.nargs == -1 else ''}"
    for option in (param for param in command.params if param.param_type_name == "option"):
        for flag in (*option.opts, *option.secondary_opts):
            yield f"{name}: {flag}{'' if option.is_flag else ' VALUE'}"
            if option.multiple:
                yield f"{name}: {flag} repeats"
            if not option.required:
                yield f"{name}: {flag} is optional"
        if option.default is not None and option.default is not False:
            default = option.default.as_posix() if isinstance(option.default, Path) else option.default
            yield f"{name}: {option.opts[0]} defaults to {default}"
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from flags_of(subcommand, f"{name} {word}")


def test_commands_and_their_flags(capsys):
    with pytest.raises(SystemExit):
        server_main(["--help"])
    server_flags = {f"maze-mcp: {flag}" for flag in re.findall(r"--[a-z-]+", capsys.readouterr().out)}
    hold("command", {*flags_of(typer.main.get_command(build_app()), "maze-runner"), *server_flags})


def test_tools_their_arguments_and_their_replies():
    offered = set()

    async def look():
        with Store("tools.db") as store:
            async with connect(create_server(store)) as client:
                for name, tool in client.tools.items():
                    for argument, schema in tool.schema["properties"].items():
                        offered.add(f"{name}({argument}: {schema['type']})")
                        offered.update(f"{name}({argument}={choice})" for choice in schema.get("enum", ()))
                        if argument not in tool.schema.get("required", ()):
                            offered.add(f"{name}({argument} is optional)")
                for label, name, arguments in (
                    ("explore", "NewMaze", {"seed": 1}),
                    ("explore", "GetNeighbours", {"x": 1, "y": 0}),
                    ("explore", "ValidateSolution", {"answer": "N1"}),
                    ("explore", "GetEpisode", {}),
                    ("explore", "ViewEpisode", {}),
                    ("ascii", "NewMaze", {"game": "ascii", "seed": 1}),
                    ("ascii", "ValidateSolution", {"answer": "no"}),
                    ("tokens", "NewMaze", {"game": "tokens", "seed": 1}),
                    ("ice", "IceReset", {"level_index": 0}),
                    ("ice", "IceStep", {"direction": "up"}),
                    ("ice", "GetEpisode", {}),
                    ("ice", "ListLevels", {}),
                ):
                    offered.update(keys_of(await client.require(name, arguments), f"{name} in {label} gives "))

    anyio.run(look)
    hold("tool", offered)


def routes_of(app, prefix=""):
    while not isinstance(app, Starlette | Mount):
        app = next(value for value in vars(app).values() if callable(value))  # Through a guard, to what it guards.
    for route in app.routes:
        if isinstance(route, Mount):
            yield from routes_of(route, route.path)
        elif not route.path.endswith((".js", ".css", ".svg")):
            methods = getattr(route, "methods", ["WEBSOCKET"])
            yield from (f"{method} {prefix}{route.path}" for method in methods if method != "HEAD")


def is_served(url, method):
    try:
        urllib.request.urlopen(urllib.request.Request(url, b"{}" if method == "POST" else None)).close()
    except urllib.error.HTTPError as refusal:
        refusal.close()
        return refusal.code != 404
    return True


def test_routes():
    with Store("routes.db") as store:
        offered = {f"ui {route}" for route in routes_of(page_app(Presets(), store, "token", 1))}
    offered |= {f"openenv {route}" for route in routes_of(openenv_app(load_levels(None)))}
    posted = ("/v1/messages", "/v1/messages/count_tokens", "/v1/chat/completions", "/v1/responses")
    tried = [*(("POST", path) for path in posted), ("GET", "/v1/models"), ("GET", "/simulator/counts")]
    with simulator() as sim:
        offered |= {f"simulate {method} {path}" for method, path in tried if is_served(sim.url + path, method)}
    hold("route", offered)


def test_gymnasium_ids():
    import_module("maze_mcp.adapters.gymnasium")
    hold("gymnasium", {name for name in gymnasium.registry if name.startswith("MazeMCP/")})


def parameters_of(function, name):
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            yield f"{name}({parameter.name} at {place})"
        starred = parameter.kind in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
        yield f"{name}({parameter.kind.description if starred else parameter.name})"
        if parameter.default is not parameter.empty:
            plain = isinstance(parameter.default, str | int | float | None)
            yield f"{name}({parameter.name}={parameter.default!r})" if plain else f"{name}({parameter.name}=...)"
    required = [it.name for it in inspect.signature(function).parameters.values() if it.default is it.empty]
    yield f"{name} needs only ({', '.join(required)})"


def signatures_of(thing, name):
    yield name
    if inspect.isfunction(thing):
        yield from parameters_of(thing, name)
        return
    yield from (f"{name} is a {base.__name__}" for base in thing.__mro__[1:])
    for member, value in inspect.getmembers(thing):
        if inspect.isfunction(value) and (member == "__init__" or not member.startswith("_")):
            yield from parameters_of(value, f"{name}.{member}")
        elif not member.startswith("_") and not hasattr(Exception, member):
            yield f"{name}.{member}"


def inspect_tasks():
    """Read from the source, since Inspect lives in a venv of its own."""
    folder = ROOT / "runner" / "inspect_tasks"
    nodes = [node for path in folder.glob("*.py") for node in ast.parse(path.read_text(encoding="utf-8")).body]
    listing = next(it for it in nodes if isinstance(it, ast.Assign) and ast.unparse(it.targets[0]) == "__all__")
    for node in nodes:
        if isinstance(node, ast.FunctionDef) and node.name in ast.literal_eval(listing.value):
            yield f"runner.inspect_tasks.{node.name}"
            for place, argument in enumerate(node.args.args):
                yield f"runner.inspect_tasks.{node.name}({argument.arg} at {place})"


def test_the_python_api():
    offered = set(inspect_tasks())
    for package in map(import_module, ("maze_mcp", "runner")):
        for name in package.__all__:
            offered.update(signatures_of(getattr(package, name), f"{package.__name__}.{name}"))
    hold("python", offered)


def test_the_keys_of_each_json_output(cli):
    Path("maze.txt").write_text("#S###\n#   #\n### #\n### #\n###E#\n", encoding="utf-8")
    Path("answer.txt").write_text("S1 E2 S3", encoding="utf-8")
    small = ("--width", 15, "--height", 15, "--seed", 7)
    two = ("--model", "scripted/dfs", "--model", "scripted/random", "--mazes-per-size", 2)
    commands = {
        "solve": ("solve", *small, "--strategy", "compact", "--context-window", 4000, "--out", "run"),
        "solve ice": ("solve", "--game", "ice", "--level-index", 0, "--model", "scripted/optimal"),
        "solve overflow": ("solve", *small, "--context-window", 4000, "--out", "full"),
        "resume": ("resume", "full", "--strategy", "window", "--max-turns", 100),
        "bench": ("bench", "--maze-sizes", "7x7", *two, "--max-turns", 100, "--out", "bench"),
        "bench ascii": ("bench", "--game", "ascii", "--maze-sizes", "3x3", *two),
        "bench --dry-run": ("bench", "--maze-sizes", "7x7", *two, "--dry-run"),
        "report": ("report", "bench"),
        "check": ("check",),
        "generate": ("generate", *small),
        "validate": ("validate", "maze.txt"),
        "validate an answer": ("validate", "maze.txt", "--answer", "answer.txt"),
        "connect": ("connect", "cursor"),
        "rollout": ("rollout", "--model", "scripted/optimal", "--level-index", 0, "--gif-output", ""),
    }
    outputs = {name: cli(*arguments, "--json").json for name, arguments in commands.items()}
    with Store() as store:
        handle = store.create(make_level(seed=1, width=7, height=7))
    outputs["episodes"] = cli("episodes", "--json").json
    outputs["episodes show"] = cli("episodes", "show", handle, "--json").json
    outputs["episodes prune"] = cli("episodes", "prune", handle, "--json").json
    for path in ("run/result.json", "bench/bench.json", "bench/results.json"):
        outputs[path] = json.loads(Path(path).read_text(encoding="utf-8"))
    header = Path("bench/results.csv").read_text(encoding="utf-8-sig").splitlines()[0]
    outputs["bench/results.csv"] = dict.fromkeys(header.split(","))
    hold("json", {key for name, output in outputs.items() for key in keys_of(output, f"{name}: ")})
