"""Every episode's level and journal, in one SQLite file that any number of processes may share."""

import json
import os
import reprlib
import secrets
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from platformdirs import user_data_path

from maze_mcp.episode import Entry, Episode
from maze_mcp.errors import MazeError
from maze_mcp.games import make_level
from maze_mcp.games.base import Level, Status
from maze_mcp.store.database import Database

Transport = Literal["stdio", "http"]

FORMAT = 1
_TABLES = (
    """CREATE TABLE episodes (
        handle TEXT PRIMARY KEY, game TEXT NOT NULL, width INTEGER NOT NULL, height INTEGER NOT NULL,
        status TEXT NOT NULL, transport TEXT NOT NULL, started REAL NOT NULL, spec TEXT NOT NULL)""",
    "CREATE INDEX episodes_by_state ON episodes (transport, status)",
    """CREATE TABLE journal (
        handle TEXT NOT NULL REFERENCES episodes ON DELETE CASCADE, sequence INTEGER NOT NULL,
        at REAL NOT NULL, steps INTEGER NOT NULL, kind TEXT NOT NULL, data TEXT NOT NULL,
        PRIMARY KEY (handle, sequence)) WITHOUT ROWID""",
)
# A move writes one row of the journal and nothing else, so what changes with each move is read from the last row.
_RECORDS = """
    SELECT e.handle, game, width, height, status, transport, started,
        coalesce(at, started) AS updated, coalesce(steps, 0), coalesce(sequence + 1, 0)
    FROM episodes e LEFT JOIN journal j
    ON j.handle = e.handle AND sequence = (SELECT max(sequence) FROM journal WHERE handle = e.handle)"""
_SET_STATE = """
    UPDATE episodes SET status = ?, transport = CASE transport WHEN 'http' THEN ? ELSE transport END
    WHERE handle = ?"""


@dataclass(frozen=True)
class Record:
    """What a list of episodes shows. Nothing here is hidden from a player."""

    handle: str
    game: str
    width: int
    height: int
    status: Status
    transport: Transport
    """`http` while every call came over HTTP. Only such an episode expires."""
    started: float
    updated: float
    """Like `started`, in seconds since 1970."""
    steps: int
    entries: int
    """The length of the journal, and so the sequence number of the next entry."""


class Overtaken(Exception):
    """Another process wrote that entry of the journal first, or deleted the episode."""


def default_path() -> Path:
    return Path(os.environ.get("MAZE_MCP_STORE") or user_data_path("maze-mcp", appauthor=False) / "episodes.db")


class Store:
    """Safe to share between threads. The file is made by the first write; every failure is a MazeError."""

    def __init__(self, path: Path | str | None = None) -> None:
        self.path = Path(path or default_path()).expanduser().absolute()
        self._database = Database(self.path, _TABLES, FORMAT)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    def episodes(self, limit: int | None = None) -> list[Record]:
        """The last played first."""
        rows = self._database.read(f"{_RECORDS} ORDER BY updated DESC LIMIT ?", -1 if limit is None else limit)
        return [Record(*row) for row in rows]

    def record(self, handle: str) -> Record:
        return Record(*self._row(f"{_RECORDS} WHERE e.handle = ?", handle))

    def spec(self, handle: str) -> dict[str, Any]:
        """For `make_level`. It holds the seed, so it is not for the player of a live episode."""
        spec: dict[str, Any] = json.loads(self._row("SELECT spec FROM episodes WHERE handle = ?", handle)[0])
        return spec

    def entries(self, handle: str, start: int = 0) -> list[Entry]:
        """The journal from sequence number `start` on. The first entry is number 0."""
        query = "SELECT kind, data FROM journal WHERE handle = ? AND sequence >= ? ORDER BY sequence"
        return [Entry(kind, json.loads(data)) for kind, data in self._database.read(query, handle, start)]

    def load(self, handle: str) -> Episode:
        """A copy of the episode as it stands."""
        episode = Episode(make_level(**self.spec(handle)))
        for entry in self.entries(handle):
            episode.apply(entry)
        return episode

    def count_live(self, transport: Transport) -> int:
        rows = self._database.read("SELECT count(*) FROM episodes WHERE transport = ? AND status = 'live'", transport)
        return rows[0][0] if rows else 0

    def create(self, level: Level, transport: Transport = "stdio") -> str:
        """Stores a new episode and gives its handle."""
        handle = f"ep_{secrets.token_hex(12)}"  # The letters keep clients from taking it for a number or a flag.
        row = (handle, level.game, level.width, level.height, transport, time.time(), json.dumps(level.spec()))
        self._database.write(("INSERT INTO episodes VALUES (?, ?, ?, ?, 'live', ?, ?, ?)", row))
        return handle

    def append(
        self, handle: str, sequence: int, entry: Entry, steps: int, state: tuple[Status, Transport] | None = None
    ) -> None:
        """Stores the entry, the steps taken after it, and a `state` that it changed: all, or none of it."""
        row = (handle, sequence, time.time(), steps, entry.kind, json.dumps(entry.data, separators=(",", ":")))
        statements: list[tuple[str, tuple[Any, ...]]] = [("INSERT INTO journal VALUES (?, ?, ?, ?, ?, ?)", row)]
        if state:
            statements.append((_SET_STATE, (*state, handle)))
        if not self._database.write(*statements):
            raise Overtaken

    def delete(self, record: Record) -> bool:
        """Deletes an episode, unless it has been played since the record was read."""
        untouched = "NOT EXISTS (SELECT 1 FROM journal WHERE handle = ?1 AND sequence >= ?2)"
        statement = f"DELETE FROM episodes WHERE handle = ?1 AND {untouched}", (record.handle, record.entries)
        return bool(self._database.write(statement))

    def idle_since(self, moment: float) -> list[Record]:
        return [Record(*row) for row in self._database.read(f"{_RECORDS} WHERE updated < ?", moment)]

    def compact(self) -> None:
        """Gives the room of deleted episodes back to the disk."""
        self._database.write(("VACUUM", ()))

    def _row(self, query: str, handle: str) -> tuple[Any, ...]:
        rows = self._database.read(query, handle) if handle.isascii() else []
        if not rows:
            shown = handle if len(handle) < 40 and handle.isidentifier() else reprlib.repr(handle)
            raise MazeError(
                f"There is no episode {shown}: it is mistyped, or was deleted. "
                "Use the handle that NewMaze or IceReset gave, or start another."
            )
        return rows[0]
