"""Gathers concurrent requests into batches for one worker thread."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field

import anyio

from runner.models.local.in_process import Generated

_SHORTEST_GATHER = 0.05
_LONGEST_GATHER = 1.0
_GATHER_SHARE = 0.03
"""Of the last batch's time. The slower a batch, the more it pays to wait for those who are about to ask."""


@dataclass(eq=False)
class Generation:
    prompt: list[int]
    limit: int
    temperature: float | None
    on_token: Callable[[], object] = lambda: None
    """Called in the worker's thread."""
    future: Future[Generated] = field(default_factory=Future)
    """Done once the job is answered or its caller has stopped waiting. Either way it needs no more tokens."""

    def answer(self, result: Generated | Exception) -> None:
        with suppress(InvalidStateError):
            if isinstance(result, Exception):
                self.future.set_exception(result)
            else:
                self.future.set_result(result)


class Batcher:
    def __init__(
        self, run: Callable[[list[Generation]], None], can_share: Callable[[list[Generation]], bool], size: int
    ) -> None:
        """`run` answers each job of a batch, as soon as it can."""
        self._run = run
        self._can_share = can_share
        self._size = size
        self._gather_seconds = _SHORTEST_GATHER
        self._jobs: list[Generation] = []
        self._lock = threading.Lock()
        self._worker = ThreadPoolExecutor(max_workers=1, thread_name_prefix="batcher")

    async def submit(self, job: Generation) -> Generated:
        with self._lock:
            self._jobs.append(job)
        self._worker.submit(self._run_next_batch)
        try:
            return await asyncio.wrap_future(job.future)
        finally:
            job.future.cancel()

    def _run_next_batch(self) -> None:
        if not (batch := self._gather()):
            return
        began = time.monotonic()
        failure: Exception = RuntimeError("generation stopped before the reply was complete")
        try:
            self._run(batch)
        except Exception as error:
            failure = error
        for job in batch:
            job.answer(failure)  # Reaches only those that are still waiting.
        self._gather_seconds = min(max(_GATHER_SHARE * (time.monotonic() - began), _SHORTEST_GATHER), _LONGEST_GATHER)

    def _gather(self) -> list[Generation]:
        """Waits for as long as jobs keep coming, and takes the oldest with those that can join it."""
        seen = 0
        while seen < len(waiting := self._waiting()) < self._size:
            seen = len(waiting)
            time.sleep(self._gather_seconds)
        batch = waiting[:1]
        for job in waiting[1:]:
            if len(batch) < self._size and self._can_share([*batch, job]):
                batch.append(job)
        return batch

    def _waiting(self) -> list[Generation]:
        with self._lock:
            self._jobs = [job for job in self._jobs if not job.future.done()]
            return list(self._jobs)

    async def aclose(self) -> None:
        for job in self._waiting():
            job.future.cancel()
        await anyio.to_thread.run_sync(self._worker.shutdown)
