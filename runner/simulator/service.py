"""The simulator apart from its socket: routes, keys, faults and counts."""

import threading
import time
from dataclasses import asdict, dataclass, field, replace
from typing import Any
from urllib.parse import unquote

from pydantic_core import from_json

from runner.messages import Usage
from runner.models.base import ContextOverflow, ModelError
from runner.simulator.api import Answer, Api, Headers, Play
from runner.simulator.chat.endpoint import ChatApi
from runner.simulator.faults import DROP, MID_STREAM, STREAM_DROP, STREAM_ERROR, FaultPlan
from runner.simulator.messages.endpoint import MessagesApi
from runner.simulator.options import SimulatorOptions
from runner.simulator.refusals import Refused
from runner.simulator.tokens import as_json
from runner.wire import Json

COUNTS_PATH = "/simulator/counts"
LISTED_MODEL = "simulator"
_FAULT_MESSAGES = {401: "Invalid API key", 429: "Rate limit exceeded", 529: "Overloaded"}


@dataclass
class Counts:
    requests: int = 0
    """Requests for a reply, whatever became of them."""
    replies: int = 0
    refusals: int = 0
    faults: int = 0
    total: Usage = field(default_factory=Usage)
    """All that would have been billed, broken streams and compaction passes included."""
    last: Usage = field(default_factory=Usage)
    """Of the last whole reply."""


@dataclass
class Response:
    status: int = 200
    chunks: list[bytes] = field(default_factory=list)
    content_type: str = "application/json"
    headers: dict[str, str] = field(default_factory=dict)
    streamed: bool = False
    hang_up: bool = False
    """Whether the connection is lost after the chunks; with none, before a byte is sent."""


class Simulator:
    url = ""

    def __init__(self, options: SimulatorOptions, play: Play) -> None:
        self.options = options
        self.counts = Counts()
        self.last_body: Any = None
        self.last_headers: Headers = {}
        self._faults = FaultPlan(options.faults)
        self._messages = MessagesApi(options, play)
        self._chat = ChatApi(options, play)
        self._lock = threading.Lock()

    def fail_next(self, *kinds: str) -> None:
        """The next requests fail in these ways, one each."""
        self._faults.queue(kinds)

    def handle(self, method: str, path: str, headers: Headers, content: bytes) -> Response:
        """Paths are matched by their end, so that a prefix such as Foundry's `/anthropic` does no harm."""
        path = path.partition("?")[0].rstrip("/")
        api = self._messages if "/messages" in path or "anthropic-version" in headers else self._chat
        try:
            if (method, path) == ("GET", COUNTS_PATH):
                return _json(asdict(self.counts))
            if method == "POST" and path.endswith(("/v1/messages", "/chat/completions")):
                time.sleep(self.options.latency)
                with self._lock:
                    return self._reply(self._messages if path.endswith("messages") else self._chat, headers, content)
            self._check_key(headers)
            if method == "POST" and path.endswith("/v1/messages/count_tokens"):
                with self._lock:
                    return _json(self._messages.count_tokens(_decode(content), headers))
            return _json(self._look_up(api, method, path))
        except Refused as refusal:
            return self._error(api, refusal)

    def _look_up(self, api: Api, method: str, path: str) -> Json:
        if method == "GET" and path.endswith("/models"):
            paging = {"has_more": False, "first_id": LISTED_MODEL, "last_id": LISTED_MODEL}
            return {"object": "list", "data": [api.model_card(LISTED_MODEL)], **paging}
        if method == "GET" and "/models/" in path:
            return api.model_card(unquote(path.partition("/models/")[2]))
        raise Refused(f"Not found: {method} {path}. Try POST /v1/messages or /v1/chat/completions.", 404)

    def _reply(self, api: Api, headers: Headers, content: bytes) -> Response:
        self.counts.requests += 1
        self.last_headers = headers
        fault = self._faults.kind_for(self.counts.requests)
        if fault and fault not in MID_STREAM:
            self.counts.faults += 1
            return Response(hang_up=True) if fault == DROP else self._error(api, _injected(int(fault)))
        try:
            self._check_key(headers)
            self.last_body = body = _decode(content)
            answer = self._answer(api, body, headers)
        except Refused as refusal:
            self.counts.refusals += 1
            return self._error(api, refusal)
        if fault:
            return self._broken(api, answer, fault, bool(body.get("stream")))
        self.counts.replies += 1
        self.counts.total += answer.usage + answer.side_usage
        self.counts.last = answer.usage
        return _stream(list(answer.events())) if body.get("stream") else _json(answer.whole())

    def _answer(self, api: Api, body: Any, headers: Headers) -> Answer:
        try:
            return api.answer(body, headers)
        except ContextOverflow as error:
            raise api.overflow(self.options.context_window + 1, 0) from error
        except ModelError as error:
            raise Refused(str(error), error.status or 500) from error

    def _broken(self, api: Api, answer: Answer, fault: str, streamed: bool) -> Response:
        """A reply that stops halfway. Its prompt is charged, with the one output token that its start declares."""
        self.counts.faults += 1
        if not streamed:
            return self._error(api, _injected(529)) if fault == STREAM_ERROR else Response(hang_up=True)
        self.counts.total += replace(answer.usage, output=1)
        events = list(answer.events())
        sent = events[: max(1, (len(events) - 1) // 2)]
        if fault == STREAM_ERROR:
            sent.append(api.error_event(_injected(529)))
        return replace(_stream(sent), hang_up=fault == STREAM_DROP)

    def _check_key(self, headers: Headers) -> None:
        bearer = headers.get("authorization", "").removeprefix("Bearer ")
        if self.options.api_key and self.options.api_key not in (bearer, headers.get("x-api-key")):
            raise Refused(_FAULT_MESSAGES[401], 401)

    def _error(self, api: Api, refusal: Refused) -> Response:
        headers = {"retry-after": f"{self.options.retry_after:g}"} if refusal.status == 429 else {}
        return replace(_json(api.error_body(refusal)), status=refusal.status, headers=headers)


def _injected(status: int) -> Refused:
    return Refused(f"{_FAULT_MESSAGES.get(status, 'The request failed')} (a simulated fault)", status)


def _decode(content: bytes) -> Any:
    try:
        return from_json(content, allow_inf_nan=False)
    except ValueError as error:
        raise Refused(f"The request body is not valid JSON: {error}") from None


def _json(body: Json) -> Response:
    return Response(chunks=[as_json(body).encode()])


def _stream(events: list[bytes]) -> Response:
    return Response(chunks=events, content_type="text/event-stream", streamed=True)
