"""A reply of the Chat Completions API, whole or in chunks."""

import secrets
import time
from collections.abc import Iterator
from dataclasses import dataclass

from runner.messages import Usage
from runner.simulator.generation import Generation, Piece
from runner.simulator.tokens import as_json
from runner.wire import Json

_FINISH_REASONS = {
    "tool_use": "tool_calls",
    "max_tokens": "length",
    "context_window": "length",
    "refusal": "content_filter",
}
_FIELDS = {"thinking": "reasoning_content", "text": "content"}


def event(data: Json) -> bytes:
    return f"data: {as_json(data)}\n\n".encode()


@dataclass
class CompletionWriter:
    model: str
    written: Generation
    usage: Usage
    usage_in_stream: bool

    def whole(self) -> Json:
        message: Json = {"role": "assistant", "content": None if self._calls else "", "refusal": None}
        for piece in self.written.pieces:
            if piece.kind in _FIELDS:
                message[_FIELDS[piece.kind]] = (message.get(_FIELDS[piece.kind]) or "") + piece.text
        if self._calls:
            message["tool_calls"] = [_call(piece, piece.text) for piece in self._calls]
        choice = {"index": 0, "message": message, "finish_reason": self._finish_reason, "logprobs": None}
        return self._envelope("chat.completion") | {"choices": [choice], "usage": self._usage_fields()}

    def events(self) -> Iterator[bytes]:
        envelope = self._envelope("chat.completion.chunk")
        for delta in self._deltas():
            yield event(envelope | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]})
        yield event(envelope | {"choices": [{"index": 0, "delta": {}, "finish_reason": self._finish_reason}]})
        if self.usage_in_stream:
            yield event(envelope | {"choices": [], "usage": self._usage_fields()})
        yield b"data: [DONE]\n\n"

    def _deltas(self) -> Iterator[Json]:
        yield {"role": "assistant", "content": ""}
        for piece in self.written.pieces:
            if piece.kind in _FIELDS:
                yield from ({_FIELDS[piece.kind]: text} for text in piece.deltas())
        for index, piece in enumerate(self._calls):
            yield {"tool_calls": [{"index": index, **_call(piece, "")}]}
            yield from ({"tool_calls": [{"index": index, "function": {"arguments": text}}]} for text in piece.deltas())

    @property
    def _calls(self) -> list[Piece]:
        return [piece for piece in self.written.pieces if piece.kind == "call"]

    @property
    def _finish_reason(self) -> str:
        return _FINISH_REASONS.get(self.written.stop, "stop")

    def _envelope(self, kind: str) -> Json:
        identifier = f"chatcmpl-simulated-{secrets.token_hex(8)}"
        return {"id": identifier, "object": kind, "created": int(time.time()), "model": self.model}

    def _usage_fields(self) -> Json:
        thinking = sum(piece.tokens for piece in self.written.pieces if piece.kind == "thinking")
        return {
            "prompt_tokens": self.usage.prompt,
            "completion_tokens": self.usage.output,
            "total_tokens": self.usage.total,
            "prompt_tokens_details": {"cached_tokens": self.usage.cache_read},
            "completion_tokens_details": {"reasoning_tokens": thinking},
        }


def _call(piece: Piece, arguments: str) -> Json:
    return {"id": f"call_{piece.id}", "type": "function", "function": {"name": piece.name, "arguments": arguments}}
