"""The episodes that one server is playing: which is meant, whose turn it is, and which stay in memory."""

import asyncio
from collections import OrderedDict
from collections.abc import Callable
from functools import partial
from typing import TypeVar
from weakref import WeakValueDictionary

from anyio import CapacityLimiter, to_thread

from maze_mcp.errors import MazeError
from maze_mcp.games.base import Level
from maze_mcp.server.limits import Limits
from maze_mcp.server.stored_episode import StoredEpisode
from maze_mcp.store import Overtaken, Store, Transport
from maze_mcp.store.database import StoreError

T = TypeVar("T")

BIG_CELLS = 100_000
ATTEMPTS = 100


class EpisodePool:
    """Its own state changes on the event loop alone. Slow work goes to threads, one episode to one thread at a time."""

    def __init__(self, store: Store, transport: Transport, limits: Limits) -> None:
        self.store = store
        self.transport = transport
        self.latest: dict[str | None, str] = {}
        """The last episode started for each play tool, and under None the last of all. Empty over HTTP."""
        self._limits = limits
        self._stored: OrderedDict[str, StoredEpisode] = OrderedDict()
        self._cells = 0
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._starting: set[asyncio.Event] = set()
        # Big jobs queue for threads of their own, so no number of them can keep a small one waiting.
        self._big_jobs = CapacityLimiter(2)

    async def start(self, make: Callable[[], Level], *, big: bool = False, runner: bool = False) -> StoredEpisode:
        """Stores a new episode on the level that `make` gives."""
        started = asyncio.Event()
        self._starting.add(started)
        try:
            stored = await self._in_thread(partial(self._create, make, runner), big)
        finally:
            self._starting.remove(started)
            started.set()
        self._keep(stored)
        if self.transport == "stdio":
            self.latest[None] = self.latest[stored.level.play_tool] = stored.handle
        return stored

    async def default(self, play_tool: str | None) -> str | None:
        """The latest episode for that tool, once those that were asked for before this call have started."""
        for started in tuple(self._starting):
            await started.wait()
        return self.latest.get(play_tool)

    async def visit(
        self, handle: str, work: Callable[[StoredEpisode], T], *, quick: bool = False, big: bool = False
    ) -> T:
        """Does `work` on an episode that is level with its journal. Calls take turns in the order of their arrival.

        `quick` work is a move: it is done on the event loop, since a thread would cost more than the move does.
        `big` work is slow even on a small maze.
        """
        async with self._turns.get(handle) or self._turns.setdefault(handle, asyncio.Lock()):
            for _ in range(ATTEMPTS):
                stored = self._take(handle) or await self._resume(handle)
                big = big or _cells(stored) > BIG_CELLS
                try:
                    news = stored.news() if stored.shared or not quick else []
                    if any(entry.kind == "answer" for entry in news):  # Judging takes too long for the event loop.
                        await self._in_thread(partial(stored.catch_up, news), big)
                    else:
                        stored.catch_up(news)
                    if quick:
                        return work(stored)
                    self.store.record(handle)  # Another process may have deleted it.
                    return await self._in_thread(partial(work, stored), big)
                except Overtaken:
                    continue
                finally:
                    if not stored.ahead:
                        self._keep(stored)
        raise StoreError("Nothing was stored. Another process keeps moving first in this episode. Try again.")

    def _create(self, make: Callable[[], Level], runner: bool) -> StoredEpisode:
        most = self._limits.live_episodes
        if self.transport == "http" and self.store.count_live("http") >= most:
            raise MazeError(
                f"This server has its limit of {most:,} live episodes. "
                "End one of yours (RenderMaze with reveal does), or try later."
            )
        level = make()
        return StoredEpisode(self.store, self.store.create(level, self.transport, runner=runner), level, self.transport)

    async def _resume(self, handle: str) -> StoredEpisode:
        record = self.store.record(handle)
        resume = partial(StoredEpisode.resume, self.store, handle, self.transport)
        return await self._in_thread(resume, record.width * record.height > BIG_CELLS)

    async def _in_thread(self, work: Callable[[], T], big: bool) -> T:
        return await to_thread.run_sync(work, limiter=self._big_jobs if big else None)

    def _take(self, handle: str) -> StoredEpisode | None:
        if stored := self._stored.pop(handle, None):
            self._cells -= _cells(stored)
        return stored

    def _keep(self, stored: StoredEpisode) -> None:
        self._stored[stored.handle] = stored
        self._cells += _cells(stored)
        limits = self._limits
        while len(self._stored) > limits.episodes_in_memory or self._cells > limits.cells_in_memory:
            self._take(next(iter(self._stored)))


def _cells(stored: StoredEpisode) -> int:
    return stored.level.width * stored.level.height
