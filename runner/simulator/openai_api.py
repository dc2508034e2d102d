"""What OpenAI's two APIs share: their errors and their list of models."""

from abc import ABC

from runner.simulator.api import Api
from runner.simulator.refusals import Refused
from runner.wire import Json

_CODES = {401: "invalid_api_key", 429: "rate_limit_exceeded"}


class OpenAiApi(Api, ABC):
    def too_many_tokens(self, asked: int, limit: int, model: str) -> Refused:
        return Refused(
            f"max_tokens is too large: {asked}. This model supports at most {limit} completion tokens.",
            code="invalid_value",
            param="max_tokens",
        )

    def error_body(self, refusal: Refused) -> Json:
        kind = "server_error" if refusal.status >= 500 else "invalid_request_error"
        code = refusal.code or _CODES.get(refusal.status)
        return {"error": {"message": str(refusal), "type": kind, "param": refusal.param, "code": code}}

    def model_card(self, name: str) -> Json:
        # As on OpenAI and Ollama, nothing here tells the size of the window.
        return {"id": name, "object": "model", "created": 0, "owned_by": "maze-runner simulate"}
