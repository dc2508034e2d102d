"""A small outside agent for the explore game: a depth-first search, with no model in it.

maze-runner solve --width 21 --height 21 --agent 'python docs/examples/search_agent.py {mcp_config} {prompt}'
"""

import asyncio
import json
import re
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters


async def find_path(client: Client, entry: tuple[int, int]) -> list[tuple[int, int]]:
    came_from, stack = {entry: None}, [entry]
    while stack:
        here = stack.pop()
        reply = await client.call_tool("GetNeighbours", {"x": here[0], "y": here[1]})
        neighbours = json.loads(reply.content[0].text)["neighbours"]
        for side in "NWES":
            cell, status = (neighbours[side]["x"], neighbours[side]["y"]), neighbours[side]["status"]
            if status == "exit":
                path = [cell, here]
                while came_from[path[-1]]:
                    path.append(came_from[path[-1]])
                return path[::-1]
            if status == "path" and cell not in came_from:
                came_from[cell] = here
                stack.append(cell)
    return []


async def main(config_path: str, prompt: str) -> None:
    [server] = json.loads(Path(config_path).read_text(encoding="utf-8"))["mcpServers"].values()
    x, y = re.search(r"entry is \((\d+), (\d+)\)", prompt).groups()
    async with Client(StdioServerParameters(**server)) as client:
        path = await find_path(client, (int(x), int(y)))
        verdict = await client.call_tool("ValidateSolution", {"answer": " ".join(map(str, path))})
        print(verdict.content[0].text)


asyncio.run(main(*sys.argv[1:]))
