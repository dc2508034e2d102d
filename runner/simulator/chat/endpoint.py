"""How a Chat Completions request is answered."""

from dataclasses import replace
from typing import Any

from runner.simulator.api import Answer, Api, Headers, Play
from runner.simulator.chat.reading import read_prompt, read_request, read_turn
from runner.simulator.chat.writing import CompletionWriter, event
from runner.simulator.options import MAX_OUTPUT_TOKENS, SimulatorOptions
from runner.simulator.refusals import Refused
from runner.wire import Json

_CODES = {401: "invalid_api_key", 429: "rate_limit_exceeded"}


class ChatApi(Api):
    def __init__(self, options: SimulatorOptions, play: Play) -> None:
        super().__init__(options, play, read_turn)

    def answer(self, body: Any, headers: Headers) -> Answer:
        request = read_request(body)
        asked = request.max_completion_tokens or request.max_tokens or 0
        if asked > MAX_OUTPUT_TOKENS:
            raise Refused(
                f"max_tokens is too large: {asked}. This model supports at most {MAX_OUTPUT_TOKENS} completion tokens.",
                code="invalid_value",
                param="max_tokens",
            )
        transcript = self.fitted(read_prompt(request, self.reader), asked)
        written = self.generation(
            transcript, asked or MAX_OUTPUT_TOKENS, thinking=self.options.thinking, tools=request.tool_choice != "none"
        )
        usage = replace(self.cache.automatically(transcript), output=written.tokens)
        reply = CompletionWriter(
            request.model, written, usage, (request.stream_options or {}).get("include_usage", False)
        )
        return Answer(usage, reply.whole, reply.events)

    def overflow(self, prompt_tokens: int, reserved: int) -> Refused:
        excess = f"your messages resulted in {prompt_tokens} tokens"
        if reserved:
            excess = (
                f"you requested {prompt_tokens + reserved} tokens "
                f"({prompt_tokens} in the messages, {reserved} in the completion)"
            )
        return Refused(
            f"This model's maximum context length is {self.options.context_window} tokens. However, {excess}.",
            code="context_length_exceeded",
            param="messages",
        )

    def error_body(self, refusal: Refused) -> Json:
        kind = "server_error" if refusal.status >= 500 else "invalid_request_error"
        code = refusal.code or _CODES.get(refusal.status)
        return {"error": {"message": str(refusal), "type": kind, "param": refusal.param, "code": code}}

    def error_event(self, refusal: Refused) -> bytes:
        return event(self.error_body(refusal))

    def model_card(self, name: str) -> Json:
        # As on OpenAI and Ollama, nothing here tells the size of the window.
        return {"id": name, "object": "model", "created": 0, "owned_by": "maze-runner simulate"}
