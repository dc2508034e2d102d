"""JSON to and from an OpenAI-compatible server, in one attempt, with every failure a ModelError."""

import json
from contextlib import aclosing, suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, urlsplit, urlunsplit

import anyio

from runner.models.endpoints import NO_KEY, checked_key, checked_url, connection_failure, is_loopback
from runner.models.failures import classify
from runner.models.simulated import SIMULATOR_HEADER
from runner.models.served import Receiver
from runner.wire import Json

if TYPE_CHECKING:
    import openai

_CONNECT_SECONDS = 15


class ChatClient:
    """Uses the SDK's plain requests: its typed ones walk the whole conversation again on every turn."""

    def __init__(self, url: str, key: str | None) -> None:
        parts = urlsplit(checked_url(url))
        path = parts.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
        self.url = urlunsplit((parts.scheme, parts.netloc, path, "", ""))
        self.root = self.url.removesuffix("/v1")
        """Where a server keeps the routes that are its own."""
        self.simulated = False
        """Whether our own simulator has answered."""
        self._query = dict(parse_qsl(parts.query))
        self._key = checked_key(key or NO_KEY)

    @cached_property
    def _sdk(self) -> "openai.AsyncOpenAI":
        import openai

        return openai.AsyncOpenAI(
            base_url=self.url,
            api_key=self._key,
            default_query=self._query,
            max_retries=0,
            # How long a reply may take is the caller's to say. A proxy cannot reach this machine's own servers.
            timeout=openai.Timeout(None, connect=_CONNECT_SECONDS),
            http_client=openai.DefaultAsyncHttpxClient(trust_env=not is_loopback(self.url), follow_redirects=False),
        )

    async def stream(self, url: str, content: bytes | None, receive: Receiver) -> None:
        """Posts the content, or gets the URL where there is none."""
        import httpx2
        import openai

        ask = self._sdk.get if content is None else partial(self._sdk.post, content=content)
        try:
            response = await ask(url, cast_to=httpx2.Response, stream=True)
        except openai.APIStatusError as error:
            self.simulated |= SIMULATOR_HEADER in error.response.headers
            raise classify(error.status_code, error.response.text, error.response.headers) from None
        except openai.APIConnectionError as error:
            raise connection_failure(self.url, error) from None
        self.simulated |= SIMULATOR_HEADER in response.headers
        async with aclosing(response):
            async for chunk in response.aiter_bytes():
                receive(chunk)

    async def look_up(self, url: str, body: Json | None = None, *, seconds: float = 30) -> object:
        """None on any failure: these routes are optional, and a real request will name the cause."""
        chunks: list[Any] = []
        with anyio.move_on_after(seconds), suppress(Exception):
            await self.stream(url, None if body is None else json.dumps(body).encode(), chunks.append)
            return json.loads(b"".join(chunks))
        return None

    async def aclose(self) -> None:
        if sdk := self.__dict__.pop("_sdk", None):
            await sdk.close()
