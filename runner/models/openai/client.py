"""JSON to and from an OpenAI-compatible server, in one attempt, with every failure a ModelError."""

import json
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, urlsplit, urlunsplit

import anyio

from runner.env_vars import public_url
from runner.models.base import AccessDenied, ModelError, TransientError
from runner.models.endpoints import NO_KEY, checked_key, checked_url, connection_failure, is_loopback
from runner.models.failures import classify
from runner.models.openai.chat_format import Json, read_usage
from runner.models.simulated import SIMULATOR_HEADER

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

    async def send(self, url: str, body: Json | None = None) -> Json:
        """Posts the body, or gets the URL where there is none."""
        import httpx2
        import openai

        try:
            if body is None:
                response = await self._sdk.get(url, cast_to=httpx2.Response)
            else:
                response = await self._sdk.post(url, cast_to=httpx2.Response, content=json.dumps(body).encode())
        except openai.APIStatusError as error:
            self.simulated |= SIMULATOR_HEADER in error.response.headers
            raise classify(error.status_code, error.response.text, error.response.headers) from None
        except openai.APIConnectionError as error:
            raise connection_failure(self.url, error) from None
        self.simulated |= SIMULATOR_HEADER in response.headers
        return self._checked(response.content)

    async def look_up(self, url: str, body: Json | None = None, *, seconds: float = 30) -> Json:
        """As `send`, but empty on failure: these routes are optional, and a real request will name the cause."""
        with anyio.move_on_after(seconds), suppress(ModelError):
            return await self.send(url, body)
        return {}

    def _checked(self, text: bytes) -> Json:
        try:
            body = json.loads(text.decode("utf-8", "replace"))
        except (ValueError, RecursionError):
            body = None
        if isinstance(body, dict):
            _raise_embedded_error(body)
            return body
        if text.lstrip()[:1] in (b"", b"{"):
            raise TransientError(f"The reply from {public_url(self.url)} broke off.")
        raise AccessDenied(f"{public_url(self.url)} is no Chat Completions API: it does not answer in JSON.")

    async def aclose(self) -> None:
        if sdk := self.__dict__.pop("_sdk", None):
            await sdk.close()


def _raise_embedded_error(body: Json) -> None:
    """OpenRouter sends status 200 before the model has begun, so a later failure is in the body."""
    match body:
        case {"error": reason} if reason:
            pass
        case {"choices": [{"error": reason}, *_]} if reason:
            pass
        case {"choices": [{"finish_reason": "error" | "abort" | "insufficient_system_resource" as ending}, *_]}:
            reason = f"the reply ended with {ending}"
        case _:
            return
    error = classify(None, {"error": reason})
    with suppress(LookupError, TypeError, ValueError, AttributeError):
        error.billed = read_usage(body["usage"])
    raise error
