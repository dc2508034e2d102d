"""What a script makes of a conversation. A reading depends on the messages alone; keeping it only saves time."""

import json
import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from hashlib import blake2b
from threading import Lock
from typing import Any

from maze_mcp.grid import COMPASS, Cell
from runner.baselines.known_map import KnownMap
from runner.baselines.memo import is_memo, read_memo, write_memo
from runner.context import wording
from runner.messages import Message, Request, Text, ToolCall, ToolResult, ToolSpec

_REMEMBERED_CONVERSATIONS = 128
_ENTRY = re.compile(r'entry(?: is| at|"?:)?\s*(?:\(|\{\s*"x":)\s*(\d{1,9}),\s*(?:"y":\s*)?(\d{1,9})', re.IGNORECASE)
_EPISODE = re.compile(r'"episode":\s*"([^"]+)"')
_SUMMARY = re.compile(r"summar", re.IGNORECASE)


class Reading:
    def __init__(self, system: str) -> None:
        self.system = system
        self.messages: list[Message] = []
        self.tokens = 0
        self.known_map = KnownMap()
        self.episode: str | None = None
        self.digest = b""
        """Of all that was read: the source of call ids and of random draws."""
        self.last_calls: list[ToolCall] = []
        self.understood = False
        """Whether any reply to `last_calls` told of a cell."""
        self._read_text(system)

    def is_start_of(self, request: Request) -> bool:
        count = len(self.messages)
        # The last message tells conversations apart at once. Comparing lists tries identity first, in C.
        return (
            self.system == request.system
            and self.messages[-1:] == list(request.messages[count - 1 : count])
            and self.messages == list(request.messages[:count])
        )

    def catch_up(self, messages: Sequence[Message]) -> None:
        for message in messages[len(self.messages) :]:
            self._read(message)
        self.messages = list(messages)

    def memory(self) -> str:
        if not self.known_map.came_from:
            return "There is nothing to remember: the task and the last reply show all that I know."
        return write_memo(self.known_map)

    def say(self, text: str) -> Message:
        return Message("assistant", (Text(text),))

    def call(self, tool: str, *each_arguments: dict[str, Any]) -> Message:
        stem = f"call_{self.digest.hex()}"
        calls = (ToolCall(f"{stem}_{place}", tool, arguments) for place, arguments in enumerate(each_arguments))
        return Message("assistant", tuple(calls))

    def _read(self, message: Message) -> None:
        self.tokens += message.estimated_tokens
        if message.role == "assistant" or message.text:
            self.last_calls, self.understood = message.calls, False
        for block in message.blocks:
            if isinstance(block, ToolCall):
                self._stir(block.id)
            elif isinstance(block, Text | ToolResult):
                self._stir(block.text)
                if isinstance(block, ToolResult) and (reply := _read_reply(block.text)):
                    self.known_map.see(*reply)
                    self.understood = True
                elif message.role == "user":
                    self._read_text(block.text)

    def _stir(self, text: str) -> None:
        self.digest = blake2b(self.digest + text.encode(errors="replace"), digest_size=8).digest()

    def _read_text(self, text: str) -> None:
        if entry := _ENTRY.search(text):
            self.known_map.entry = (int(entry[1]), int(entry[2]))
        if episode := _EPISODE.search(text):
            self.episode = episode[1]
        read_memo(text, self.known_map)


class Readings:
    """The readings of the conversations that one model is serving."""

    def __init__(self) -> None:
        self._recent: deque[Reading] = deque(maxlen=_REMEMBERED_CONVERSATIONS)
        self._lock = Lock()

    @contextmanager
    def of(self, request: Request) -> Iterator[Reading]:
        with self._lock:
            reading = next((known for known in self._recent if known.is_start_of(request)), None)
            if reading is None:
                reading = Reading(request.system)
                self._forget_what_was_cut(request)
            else:
                self._recent.remove(reading)
            reading.catch_up(request.messages)
            if reading.messages:
                self._recent.appendleft(reading)
            yield reading

    def _forget_what_was_cut(self, request: Request) -> None:
        for known in list(self._recent):
            if request.messages and known.messages[0] is request.messages[0]:
                self._recent.remove(known)


def _read_reply(text: str) -> tuple[Cell, dict[Cell, str]] | None:
    """A GetNeighbours reply, full or brief: its cell, and the status of those around it."""
    try:
        fields = json.loads(text)
        if "neighbours" in fields:
            around = {(int(side["x"]), int(side["y"])): side["status"] for side in fields["neighbours"].values()}
            return (int(fields["position"]["x"]), int(fields["position"]["y"])), around
        x, y = int(fields["x"]), int(fields["y"])
        steps = ((COMPASS[side], status) for status in ("path", "exit") for side in fields.get(status, "").split())
        return (x, y), {(x + dx, y + dy): status for (dx, dy), status in steps}
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
        return None


def find_tool(request: Request, name: str | None) -> ToolSpec | None:
    """Agents rename tools: `mcp__maze__GetNeighbours` and `get_neighbours` are both GetNeighbours."""
    wanted = str(name).lower()
    return next((tool for tool in request.tools if re.sub("[_-]", "", tool.name).lower().endswith(wanted)), None)


def wants_summary(request: Request) -> bool:
    """Anyone's agent may ask, in its own words."""
    asked = _last_words(request)
    if wording.SUMMARY_REQUEST in asked:
        return True
    has_played = len(request.messages) > 1 and any(message.results for message in reversed(request.messages))
    return bool(_SUMMARY.search(asked)) and has_played and wording.SUMMARY_HEADING not in asked and not is_memo(asked)


def wants_notes(request: Request) -> bool:
    return wording.NOTES_WARNING in _last_words(request)


def _last_words(request: Request) -> str:
    return request.messages[-1].text if request.messages and request.messages[-1].role == "user" else ""
