"""A request in a benchmark: from the cache if it is there, and else when its model has room for it."""

from dataclasses import dataclass
from typing import Any, Protocol

import anyio

from runner.agent.asking import Answered, Asker
from runner.agent.throttle import Ticket, is_rate_limit
from runner.bench.cache import Keys
from runner.env_vars import redact
from runner.messages import Reply, Request
from runner.models.base import Model, ModelError
from runner.models.budget import Budget
from runner.models.retry import wait_before_retry
from runner.trace.events import Failed

MOST_EXCUSED = 8
"""Rate limits that one request may meet in a crowd before they count against its retries."""


class Gate(Protocol):
    async def enter(self) -> Ticket: ...

    def leave(self, ticket: Ticket, answered: bool, error: ModelError | None) -> None: ...


class Cache(Protocol):
    async def get(self, key: bytes) -> Reply | None: ...

    def put(self, key: bytes, reply: Reply) -> None: ...


@dataclass(frozen=True)
class SharedLimits:
    """What an episode shares with the others. On a cluster each part stands in for the driver's."""

    budget: Budget
    gate: Gate | None
    """None for a script, which has no provider."""
    cache: Cache | None


class BenchAsker(Asker):
    """Waiting for room is no part of a request's time limit, and a cached reply needs no budget."""

    def __init__(self, shared: SharedLimits, keys: Keys, model: Model, budget: Budget, **settings: Any) -> None:
        super().__init__(model, budget, **settings)
        self._shared, self._keys = shared, keys

    async def _attempt(self, request: Request, prompt_tokens: int) -> Answered:
        await anyio.lowlevel.checkpoint()  # A run of cached replies must give way to others, and to Ctrl-C.
        cache, keys = self._shared.cache, self._keys
        if cache and (reply := await cache.get(keys.of(request))):
            answered = Answered(reply, self._cost_of(reply), request.max_tokens)
        else:
            answered = await self._attempt_in_turn(request, prompt_tokens)
            cut_by_budget = answered.max_tokens < request.max_tokens and answered.reply.stop == "max_tokens"
            if cache and not cut_by_budget:
                cache.put(keys.of(request), answered.reply)
        keys.replies_so_far += 1
        return answered

    async def _attempt_in_turn(self, request: Request, prompt_tokens: int) -> Answered:
        gate, excused = self._shared.gate, 0
        while gate:
            ticket, answered, failure = await gate.enter(), None, None
            try:
                return (answered := await super()._attempt(request, prompt_tokens))
            except ModelError as error:
                failure, wait, excused = error, wait_before_retry(error, 0), excused + 1
                if (
                    not (is_rate_limit(error) and ticket.crowded)
                    or error.billed
                    or wait is None
                    or excused > MOST_EXCUSED
                ):
                    raise
                self._on_failure(Failed(redact(str(error)), wait))
            finally:
                gate.leave(ticket, answered is not None, failure)
        return await super()._attempt(request, prompt_tokens)
