"""Our MCP server for tests: in this process, or as the real command."""

import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass

from mcp import Client

from maze_mcp.server.app import create_server

COMMAND = [sys.executable, "-m", "maze_mcp.server"]
EIGHT_TOOLS = [
    "NewMaze",
    "GetNeighbours",
    "IceReset",
    "IceStep",
    "RenderMaze",
    "ValidateSolution",
    "GetEpisode",
    "ListLevels",
]
CORRIDOR = "#S###\n# # #\n#   #\n### #\n###E#"
CORRIDOR_CELLS = [(1, 0), (1, 1), (1, 2), (2, 2), (3, 2), (3, 3)]
CORRIDOR_ANSWER = "S2 E2 S2"
ONE_SLIDE = "#####\n#a.e#\n#####"
HANDSHAKE = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


@dataclass
class Player:
    client: Client

    async def text(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        [block] = result.content
        assert not result.is_error, block.text
        return block.text

    async def call(self, tool, **arguments):
        return json.loads(await self.text(tool, **arguments))

    async def error(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error, result.content
        return result.content[0].text

    async def start(self, **arguments):
        return (await self.call("NewMaze", **arguments or {"maze": CORRIDOR}))["episode"]


@asynccontextmanager
async def playing(store, **options):
    async with Client(create_server(store, **options)) as client:
        yield Player(client)


@dataclass
class HttpServer:
    url: str
    process: subprocess.Popen


@contextmanager
def http_server(store_path, *flags, token=None, command=COMMAND):
    """`maze-mcp --http` on a free loopback port."""
    command = [*command, "--store", str(store_path), "--http", "--port", "0", *flags]
    environment = {**os.environ, "MAZE_MCP_TOKEN": token or ""}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment, encoding="utf-8") as process:
        try:
            url = process.stdout.readline().strip()
            assert url.startswith("http://"), "the server did not start"
            yield HttpServer(url, process)
        finally:
            process.kill()


class StdioServer:
    """Speaks the handshake protocol line by line, so any stray output on stdout fails to parse."""

    def __init__(self, process):
        self.process = process
        self.sent = 0
        self.greeting = self.request("initialize", HANDSHAKE)
        self.send({"method": "notifications/initialized"})

    def send(self, message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False).encode() + b"\n")
        self.process.stdin.flush()

    def request(self, method, params=None):
        self.sent += 1
        self.send({"id": self.sent, "method": method, "params": params or {}})
        reply = json.loads(self.process.stdout.readline())
        assert reply["id"] == self.sent
        return reply["result"]

    def result(self, tool, **arguments):
        return self.request("tools/call", {"name": tool, "arguments": arguments})

    def call(self, tool, **arguments):
        result = self.result(tool, **arguments)
        assert not result.get("isError"), result
        return json.loads(result["content"][0]["text"])


@contextmanager
def stdio_server(*flags, command=COMMAND, **options):
    with subprocess.Popen(
        [*command, *map(str, flags)], stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options
    ) as process:
        try:
            yield StdioServer(process)
        finally:
            process.kill()
