"""One streamed Messages call, on whichever of the SDK's clients."""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from runner.env_vars import public_url
from runner.messages import Reply, Request
from runner.models.base import AccessDenied, Model, ModelError, ModelOptions
from runner.models.claude.requests import RequestEncoder, betas_for
from runner.models.endpoints import connection_failure, is_loopback
from runner.models.failures import classify, error_line
from runner.models.openai.listings import count_in, listed_window
from runner.models.simulated import SIMULATOR_HEADER
from runner.models.served import Receiver, streamed_reply
from runner.wire import Json

if TYPE_CHECKING:
    from anthropic import AsyncAnthropic, AsyncAnthropicBedrock, AsyncAnthropicVertex, AsyncStream

    Client = AsyncAnthropic | AsyncAnthropicBedrock | AsyncAnthropicVertex

_LOOK_UP_SECONDS = 10.0
_LEAST_THINKING_BUDGET = 1024
_BINDING_BETA = "thinking-binding-controls-2026-08-01"
_BEFORE_ADAPTIVE_THINKING = re.compile(r"claude-3|claude-(?:haiku|sonnet|opus)-4(?:-[015]\b|[-@]2025|$)")


def client_settings(url: str | None, **more: Any) -> dict[str, Any]:
    """What every SDK client is made with. Retries are the runner's, and a redirect would take the key along."""
    from anthropic import DefaultAsyncHttpxClient

    near = url is not None and is_loopback(url) and url.startswith("http:")
    http_client = DefaultAsyncHttpxClient(follow_redirects=False, trust_env=not near)
    return {"base_url": url, "max_retries": 0, "http_client": http_client, **more}


class ClaudeModel(Model):
    provider_options = frozenset({"context_management"})

    def __init__(self, name: str, connect: Callable[[], "Client"], options: ModelOptions, key_source: str = "") -> None:
        """`key_source` tells the user where a rejected key came from."""
        self.name = name
        self._id = name.partition("/")[2]
        self._connect = connect
        self._client = connect()
        self.endpoint = public_url(str(self._client.base_url)).rstrip("/")
        self.local = is_loopback(self.endpoint)
        self._key_source = key_source
        self._encoder = RequestEncoder(self._id, cache=options.prompt_cache)
        self._thinking = options.thinking
        self._adaptive = not _BEFORE_ADAPTIVE_THINKING.search(self._id)
        self._drop_stale_thinking = False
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

    async def complete(self, request: Request) -> Reply:
        dropping = self._drop_stale_thinking
        try:
            return await self._exchange(request)
        except ModelError as error:
            if dropping or error.status != 400 or "prefix_mismatch_behavior" not in str(error):
                raise
        # The newest models bind their thinking to all that preceded it, so a strategy's cut voids what it kept.
        # The refusal was free, and only a model that refuses is known to take the setting that it names.
        self._drop_stale_thinking = True
        return await self._exchange(request)

    async def aclose(self) -> None:
        await self._client.close()

    async def _look_up(self, path: str) -> Any:
        from anthropic import APIError, APIStatusError
        from httpx2 import Response

        # The connection is not kept, since the requests may come from another event loop.
        options: Any = {"timeout": _LOOK_UP_SECONDS, "headers": {"connection": "close"}}
        try:
            response = await self._open_client().get(path, cast_to=Response, options=options)
            self._notice(response.headers)
            return response.json()
        except (APIError, ValueError) as error:
            self._notice(error.response.headers if isinstance(error, APIStatusError) else {})
            return None

    async def _exchange(self, request: Request) -> Reply:
        return await streamed_reply("messages", self.endpoint, partial(self._stream, request))

    async def _stream(self, request: Request, receive: Receiver) -> None:
        from anthropic import APIConnectionError, APIStatusError

        betas = betas_for(request) + [_BINDING_BETA] * self._drop_stale_thinking
        content = self._encoder.encode(request, **self._thinking_field(request.max_tokens))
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
            raise self._with_advice(classify(error.status_code, error.body, error.response.headers)) from None

    async def _post(self, content: bytes, headers: dict[str, str]) -> "AsyncStream[Any]":
        return await self._send(headers, content=content)

    async def _send(self, headers: dict[str, str], **payload: Any) -> "AsyncStream[Any]":
        """Below `messages.create`, which would copy the whole history and build an object of each event."""
        from anthropic import AsyncStream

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
        if self._thinking and not self._adaptive and max_tokens > _LEAST_THINKING_BUDGET:
            thinking = {"type": "enabled", "budget_tokens": max(_LEAST_THINKING_BUDGET, max_tokens // 2)}
        elif self._drop_stale_thinking or (self._thinking and self._adaptive):
            thinking = {"type": "adaptive"}
        else:
            return {}
        if self._drop_stale_thinking:
            thinking["block_binding"] = {"prefix_mismatch_behavior": "drop_block"}
        return {"thinking": thinking}

    def _open_client(self) -> "Client":
        if self._client.is_closed():
            self._client = self._connect()
        return self._client

    def _notice(self, headers: Mapping[str, str]) -> None:
        self.scripted |= SIMULATOR_HEADER in headers

    def _with_advice(self, failure: ModelError) -> ModelError:
        if failure.status == 401 and self._key_source:
            return AccessDenied(f"{str(failure).rstrip('.')}. {self._key_source}", status=401)
        return failure


class CloudClaudeModel(ClaudeModel):
    """On Bedrock and Vertex the SDK moves fields from the body into the URL, so it needs the body as objects."""

    api_version: str | None = None

    async def prepare(self) -> None:
        """Neither cloud has the Models API."""

    async def _post(self, content: bytes, headers: dict[str, str]) -> "AsyncStream[Any]":
        from anthropic import APIError

        version = {"anthropic_version": self.api_version} if self.api_version else {}
        try:
            return await self._send(headers, body=json.loads(content) | version)
        except APIError:
            raise
        except Exception as error:  # Each cloud's own library finds the credentials, and fails in its own way.
            raise AccessDenied(
                f"No usable credentials: {error_line(error, 300).rstrip('.')}. {self._key_source}"
            ) from None
