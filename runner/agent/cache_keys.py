"""The keys under which replies are cached. Users have paid for what they hold, so a key never changes."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from runner.messages import Message, Request, shared_prefix
from runner.models.base import Model, ModelOptions


class Keys:
    """The keys of one conversation's requests. Each message is hashed once, onto the hash of all before it."""

    def __init__(self, draw: Any, model: Model, options: ModelOptions, replies_so_far: int = 0) -> None:
        """Equal requests share a reply only where their `draw`, any JSON value, and `replies_so_far` are equal too."""
        self.replies_so_far = replies_so_far
        self._model = model
        self._messages: list[Message] = []
        later_options = [(options.effort, options.api)] if options.effort or options.api else []
        shaping = (draw, options.thinking, options.prompt_cache, _weights_time(model), *later_options)
        self._chain = [_digest(b"", shaping)]

    def of(self, request: Request) -> bytes:
        shared = shared_prefix(self._messages, request.messages)
        del self._messages[shared:], self._chain[shared + 1 :]
        for message in request.messages[shared:]:
            self._messages.append(message)
            self._chain.append(_digest(self._chain[-1], message))
        model = self._model
        # The simulator may answer at an address that a real model has later.
        player = (model.endpoint, model.name, model.scripted)
        fields = {name: getattr(request, name) for name in _REQUEST_FIELDS}
        fields |= {"forbid_tools": True} if request.forbid_tools else {}
        return _digest(self._chain[-1], (player, self.replies_so_far, {"messages": (), **fields}))


def _weights_time(model: Model) -> Sequence[int]:
    """A model in a folder may be trained further under the same name."""
    with suppress(OSError):
        if not model.endpoint and (source := model.name.partition("/")[2]):
            return sorted(file.stat().st_mtime_ns for file in Path(source).expanduser().iterdir() if file.is_file())
    return ()


def _digest(before: bytes, value: Any) -> bytes:
    return hashlib.sha256(before + _ENCODER.encode(value).encode()).digest()


_REQUEST_FIELDS = ("max_tokens", "system", "tools", "temperature", "provider_options")
_ENCODER = json.JSONEncoder(default=lambda value: {name: getattr(value, name) for name in value.__dataclass_fields__})
