"""`--max-cost`: no request is sent unless its worst case fits in what is left."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import lru_cache

import anyio

from runner.messages import Usage
from runner.models.pricing import Price, dollars

SHORTEST_USEFUL_REPLY = 256


@lru_cache(maxsize=256)  # A listed price is slow, and each request is priced for the cap and for the trace.
def worst_case(price: Price, prompt_tokens: int, max_tokens: int) -> float:
    """A cache that has expired, or is not used, and a reply of full length."""
    return max(price(Usage(prompt_tokens, output=max_tokens)), price(Usage(0, 0, prompt_tokens, max_tokens)))


class BudgetSpent(Exception):
    def __init__(self, budget: "Budget") -> None:
        super().__init__(
            f"{dollars(budget.spent)} is spent or may be billed, and the next reply could pass the limit of "
            f"{dollars(budget.limit)} (--max-cost)."
        )


class Budget:
    """One limit, which any number of runs on one event loop may share."""

    def __init__(self, limit: float, spent: float = 0.0) -> None:
        self.limit = limit
        self.spent = spent
        self._holds: list[float] = []
        self._waiting: list[anyio.Event] = []

    def charge(self, cost: float) -> None:
        self.spent += cost

    @asynccontextmanager
    async def hold(self, price: Price, prompt_tokens: int, max_tokens: int) -> AsyncIterator[int]:
        """Sets a request's worst case aside while it is in flight, and gives the `max_tokens` that can be afforded.

        Raises BudgetSpent.
        """
        worst = worst_case(price, prompt_tokens, max_tokens)
        while self._holds and self.spent + sum(self._holds) + worst > self.limit:
            self._waiting.append(released := anyio.Event())
            await released.wait()
        left = self.limit - self.spent
        if worst > max(left, 0):
            prompt_cost = worst_case(price, prompt_tokens, 0)
            affordable = int(max_tokens * (left - prompt_cost) / (worst - prompt_cost)) if left > prompt_cost else 0
            if affordable < SHORTEST_USEFUL_REPLY:
                raise BudgetSpent(self)
            worst, max_tokens = left, affordable
        self._holds.append(worst)
        try:
            yield max_tokens
        finally:
            self._holds.remove(worst)
            while self._waiting:
                self._waiting.pop(0).set()
