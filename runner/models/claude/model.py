"""One streamed Messages call, on whichever of the SDK's clients."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from anthropic import (
    APIConnectionError,
    APIError,
    APIStatusError,
    AsyncAnthropic,
    AsyncAnthropicBedrock,
    AsyncAnthropicVertex,
    AsyncStream,
)
from httpx2 import Response

from runner.messages import Request
from runner.models.base import AccessDenied, ModelOptions
from runner.models.claude.requests import RequestEncoder, betas_for
from runner.models.endpoints import connection_failure
from runner.models.failures import classify, error_line
from runner.models.openai.listings import count_in, listed_window
from runner.models.served import Receiver, ServedModel
from runner.wire import Json

Client = AsyncAnthropic | AsyncAnthropicBedrock | AsyncAnthropicVertex

_LOOK_UP_SECONDS = 10.0
_LEAST_THINKING_BUDGET = 1024
_BINDING_BETA = "thinking-binding-controls-2026-08-01"
_BEFORE_ADAPTIVE_THINKING = re.compile(r"claude-3|claude-(?:haiku|sonnet|opus)-4(?:-[015]\b|[-@]2025|$)")


class ClaudeModel(ServedModel):
    api = "messages"
    provider_options = frozenset({"context_management"})
    # A deployment's name may hide that its model binds thinking to the history, so that a cut left some in place.
    complaints = {"binds_thinking": "prefix_mismatch_behavior"}  # noqa: RUF012

    def __init__(self, name: str, connect: Callable[[], Client], options: ModelOptions, key_source: str = "") -> None:
        """`key_source` tells the user where a rejected key came from."""
        self._connect = connect
        self._client = connect()
        super().__init__(name, str(self._client.base_url))
        self._key_source = key_source
        self._encoder = RequestEncoder(self._id, cache=options.prompt_cache)
        self._thinking = options.thinking
        self._effort = {"output_config": {"effort": options.effort}} if options.effort else {}
        self._adaptive = not _BEFORE_ADAPTIVE_THINKING.search(self._id)
        self._looked_up = False

    async def prepare(self) -> None:
        """Asks for the model's limits. Many servers cannot tell, and any real trouble shows at the first request."""
        if self._looked_up:
            return
        card = await self._look_up(f"/v1/models/{quote(self._id, safe='')}")
        self.max_output_tokens = count_in(card, "max_tokens")
        self.context_window = count_in(card, "max_input_tokens") or listed_window(
            await self._look_up("/v1/models"), self._id
        )
        with suppress(TypeError, KeyError):
            self._adaptive = bool(card["capabilities"]["thinking"]["types"]["adaptive"]["supported"])
        self._looked_up = True

    async def aclose(self) -> None:
        await self._client.close()

    async def _look_up(self, path: str) -> Any:
        # The connection is not kept, since the requests may come from another event loop.
        options: Any = {"timeout": _LOOK_UP_SECONDS, "headers": {"connection": "close"}}
        try:
            response = await self._open_client().get(path, cast_to=Response, options=options)
            self._notice(response.headers)
            return response.json()
        except (APIError, ValueError) as error:
            self._notice(error.response.headers if isinstance(error, APIStatusError) else {})
            return None

    async def _encode(self, request: Request) -> bytes:
        return self._encoder.encode(request, **self._thinking_field(request.max_tokens), **self._effort)

    async def _send(self, request: Request, content: bytes, receive: Receiver) -> None:
        betas = betas_for(request) + [_BINDING_BETA] * ("binds_thinking" in self._quirks)
        try:
            async with await self._post(content, {"anthropic-beta": ",".join(betas)} if betas else {}) as events:
                self._notice(events.response.headers)
                # The SDK's events leave out the pings, which are all that a model sends while it thinks unseen.
                framed = "amazon.eventstream" in events.response.headers.get("content-type", "")
                async for part in events if framed else events.response.aiter_bytes():
                    receive(part)
        except APIConnectionError as error:
            raise connection_failure(self.endpoint, error) from None
        except APIStatusError as error:
            self._notice(error.response.headers)
            failure = classify(error.status_code, error.body, error.response.headers)
            if failure.status == 401 and self._key_source:
                failure = AccessDenied(f"{str(failure).rstrip('.')}. {self._key_source}", status=401)
            raise failure from None

    async def _post(self, content: bytes, headers: dict[str, str]) -> AsyncStream[Any]:
        return await self._open_stream(headers, content=content)

    async def _open_stream(self, headers: dict[str, str], **payload: Any) -> AsyncStream[Any]:
        """Below `messages.create`, which would copy the whole history and build an object of each event."""
        return await self._open_client().post(
            "/v1/messages",
            cast_to=object,
            options={"headers": headers},
            stream=True,
            stream_cls=AsyncStream[object],
            **payload,
        )

    def _thinking_field(self, max_tokens: int) -> Json:
        thinking: Json
        drop_stale = "binds_thinking" in self._quirks
        if self._thinking and not self._adaptive and max_tokens > _LEAST_THINKING_BUDGET:
            thinking = {"type": "enabled", "budget_tokens": max(_LEAST_THINKING_BUDGET, max_tokens // 2)}
        elif drop_stale or (self._thinking and self._adaptive):
            thinking = {"type": "adaptive"}
        else:
            return {}
        if drop_stale:
            thinking["block_binding"] = {"prefix_mismatch_behavior": "drop_block"}
        return {"thinking": thinking}

    def _open_client(self) -> Client:
        if self._client.is_closed():
            self._client = self._connect()
        return self._client


class CloudClaudeModel(ClaudeModel):
    """On Bedrock and Vertex the SDK moves fields from the body into the URL, so it needs the body as objects."""

    api_version: str | None = None

    async def prepare(self) -> None:
        """Neither cloud has the Models API."""

    async def _post(self, content: bytes, headers: dict[str, str]) -> AsyncStream[Any]:
        version = {"anthropic_version": self.api_version} if self.api_version else {}
        try:
            return await self._open_stream(headers, body=json.loads(content) | version)
        except APIError:
            raise
        except Exception as error:  # Each cloud's own library finds the credentials, and fails in its own way.
            raise AccessDenied(
                f"No usable credentials: {error_line(error, 300).rstrip('.')}. {self._key_source}"
            ) from None
