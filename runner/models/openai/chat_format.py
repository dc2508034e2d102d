"""Our messages as the turns of a Chat Completions request."""

import json
import weakref
from collections.abc import Sequence

from runner.messages import Message, ProviderBlock, Request, ToolCall, ToolResult, ToolSpec
from runner.wire import Json
from runner.wire.replies.chat import API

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
