"""What `hf` and `vllm` share: all but the making of tokens."""

import importlib.util
from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import anyio

from maze_mcp.errors import MazeError, missing_extra
from runner.messages import Reply, Request, Stop, Usage
from runner.models.base import AccessDenied, ContextOverflow, Model, ModelError
from runner.models.failures import error_line
from runner.models.local.chat_template import ChatTemplate


@dataclass(frozen=True)
class Generated:
    tokens: list[int]
    ended: bool
    """Whether the model ended its turn. The last token then says so, and is no part of the text."""


class InProcessModel(Model):
    """A model whose weights we load, from a folder or by its name on the Hugging Face Hub."""

    def __init__(self, provider: str, source: str, *modules: str) -> None:
        if not all(importlib.util.find_spec(module) for module in modules):
            raise missing_extra(provider, f"The {provider} back end")
        self.name = f"{provider}/{source}"
        self.source = str(Path(source).expanduser()) if source.startswith("~") else source
        if (source.startswith((".", "~")) or Path(source).is_absolute()) and not Path(self.source).is_dir():
            raise MazeError(f"There is no model folder {source}.")
        self._template: ChatTemplate | None = None
        self._loading = anyio.Lock()

    @abstractmethod
    def _load(self, tokenizer: Any) -> None:
        """Loads the weights and sets `context_window`. Runs in a thread."""

    @abstractmethod
    async def _generate(self, prompt: list[int], limit: int, temperature: float | None) -> Generated:
        """Up to `limit` tokens, which fit the window. With no temperature, the model's own settings hold."""

    async def prepare(self) -> None:
        await self._loaded_template()

    async def _loaded_template(self) -> ChatTemplate:
        async with self._loading:
            if self._template is None:
                self._template = await anyio.to_thread.run_sync(self._load_all, abandon_on_cancel=True)
                self.supports_tools = self._template.supports_tools
            return self._template

    def _load_all(self) -> ChatTemplate:
        try:
            from transformers import AutoTokenizer

            tokenizer = AutoTokenizer.from_pretrained(self.source, trust_remote_code=False)
            self._load(tokenizer)
        except Exception as error:  # The loaders have no error type of their own.
            raise AccessDenied(f"Cannot load {self.name}: {error_line(error, 400)}") from error
        return ChatTemplate(tokenizer)

    async def complete(self, request: Request) -> Reply:
        template = await self._loaded_template()
        request = replace(request, tools=()) if request.forbid_tools else request
        if request.tools and not self.supports_tools:
            raise AccessDenied(f"{self.name} has no chat template with tool calls in a form that we can read.")
        try:
            return await self._reply(template, request)
        except ModelError:
            raise
        except Exception as error:  # Such as running out of memory, which should cost one request and not the run.
            raise ModelError(f"{self.name} failed: {error_line(error, 400)}") from error

    async def _reply(self, template: ChatTemplate, request: Request) -> Reply:
        prompt = await anyio.to_thread.run_sync(template.encode, request)
        window = self.context_window
        room = window - len(prompt) if window else None
        if room is not None and room < 1:
            raise ContextOverflow(f"The prompt has {len(prompt):,} tokens, and the model's window is {window:,}.")
        made = await self._generate(prompt, min(request.max_tokens, room or request.max_tokens), request.temperature)
        spoken = made.tokens[:-1] if made.ended else made.tokens
        message = await anyio.to_thread.run_sync(partial(template.decode, request, prompt, spoken, cut=not made.ended))
        stop: Stop = "tool_use" if message.calls else "end_turn"
        if not made.ended:
            stop = "context_window" if len(made.tokens) == room else "max_tokens"
        return Reply(message, stop, Usage(input=len(prompt), output=len(made.tokens)), model=self.source)

    async def aclose(self) -> None:
        self._template = None
