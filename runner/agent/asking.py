"""One request, done properly: from the cache, or in its turn, within the budget and the time limit, and retried."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Protocol

import anyio

from runner.agent.cache_keys import Keys
from runner.agent.throttle import Ticket, is_rate_limit
from runner.env_vars import redact
from runner.messages import Reply, Request, Usage, estimate_prompt
from runner.models.base import Model, ModelError, TransientError
from runner.models.budget import Budget, worst_case
from runner.models.pricing import find_price
from runner.models.retry import wait_before_retry
from runner.settings import DEFAULT_REQUEST_TIMEOUT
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
class Answered:
    reply: Reply
    cost: float | None
    max_tokens: int
    """As sent: less than the request's where the budget allowed no more."""

    def is_cut_by_budget(self, request: Request) -> bool:
        return self.reply.stop == "max_tokens" and self.max_tokens < request.max_tokens


class Asker:
    def __init__(
        self,
        model: Model,
        budget: Budget,
        *,
        price: tuple[float, ...] | None = None,
        timeout: float = DEFAULT_REQUEST_TIMEOUT,
        on_failure: Callable[[Failed], None] = lambda failed: None,
        name_in_replies: str = "",
        gate: Gate | None = None,
        cache: Cache | None = None,
        keys: Keys | None = None,
    ) -> None:
        """Waiting at the `gate` is no part of a request's time limit. A `cache` needs `keys`, and no budget."""
        self.model, self.budget = model, budget
        self._price = find_price(model.name, price, name_in_replies)
        self._timeout, self._on_failure = timeout, on_failure
        self._gate, self._cache, self._keys = gate, cache, keys

    async def ask(self, request: Request, most_prompt_tokens: int | None = None) -> Answered:
        """Raises BudgetSpent, or the ModelError that was final."""
        await anyio.lowlevel.checkpoint()  # A script or a cache never waits, and must still give way and stop.
        if not (self._cache and self._keys):
            return await self._ask_the_model(request, most_prompt_tokens)
        key = self._keys.of(request)
        if reply := await self._cache.get(key):
            answered = Answered(reply, self._cost_of(reply), request.max_tokens)
        else:
            answered = await self._ask_the_model(request, most_prompt_tokens)
            if not answered.is_cut_by_budget(request):
                self._cache.put(key, answered.reply)
        self._keys.replies_so_far += 1
        return answered

    async def _ask_the_model(self, request: Request, prompt_tokens: int | None) -> Answered:
        if prompt_tokens is None:
            prompt_tokens = 2 * estimate_prompt(request)
        retries = excused = 0
        while True:
            ticket, answered, failure = await self._gate.enter() if self._gate else None, None, None
            try:
                return (answered := await self._attempt(request, prompt_tokens))
            except ModelError as error:
                failure = error
            finally:
                if self._gate and ticket:
                    self._gate.leave(ticket, answered is not None, failure)
            if ticket and ticket.crowded and is_rate_limit(failure) and not failure.billed and excused < MOST_EXCUSED:
                wait, excused = wait_before_retry(failure, 0), excused + 1
            else:
                wait, retries = wait_before_retry(failure, retries), retries + 1
            cost = self._price(failure.billed) if self._price and failure.billed else None
            self.budget.charge(cost or 0.0)
            self._on_failure(Failed(redact(str(failure)), wait, failure.billed, cost))
            if wait is None:
                raise failure
            await anyio.sleep(wait)

    async def _attempt(self, request: Request, prompt_tokens: int) -> Answered:
        wanted = request.max_tokens
        hold = self.budget.hold(self._price, prompt_tokens, wanted) if self._price else nullcontext(wanted)
        async with hold as max_tokens:
            reply = await self._complete(replace(request, max_tokens=max_tokens), prompt_tokens)
            cost = self._cost_of(reply)
            if cost and not reply.replayed:
                self.budget.charge(cost)
            return Answered(reply, cost, max_tokens)

    def _cost_of(self, reply: Reply) -> float | None:
        price = self._price = self._price or find_price(self.model.name, name_in_reply=reply.model)
        return sum(price(usage) for usage in (reply.usage, reply.side_usage) if usage.total) if price else None

    async def _complete(self, request: Request, prompt_tokens: int) -> Reply:
        with anyio.move_on_after(self._timeout):
            reply = await self.model.complete(request)
            if reply.usage.prompt or reply.side_usage.prompt:
                return reply
            guess = Usage(input=estimate_prompt(request), output=reply.usage.output or reply.message.estimated_tokens)
            return replace(reply, usage=guess, estimated=True)
        if self._price:
            # The provider may finish the reply and bill it all the same, so the cap has to assume that it did.
            self.budget.charge(worst_case(self._price, prompt_tokens, request.max_tokens))
        raise TransientError(f"No reply came within {self._timeout:g} s (--request-timeout).")
