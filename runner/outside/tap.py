"""The tap: each of an agent's requests is held to the run's limits, passed on, counted and priced."""

from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace

from maze_mcp.errors import MazeError
from maze_mcp.store import Store
from runner.agent.overflow import find_overflow
from runner.env_vars import redact
from runner.messages import Reply, Usage, estimate_prompt
from runner.models.base import ContextOverflow, ModelError
from runner.models.budget import Budget, BudgetSpent, worst_case
from runner.models.endpoints import is_loopback
from runner.models.failures import classify
from runner.models.pricing import Price, find_price
from runner.models.simulated import SIMULATOR_HEADER
from runner.outside.observer import Observer
from runner.outside.relay import Answer, Connection
from runner.outside.target import PROVIDERS
from runner.trace.events import Consulted, Ended, Failed, Overflowed, Undecoded
from runner.trace.journal import Follower
from runner.trace.recorder import Recorder
from runner.wire import ApiName
from runner.wire.replies import BrokenReply, ReplyReader, reply_reader
from runner.wire.requests import DecodedRequest, RequestDecoder, Undecodable, api_of

_FREE_PATHS = ("/count_tokens", "/input_tokens")


@dataclass
class _Exchange:
    api: ApiName
    asked: DecodedRequest | None
    prompt_tokens: int
    """An estimate."""
    reader: ReplyReader
    answer: Answer = field(default_factory=Answer)
    error_body: bytearray = field(default_factory=bytearray)

    def read(self, chunk: bytes) -> None:
        if self.answer.status == 200:
            self.reader.feed(chunk)
        else:
            self.error_body += chunk

    def reply(self) -> Reply:
        """Raises ModelError."""
        answer = self.answer
        if 300 <= answer.status < 400:
            raise ModelError(f"The tap's target redirects (HTTP {answer.status}). Give --tap the final address.")
        if answer.status not in (0, 200):
            raise classify(answer.status, bytes(self.error_body))
        try:
            reply = self.reader.reply()
        except BrokenReply as broken:
            if broken.error:
                raise classify(None, broken.error) from None
            left = "The agent did not wait for the whole reply." if answer.abandoned else None
            raise ModelError(answer.failure or left or str(broken)) from None
        if reply.usage.prompt or reply.side_usage.prompt:
            return reply
        guess = Usage(input=self.prompt_tokens, output=reply.usage.output or reply.message.estimated_tokens)
        return replace(reply, usage=guess, estimated=True)


class Tap:
    def __init__(self, store: Store, handle: str, recorder: Recorder, target: str, budget: Budget) -> None:
        self._emit, self._state, self._settings = recorder.emit, recorder.state, recorder.state.started.settings
        self._budget, self._local = budget, is_loopback(target)
        self._decoder, self._observer = RequestDecoder(), Observer(recorder)
        self.follower = Follower(store, handle, recorder, self._observer.explain)
        self.in_flight = 0
        self.stopped: Ended | None = None
        """Why the run must end."""
        self.trouble: ModelError | None = None
        """What went wrong with the last request."""

    async def handle(self, connection: Connection) -> None:
        path = connection.path.partition("?")[0]
        if connection.method != "POST" or path.endswith(_FREE_PATHS):
            return await connection.forward(Answer(), lambda chunk: None)
        self.in_flight += 1
        try:
            self.follower.catch_up()
            if self._state.turns >= self._settings.max_turns:
                reached = f"The limit of {self._state.turns:,} turns was reached (--max-turns)."
                self.stopped = self.stopped or Ended("step_limit", reached)
            if not self.stopped:
                return await self._pass_on(connection, path)
        except BudgetSpent as spent:
            self.stopped = Ended("budget_exceeded", str(spent))
        except MazeError as error:
            self.stopped = Ended("error", str(error))
        finally:
            self.in_flight -= 1
        return await connection.refuse(403, f"maze-runner has ended the run. {self.stopped.detail}")

    async def _pass_on(self, connection: Connection, path: str) -> None:
        # What else is billed, such as a compaction or an embedding, counts its tokens as one of the three does.
        api, asked = api_of(path) or ("responses" if "/responses" in path else "chat"), None
        with suppress(Undecodable):
            asked = self._decoder.decode(api, connection.body) if api_of(path) else None
        prompt_tokens = estimate_prompt(asked.request) if asked else len(connection.body) // 3
        exchange = _Exchange(api, asked, prompt_tokens, reply_reader(api))
        price = self._price(exchange, self._state.name_in_replies)
        if asked and not price and not self._local:
            raise MazeError(f"No price is known for {asked.model!r}, so --max-cost cannot hold. Give --price IN,OUT.")
        most_prompt = 2 * prompt_tokens + (0 if asked and asked.whole else self._state.meter.used)
        wanted = (asked and asked.request.max_tokens) or self._settings.max_tokens
        async with self._budget.hold(price, most_prompt, wanted) if price else nullcontext(wanted) as affordable:
            if affordable < wanted:  # The body passes as it is, so we cannot ask for less.
                raise BudgetSpent(self._budget)
            try:
                await connection.forward(exchange.answer, exchange.read)
            finally:
                if not asked:
                    self._emit(Undecoded(path))
                self._record(exchange, price, worst_case(price, most_prompt, wanted) if price else 0.0)

    def _price(self, exchange: _Exchange, name_in_reply: str) -> Price | None:
        usual = "anthropic" if exchange.api == "messages" else "openai"
        provider = self._settings.tap if self._settings.tap in PROVIDERS else usual
        model = exchange.asked.model if exchange.asked else ""
        return find_price(f"{provider}/{model}", self._settings.price, "" if model else name_in_reply)

    def _record(self, exchange: _Exchange, price: Price | None, worst: float) -> None:
        if SIMULATOR_HEADER in (exchange.answer.headers or ()) and not self._state.started.scripted:
            self._emit(replace(self._state.started, scripted=True))
        try:
            reply = exchange.reply()
        except ModelError as error:
            return self._record_failure(exchange, error, price, worst)
        price = price or self._price(exchange, reply.model)
        cost = sum(price(usage) for usage in (reply.usage, reply.side_usage) if usage.total) if price else None
        self._budget.charge(cost or 0.0)
        self.trouble = None
        if not (asked := exchange.asked):
            self._observer.lose_sight()
            return self._emit(Consulted(reply, cost))
        if reply.stop in ("max_tokens", "context_window"):
            full = find_overflow(reply, self._state.meter, asked.request.max_tokens, asked_all_that_was_left=False)
            self.trouble = ContextOverflow(full) if full else None
        if asked.api == "responses":
            self._decoder.remember(exchange.reader.id, asked, reply.message)
        return self._observer.read(asked, reply, cost)

    def _record_failure(self, exchange: _Exchange, error: ModelError, price: Price | None, worst: float) -> None:
        self.trouble, billed = error, exchange.reader.billed
        if billed and not billed.prompt:
            billed = replace(billed, input=exchange.prompt_tokens)
        cost = price(billed) if price and billed else None
        # With the agent gone, the provider may finish the reply and bill it all the same.
        self._budget.charge(worst if exchange.answer.abandoned and not billed else cost or 0.0)
        if isinstance(error, ContextOverflow) and exchange.asked and self._observer.may_play(exchange.asked):
            self._emit(Overflowed(str(error)))
        else:
            self._emit(Failed(redact(str(error)), None, billed, cost))
