"""One request, done properly: within the budget and the time limit, retried, counted and priced."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace

import anyio

from runner.env_vars import redact
from runner.messages import Reply, Request, Usage, estimate_prompt
from runner.models.base import Model, ModelError, TransientError
from runner.models.budget import Budget, worst_case
from runner.models.pricing import find_price
from runner.models.retry import wait_before_retry
from runner.settings import DEFAULT_REQUEST_TIMEOUT
from runner.trace.events import Failed


@dataclass(frozen=True)
class Answered:
    reply: Reply
    cost: float | None
    max_tokens: int
    """As sent: less than the request's where the budget allowed no more."""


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
    ) -> None:
        self.model, self.budget = model, budget
        self._price = find_price(model.name, price, name_in_replies)
        self._timeout, self._on_failure = timeout, on_failure

    async def ask(self, request: Request, most_prompt_tokens: int | None = None) -> Answered:
        """Raises BudgetSpent, or the ModelError that was final."""
        if most_prompt_tokens is None:
            most_prompt_tokens = 2 * estimate_prompt(request)
        retries = 0
        while True:
            try:
                return await self._attempt(request, most_prompt_tokens)
            except ModelError as error:
                wait = wait_before_retry(error, retries)
                cost = self._price(error.billed) if self._price and error.billed else None
                self.budget.charge(cost or 0.0)
                self._on_failure(Failed(redact(str(error)), wait, error.billed, cost))
                if wait is None:
                    raise
            await anyio.sleep(wait)
            retries += 1

    async def _attempt(self, request: Request, prompt_tokens: int) -> Answered:
        await anyio.lowlevel.checkpoint()  # A script or a cache never waits, and must still give way and stop.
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
