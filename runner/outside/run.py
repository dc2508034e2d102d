"""One episode, played by an outside agent against a server that is bound to it."""

import json
import os
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import anyio

from maze_mcp.episode import Episode
from maze_mcp.errors import MazeError
from maze_mcp.games import make_level
from maze_mcp.games.base import Level
from maze_mcp.store import Store
from maze_mcp.textfiles import write_atomically
from runner.agent.run import timestamp
from runner.client_setup.table import SERVER_NAME, server_entry
from runner.env_vars import redact, setting
from runner.outside.command import check_command, fill_in
from runner.outside.process import AgentProcess
from runner.settings import DEFAULT_WINDOW, RunSettings
from runner.trace.events import Connected, Ended, Started
from runner.trace.folder import RunFolder
from runner.trace.journal import Follower
from runner.trace.outcomes import ending_by_verdict, ending_on_the_board
from runner.trace.recorder import Listener, Recorder
from runner.trace.state import RunState
from runner.trace.store import open_store

AGENT_LOG = "agent.log"
LOOK_SECONDS = 0.05
LAST_WORDS_SECONDS = 30.0
"""How long an agent may go on once its episode is over."""


async def run_outside_agent(
    settings: RunSettings, folder: RunFolder | None, listeners: Sequence[Listener] = (), *, level: Level | None = None
) -> RunState:
    """Raises MazeError, before anything is written, for unusable settings. If cancelled, it records that first."""
    words = check_command(settings.agent or "")
    if settings.server:
        raise MazeError("--agent gets a server of its own, so it cannot go with --server.")
    settings = replace(settings, model=settings.model or f"agent/{Path(words[0]).stem}")
    level = level or make_level(**settings.level)
    for name in os.environ:
        setting(name)  # The agent inherits every key, and may print it. This has `redact` know them.
    with open_store() as store:
        handle = store.create(level)
        window = settings.context_window or DEFAULT_WINDOW
        recorder = Recorder(
            Started(settings, window, "", _prompt(settings, level), timestamp()), folder, listeners, level=level
        )
        ended = Ended("cancelled", "The run was interrupted.")
        try:
            recorder.emit(Connected(handle))
            ended = await _play(words, store, handle, recorder)
        except (MazeError, OSError) as error:
            ended = Ended("error", str(error))
        finally:
            recorder.end(ended)
    return recorder.state


def _prompt(settings: RunSettings, level: Level) -> str:
    board = "Moves that solve the board need no answer. " if level.start_tool != "NewMaze" else ""
    tries = "" if level.play_tool else " Only your first answer scores."
    closing = (
        f"The maze is already started on the MCP server {SERVER_NAME}. {board}"
        f"Give your answer to its ValidateSolution tool: nothing else that you say or print is judged.{tries}"
    )
    return "\n\n".join(filter(None, (settings.system, settings.task or level.prompt(), closing)))


async def _play(words: list[str], store: Store, handle: str, recorder: Recorder) -> Ended:
    started, follower = recorder.state.started, Follower(store, handle, recorder)
    with TemporaryDirectory(prefix="maze-agent-", ignore_cleanup_errors=True) as scratch:
        config = Path(scratch) / "mcp.json"
        servers = {SERVER_NAME: server_entry(store.path, "--episode", handle)}
        write_atomically(config, json.dumps({"mcpServers": servers}, indent=2))
        agent = AgentProcess(fill_in(words, mcp_config=str(config), prompt=started.task))
        try:
            status = await _watch(agent, follower, started.settings.agent_timeout)
        finally:
            await agent.stop()
            follower.catch_up()
            if recorder.folder:
                write_atomically(recorder.folder.path / AGENT_LOG, redact(agent.output))
    return _ending(follower.episode, status, agent.output, started.settings.agent_timeout)


async def _watch(agent: AgentProcess, follower: Follower, seconds: float) -> int | None:
    """The agent's exit status, or None where its time ran out."""
    deadline = time.monotonic() + seconds
    while (status := agent.exit_status) is None and time.monotonic() < deadline:
        await anyio.sleep(LOOK_SECONDS)
        follower.catch_up()
        if not follower.episode.live:
            deadline = min(deadline, time.monotonic() + LAST_WORDS_SECONDS)
    return status


def _ending(episode: Episode, status: int | None, output: str, seconds: float) -> Ended:
    """What the rules have decided stands, however the agent ended."""
    verdict = episode.verdict
    if ended := ending_on_the_board(episode):
        return ended
    if episode.status == "revealed":
        return Ended("gave_up", "The maze was revealed before it was solved.")
    if episode.live and status is None:
        return Ended("step_limit", f"The agent was stopped at its time limit of {seconds:g} s (--agent-timeout).")
    if episode.live and status:
        last_line = redact(output).strip().rpartition("\n")[2][-300:]
        return Ended("error", f"The agent exited with status {status}. {last_line}".strip())
    if verdict is None:
        return ending_by_verdict(episode, False, "It gave ValidateSolution no answer.")
    return ending_by_verdict(episode, verdict.valid, verdict.message)
