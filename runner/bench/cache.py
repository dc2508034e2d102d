"""Replies that were paid for once, so that no other benchmark pays for them again."""

import hashlib
import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from maze_mcp.errors import MazeError
from maze_mcp.store.database import Database, StoreError
from runner.bench.plan import Job
from runner.env_vars import setting
from runner.messages import Message, Reply, Request, shared_prefix
from runner.models.base import Model
from runner.trace.events import Consulted
from runner.trace.file import decode_event, encode_event

CACHE_FORMAT = 1
CACHE_FILE = "replies.db"
_TABLES = ("CREATE TABLE replies (key BLOB PRIMARY KEY, reply TEXT NOT NULL)",)


def default_folder() -> Path:
    return Path(setting("MAZE_MCP_CACHE") or user_cache_path("maze-mcp", appauthor=False)).expanduser()


class ReplyCache:
    """A cache that fails costs money and nothing else: it warns once, and the benchmark goes on."""

    def __init__(self, folder: Path, warn: Callable[[str], None]) -> None:
        self._path = folder / CACHE_FILE
        self._database = Database(self._path, _TABLES, CACHE_FORMAT)
        self._warn, self._warned = warn, False

    def check(self) -> None:
        """Raises MazeError, while nothing has been spent yet, if it cannot be written."""
        try:
            self._database.write(("DELETE FROM replies WHERE 0", ()))
        except StoreError as error:
            raise MazeError(
                f"{self._explained(error)} Name another folder with --cache-dir, or use --no-cache."
            ) from None

    async def get(self, key: bytes) -> Reply | None:
        with suppress(MazeError):
            for (line,) in self._database.read("SELECT reply FROM replies WHERE key = ?", key):
                if isinstance(event := decode_event(line), Consulted):
                    return replace(event.reply, replayed=True)
        return None

    def put(self, key: bytes, reply: Reply) -> None:
        try:
            self._database.write(("REPLACE INTO replies VALUES (?, ?)", (key, encode_event(Consulted(reply)))))
        except StoreError as error:
            if not self._warned:
                self._warned = True
                self._warn(f"{self._explained(error)} Replies are still kept in the traces.")

    def close(self) -> None:
        self._database.close()

    def _explained(self, error: StoreError) -> str:
        """The cause, without the advice that fits the episode store."""
        cause = str(error).partition(str(self._path))[2].partition(". ")[0].rstrip(".")
        return f"The reply cache {self._path}{cause}."


class Keys:
    """The keys of one episode's requests. Each message is hashed once, onto the hash of all before it.

    No two episodes of a benchmark share a key, and no two requests of an episode do: each is a draw of its own.
    """

    def __init__(self, job: Job, model: Model, replies_so_far: int) -> None:
        self.replies_so_far = replies_so_far
        self._model = model
        self._messages: list[Message] = []
        settings = job.settings
        episode = (settings.level, settings.strategy, settings.context_window, job.copy, job.repeat)
        self._chain = [_digest(b"", (episode, settings.thinking, settings.prompt_cache, _weights_time(model)))]

    def of(self, request: Request) -> bytes:
        shared = shared_prefix(self._messages, request.messages)
        del self._messages[shared:], self._chain[shared + 1 :]
        for message in request.messages[shared:]:
            self._messages.append(message)
            self._chain.append(_digest(self._chain[-1], message))
        model = self._model
        # The simulator may answer at an address that a real model has later.
        player = (model.endpoint, model.name, model.scripted)
        return _digest(self._chain[-1], (player, self.replies_so_far, replace(request, messages=())))


def _weights_time(model: Model) -> Sequence[int]:
    """A model in a folder may be trained further under the same name."""
    with suppress(OSError):
        if not model.endpoint and (source := model.name.partition("/")[2]):
            return sorted(file.stat().st_mtime_ns for file in Path(source).expanduser().iterdir() if file.is_file())
    return ()


def _digest(before: bytes, value: Any) -> bytes:
    return hashlib.sha256(before + _ENCODER.encode(value).encode()).digest()


_ENCODER = json.JSONEncoder(default=lambda value: {name: getattr(value, name) for name in value.__dataclass_fields__})
