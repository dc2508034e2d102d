"""The Chat Completions format: our messages as its turns, and its replies as ours."""

import json
import uuid
import weakref
from collections.abc import Sequence
from typing import Any

from runner.messages import (
    Block,
    Message,
    ProviderBlock,
    Reply,
    Request,
    Stop,
    Text,
    ToolCall,
    ToolResult,
    ToolSpec,
    Usage,
)

Json = dict[str, Any]

API = "chat"
_HANDED_BACK = ("reasoning", "reasoning_content", "reasoning_details", "extra_content")
_STOPS: dict[str, Stop] = {
    "length": "max_tokens",
    "model_length": "context_window",
    "model_context_window_exceeded": "context_window",
    "content_filter": "refusal",
}
_turns_by_message_id: dict[int, list[Json]] = {}


def chat_turns(request: Request) -> list[Json]:
    """The request's `messages`. The turns are shared between requests, so they must not be changed."""
    turns: list[Json] = [{"role": "system", "content": request.system}] if request.system else []
    for message in request.messages:
        for turn in _turns_of(message):
            # Many chat templates refuse two user turns in a row.
            if turn["role"] == "user" and turns and turns[-1]["role"] == "user":
                turns[-1] = {"role": "user", "content": f"{turns[-1]['content']}\n\n{turn['content']}"}
            else:
                turns.append(turn)
    return turns


def chat_tools(tools: Sequence[ToolSpec]) -> list[Json]:
    functions = [{"name": tool.name, "description": tool.description, "parameters": tool.schema} for tool in tools]
    return [{"type": "function", "function": function} for function in functions]


def _turns_of(message: Message) -> list[Json]:
    """Converts a message once, however many requests it is part of."""
    key = id(message)
    if key not in _turns_by_message_id:
        _turns_by_message_id[key] = _user_turns(message) if message.role == "user" else [_assistant_turn(message)]
        weakref.finalize(message, _turns_by_message_id.pop, key, None)
    return _turns_by_message_id[key]


def _user_turns(message: Message) -> list[Json]:
    turns = [_result_turn(result) for result in message.results]
    return [*turns, {"role": "user", "content": message.text}] if message.text or not turns else turns


def _result_turn(result: ToolResult) -> Json:
    text = f"Error: {result.text}" if result.is_error else result.text  # The API has no flag for it.
    return {"role": "tool", "tool_call_id": result.call_id, "content": text}


def _assistant_turn(message: Message) -> Json:
    turn: Json = {"role": "assistant", "content": message.text}
    if message.calls:
        turn |= {"content": message.text or None, "tool_calls": [_call_fields(call) for call in message.calls]}
    for block in message.blocks:
        if isinstance(block, ProviderBlock) and block.api == API:
            turn |= block.data
    return turn


def _call_fields(call: ToolCall) -> Json:
    # Unreadable arguments go back as {}: servers answer broken JSON in the history with 400 or 500.
    function = {"name": call.name, "arguments": json.dumps(call.arguments)}
    return {"id": call.id, "type": "function", "function": function, **(call.provider_fields or {})}


def read_reply(body: Json) -> Reply:
    """Raises LookupError, TypeError, ValueError or AttributeError where the body is no chat completion."""
    choice = body["choices"][0]
    turn = choice["message"]
    blocks: list[Block] = []
    if handed_back := {key: turn[key] for key in _HANDED_BACK if turn.get(key)}:
        blocks.append(ProviderBlock(API, handed_back))
    if text := _text_of(turn.get("content") or turn.get("refusal") or ""):
        blocks.append(Text(text))
    calls = [_read_call(call) for call in turn.get("tool_calls") or ()]
    # Some servers say "stop" after a call, and others "tool_calls" with none.
    ending: Stop = "refusal" if turn.get("refusal") else "tool_use" if calls else "end_turn"
    return Reply(
        Message("assistant", (*blocks, *calls)),
        stop=_STOPS.get(choice.get("finish_reason"), ending),
        usage=read_usage(body.get("usage") or {}),
        model=str(body.get("model") or ""),
    )


def _text_of(content: str | list[Json]) -> str:
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content if part.get("type") == "text")


def _read_call(call: Json) -> ToolCall:
    function = call["function"]
    signature = {"extra_content": call["extra_content"]} if call.get("extra_content") else None
    return tool_call(function.get("name") or "", function.get("arguments"), call.get("id"), signature)


def tool_call(name: str, arguments: object, call_id: str | None = None, fields: Json | None = None) -> ToolCall:
    """A call whose arguments are an object, JSON text, or whatever else the model wrote."""
    call_id = call_id or uuid.uuid4().hex[:9]  # Mistral's templates take nine letters and digits, and nothing else.
    written = arguments if isinstance(arguments, str) else json.dumps(arguments or {})
    try:
        parsed = json.loads(written.strip() or "{}", parse_constant=str)
    except (ValueError, RecursionError):
        parsed = None
    if isinstance(parsed, dict):
        return ToolCall(call_id, name, parsed, provider_fields=fields)
    return ToolCall(call_id, name, {}, unreadable=written, provider_fields=fields)


def read_usage(usage: Json) -> Usage:
    prompt = int(usage.get("prompt_tokens") or 0)
    details = usage.get("prompt_tokens_details") or {}
    read = min(int(details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens") or 0), prompt)
    written = min(int(details.get("cache_write_tokens") or 0), prompt - read)
    # Gemini and xAI bill for reasoning, yet count it in the total alone.
    output = max(int(usage.get("completion_tokens") or 0), int(usage.get("total_tokens") or 0) - prompt)
    return Usage(input=prompt - read - written, cache_read=read, cache_write=written, output=output)
