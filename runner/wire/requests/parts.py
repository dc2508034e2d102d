"""What the requests of the three APIs have in common."""

import json
from collections.abc import Iterable
from itertools import takewhile
from typing import Any

from runner.messages import Text, ToolCall, ToolSpec
from runner.wire import Json


def text_of(content: Any) -> str:
    """Of a string or a list of parts. Images and files are left out."""
    if isinstance(content, str):
        return content
    texts = (part if isinstance(part, str) else part.get("text") or part.get("refusal") for part in content or ())
    return "\n".join(filter(None, texts))


def text_blocks(content: Any) -> list[Text]:
    return [Text(text)] if (text := text_of(content)) else []


def split_instructions(raw: list[Json]) -> tuple[str, list[Json]]:
    """The system and developer messages that open a conversation, and the rest."""
    opening = list(takewhile(lambda message: message.get("role") in ("system", "developer"), raw))
    return "\n".join(text_of(message["content"]) for message in opening), raw[len(opening) :]


def tool_specs(tools: Iterable[Json], schema_key: str) -> tuple[ToolSpec, ...]:
    """A provider's own tool may have only a type."""
    return tuple(
        ToolSpec(str(tool.get("name") or tool["type"]), tool.get("description") or "", tool.get(schema_key) or {})
        for tool in tools
    )


def written_call(call_id: object, function: Json) -> ToolCall:
    written = function.get("arguments") or "{}"
    try:
        arguments = json.loads(written) if isinstance(written, str) else written
    except ValueError:
        arguments = None
    if isinstance(arguments, dict):
        return ToolCall(str(call_id), str(function["name"]), arguments)
    return ToolCall(str(call_id), str(function["name"]), {}, unreadable=str(written))
