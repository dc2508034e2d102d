"""Models behind the Chat Completions API: OpenAI, OpenRouter, Ollama, and any server that speaks it."""

import json
import re
from functools import partial
from urllib.parse import urlsplit

import anyio

from maze_mcp.errors import MazeError
from runner.env_vars import public_url, setting
from runner.messages import Reply, Request, estimate_prompt
from runner.models.base import ContextOverflow, Model, ModelOptions
from runner.models.endpoints import is_loopback
from runner.models.openai.chat_format import chat_tools, chat_turns
from runner.models.openai.client import ChatClient
from runner.models.openai.listings import count_in, listed_entry, listed_window, objects_in
from runner.models.served import streamed_reply
from runner.wire import Json

OPENAI_URL = "https://api.openai.com/v1"
OPENROUTER_URL = "https://openrouter.ai/api/v1"
OLLAMA_PORT = 11434

_OPENAI_HOST = re.compile(r"\.(openai|azure)\.com$")
_OPENAI_REASONER = re.compile(r"gpt-[5-9]|o\d")
_OPENAI_REPLY_LIMITS = {"gpt-4o": 16_384, "gpt-4.1": 32_768, "gpt-4": 4_096, "gpt-3.5": 4_096}
"""By the start of the name. OpenAI refuses a request for more, and has no route that tells."""
_REPLY_LIMIT_FIELDS = ("top_provider.max_completion_tokens", "max_completion_tokens")
_LOADING_SECONDS = 600
_WORST_UNDERESTIMATE = 3
"""An estimate takes three characters for a token, and a maze can have one."""


class ChatModel(Model):
    """Any compatible server. Subclasses add what one provider does differently."""

    def __init__(self, provider: str, name: str, client: ChatClient) -> None:
        self.name = f"{provider}/{name}"
        self.endpoint = public_url(client.url)
        self.local = is_loopback(client.url)
        self._model = name
        self._client = client
        self._limit_field = "max_tokens"
        self._own_fields: Json = {}
        self._counts_prompts = False
        self._prepared = False
        self._preparing = anyio.Lock()

    async def prepare(self) -> None:
        async with self._preparing:
            if not self._prepared:
                await self._look_up_limits()
                self._prepared = True
                self.scripted = self._client.simulated

    async def _look_up_limits(self) -> None:
        listing = await self._client.look_up("/models")
        entry = listed_entry(listing, self._model)
        self.context_window = listed_window(listing, self._model)
        self.max_output_tokens = count_in(entry, *_REPLY_LIMIT_FIELDS) or self.max_output_tokens
        self.supports_tools = "tools" in (entry.get("supported_parameters") or ["tools"])
        self._counts_prompts = entry.get("owned_by") == "vllm"

    async def complete(self, request: Request) -> Reply:
        prompt: Json = {"model": self._model, "messages": chat_turns(request)}
        if request.tools:
            prompt["tools"] = chat_tools(request.tools)
        body = prompt | self._own_fields | {self._limit_field: await self._reply_limit(request, prompt)}
        if request.temperature is not None:
            body["temperature"] = request.temperature
        send = partial(self._client.stream, "/chat/completions", json.dumps(body).encode())
        try:
            return await streamed_reply("chat", self.endpoint, send)
        finally:
            self.scripted = self._client.simulated

    async def _reply_limit(self, request: Request, prompt: Json) -> int:
        """vLLM calls it an overflow to ask for one token more than is left, so near that point it counts for us."""
        window = self.context_window
        if not (self._counts_prompts and window):
            return request.max_tokens
        if _WORST_UNDERESTIMATE * estimate_prompt(request) + request.max_tokens <= window:
            return request.max_tokens
        used = count_in(await self._client.look_up(f"{self._client.root}/tokenize", prompt), "count") or 0
        return max(1, min(request.max_tokens, window - used))

    async def aclose(self) -> None:
        await self._client.aclose()


class OpenAIModel(ChatModel):
    def __init__(self, name: str, client: ChatClient) -> None:
        super().__init__("openai", name, client)
        self._hosted = bool(_OPENAI_HOST.search(urlsplit(client.url).hostname or ""))
        # OpenAI's newer models refuse the old field, and many other servers ignore the new one.
        if self._hosted or _OPENAI_REASONER.match(name):
            self._limit_field = "max_completion_tokens"
        limits = (limit for start, limit in _OPENAI_REPLY_LIMITS.items() if name.startswith(start))
        self.max_output_tokens = next(limits, None)

    async def _look_up_limits(self) -> None:
        if not self._hosted:
            await super()._look_up_limits()


class OpenRouterModel(ChatModel):
    def __init__(self, name: str, client: ChatClient, options: ModelOptions) -> None:
        super().__init__("openrouter", name, client)
        # Left on, it would hide an overflow by dropping the middle of the conversation.
        self._own_fields = {"plugins": [{"id": "context-compression", "enabled": False}]}
        if options.prompt_cache and name.startswith("anthropic/"):
            self._own_fields["cache_control"] = {"type": "ephemeral"}
        if options.thinking:
            self._own_fields["reasoning"] = {"enabled": True}


class OllamaModel(ChatModel):
    async def _look_up_limits(self) -> None:
        """Ollama picks the window as it loads a model, and a request with no prompt only loads it."""
        root = self._client.root
        await self._client.look_up(f"{root}/api/generate", {"model": self._model}, seconds=_LOADING_SECONDS)
        loaded = await self._client.look_up(f"{root}/api/ps")
        tagged = self._model if ":" in self._model else f"{self._model}:latest"
        windows = {entry.get("name"): count_in(entry, "context_length") for entry in objects_in(loaded, "models")}
        self.context_window = windows.get(tagged)

    async def complete(self, request: Request) -> Reply:
        """Ollama cuts a prompt down to its window without a word. What it then answers is no verdict on the model."""
        reply = await super().complete(request)
        if self.context_window and reply.usage.prompt >= self.context_window:
            raise ContextOverflow(
                f"The provider silently cut the prompt to its window of {self.context_window:,} tokens. "
                "Ollama takes a larger one from OLLAMA_CONTEXT_LENGTH.",
                billed=reply.usage,
            )
        return reply


def _client_for(provider: str, usual_url: str, options: ModelOptions) -> ChatClient:
    url = options.base_url or setting(f"{provider}_BASE_URL") or usual_url
    key = options.api_key or setting(f"{provider}_API_KEY")
    client = ChatClient(url, key)
    if not key and client.url == usual_url:
        raise MazeError(f"{provider}_API_KEY is not set. Set it in the environment or in .env.")
    return client


def openai_model(name: str, options: ModelOptions) -> Model:
    return OpenAIModel(name, _client_for("OPENAI", OPENAI_URL, options))


def openrouter_model(name: str, options: ModelOptions) -> Model:
    return OpenRouterModel(name, _client_for("OPENROUTER", OPENROUTER_URL, options), options)


def ollama_model(name: str, options: ModelOptions) -> Model:
    url = options.base_url or setting("OLLAMA_HOST") or "127.0.0.1"
    if "://" not in url:  # Ollama's own variable may leave out the scheme, the port or the host.
        host = f"127.0.0.1{url}" if url.startswith(":") else url
        url = f"http://{host}" if re.search(r":\d+(/|$)", host) else f"http://{host}:{OLLAMA_PORT}"
    return OllamaModel("ollama", name, ChatClient(url, options.api_key or setting("OLLAMA_API_KEY")))
