"""A model behind an HTTP API: each reply is streamed, counted however it ends, and asked for as the server takes it."""

import json
import re
from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import replace

from runner.env_vars import public_url
from runner.messages import Reply, Request, ToolCall
from runner.models.base import AccessDenied, Model, ModelError, TransientError, current_progress
from runner.models.endpoints import is_loopback
from runner.models.failures import allowed_reply_tokens, classify, error_line
from runner.models.simulated import SIMULATOR_HEADER
from runner.wire import ApiName, Json
from runner.wire.replies import BrokenReply, ForeignReply, reply_reader
from runner.wire.replies.base import new_call_id

Receiver = Callable[[bytes | Json], None]
"""Takes the next bytes of a reply, or its next event."""

_TITLES = {"messages": "Messages", "chat": "Chat Completions", "responses": "Responses"}


class ServedModel(Model):
    api: ApiName
    complaints: Mapping[str, str] = {}
    """Each quirk that `_encode` can humour, with the pattern of a server's refusal that shows it."""

    def __init__(self, name: str, url: str) -> None:
        self.name = name
        self.endpoint = public_url(url).rstrip("/")
        self.local = is_loopback(url)
        self._id = name.partition("/")[2]
        self._quirks: frozenset[str] = frozenset()
        self._most_tokens: int | None = None
        """As a refusal told. Apart from `max_output_tokens`, which would change the requests and their cache keys."""

    @abstractmethod
    async def _encode(self, request: Request) -> bytes: ...

    @abstractmethod
    async def _send(self, request: Request, content: bytes, receive: Receiver) -> None:
        """Raises ModelError where the request is refused or cannot be delivered."""

    async def complete(self, request: Request) -> Reply:
        """A refusal is free, so one that tells what the server wants instead is not counted as the attempt."""
        while True:
            quirks, asked = self._quirks, min(request.max_tokens, self._most_tokens or request.max_tokens)
            try:
                reply = await self._exchange(replace(request, max_tokens=asked))
            except ModelError as error:
                if error.billed or error.status not in (400, 404, 416, 422, 500):
                    raise
                self._quirks |= {name for name, said in self.complaints.items() if re.search(said, str(error), re.I)}
                if allowed := allowed_reply_tokens(error, asked):
                    self._most_tokens = allowed
                elif self._quirks == quirks:
                    raise
            else:
                return replace(reply, max_tokens=asked) if asked < request.max_tokens else reply

    async def _exchange(self, request: Request) -> Reply:
        content, reader, progress = await self._encode(request), reply_reader(self.api), current_progress()
        progress.billed = lambda: reader.billed

        def receive(part: bytes | Json) -> None:
            progress.on_life()
            if isinstance(part, bytes):
                reader.feed(part)
            else:
                reader.add(part)

        try:
            await self._send(request, content, receive)
            return _with_unique_ids(reader.reply(), content)
        except Exception as error:
            failure = self._explain(error)
            # After status 200 the model may have worked on, unless the body says that it never began.
            began = not isinstance(error, ModelError) and isinstance(failure, TransientError) and failure.status != 429
            failure.billed = reader.billed
            failure.estimated |= reader.estimated and (began or bool(failure.billed))
            raise failure from None

    def _explain(self, error: Exception) -> ModelError:
        if isinstance(error, ModelError):
            return error
        if isinstance(error, ForeignReply):
            # A web page would answer every other request too.
            kind = ModelError if error.is_json or self.api == "messages" else AccessDenied
            return kind(f"{self.endpoint} answered with no reply and no events. Is it a {_TITLES[self.api]} API?")
        if isinstance(error, BrokenReply):
            return classify(None, {"error": error.error}) if error.error else TransientError(str(error))
        # The HTTP library, and Amazon's, each have errors of their own for a stream that breaks.
        return TransientError(f"The reply from {self.endpoint} broke off: {error_line(error, 300)}")

    def _notice(self, headers: Mapping[str, str]) -> None:
        self.scripted |= SIMULATOR_HEADER in headers


def _with_unique_ids(reply: Reply, sent: bytes) -> Reply:
    """Some servers give one id twice, in a reply or in a conversation, and then refuse it in the history."""
    blocks, seen = list(reply.message.blocks), set()
    for place, block in enumerate(blocks):
        if isinstance(block, ToolCall):
            if block.id in seen or b'id":' + json.dumps(block.id).encode() in sent:
                blocks[place] = replace(block, id=new_call_id())
            seen.add(block.id)
    return replace(reply, message=replace(reply.message, blocks=tuple(blocks)))
