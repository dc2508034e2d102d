"""A play as a list of frames. Each is a line of the transcript and what it changed, so the page is sent only news."""

import json
import secrets
import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from maze_mcp.errors import MazeError
from maze_mcp.scene import Scene, Tile
from maze_mcp.web.scenes import answer_marks, packed, scene_json, seed_text
from maze_mcp.web.serving import Json
from runner.trace import events
from runner.trace.state import RunState

FRAMES_AT_ONCE = 5_000
LONGEST_LINE = 140
LONGEST_WORDS = 400


class Timeline(ABC):
    """Whoever uses one holds its `lock`."""

    def __init__(self, state: RunState) -> None:
        self.lock = threading.Lock()
        self.state, self.episode = state, state.episode
        self._edition = secrets.token_hex(4)
        self._frames: list[Json] = []
        self._texts: list[str] = []
        scene = self.episode.play.scene(reveal=False)
        self._tiles = bytearray(scene.tiles)
        self._opening = {"scene": scene_json(scene), "whole": packed(state.level.scene().tiles)}
        self._add("task", "Task", f"{state.started.system}\n\n{state.started.task}".strip())

    @abstractmethod
    def catch_up(self) -> None:
        """Adds the frames for all that has happened since the last call."""

    @abstractmethod
    def summary(self) -> Json:
        """How the play stands now."""

    def is_replaced(self) -> bool:
        """Whether another play now stands under this one's name."""
        return False

    def news(self, edition: str, since: int) -> Json:
        """For a page that has `since` frames. Those of another `edition` are no use to it, so it starts afresh."""
        opening = {} if edition == self._edition else {"opening": self._opening}
        first = 0 if opening else since
        level = self.episode.level
        maze = {"game": level.game, "width": level.width, "height": level.height, "seed": seed_text(level)}
        return {
            **opening,
            "edition": self._edition,
            "frames": self._frames[first : first + FRAMES_AT_ONCE],
            "total": len(self._frames),
            "summary": maze | self.summary(),
        }

    def text(self, frame: int) -> str:
        """In full; a frame holds only the start."""
        if not 0 <= frame < len(self._texts):
            raise MazeError(f"There is no frame {frame}.")
        return self._texts[frame]

    def _take(self, event: events.Event) -> None:
        resumes = self.state.ended is not None
        self.state.apply(event)
        match event:
            case events.Called(call, result):
                cause = event.cause and self.state.steps[-1].cause  # The state corrects what old traces say.
                back = f"\n\nLast shown {event.turns_back:,} turns earlier." if event.turns_back else ""
                # A notebook's contents are in the arguments, of which the title has only the start.
                asked = "" if cause else f"{json.dumps(call.arguments, ensure_ascii=False)}\n\n"
                self._add_call(call.name, call.arguments, f"{asked}{result.text}{back}", cause)
            case events.Replied(reply):
                if reply.compacted is not None:
                    self._add("cut", "Context compacted by the provider", reply.compacted)
                if words := reply.message.text.strip():
                    self._add("words", "Says", words, words=words[:LONGEST_WORDS])
                if trouble := event.overflow or event.note:
                    self._add("trouble", "Overflow" if event.overflow else "Reply cut off", trouble)
            case events.Cut(messages, memory):
                self._add("cut", "Context cut", memory or f"{len(messages):,} messages are kept.")
            case events.Told(text):
                self._add("task", "Is told", text)
            case events.Failed(message):
                self._add("trouble", "Request failed", message)
            case events.Overflowed(detail):
                self._add("trouble", "Overflow", detail)
            case events.Judged(answer, verdict):
                self._add_answer(answer, bool(verdict.get("valid")), str(verdict.get("message", "")))
            case events.Ended(outcome, detail):
                self._add("end", outcome.replace("_", " ").title(), detail)
            case events.Started() if resumes:
                self._add("task", "Resumed", event.time)

    def _add(self, kind: str, title: str, text: str, **fields: Any) -> None:
        line = "" if kind == "call" and fields.get("cause") != "illegal" else _shortened(text)
        spend = {"used": self.state.meter.used, "cost": self.state.cost}
        frame = {"kind": kind, "title": _shortened(title), "line": line, **spend, **fields}
        self._frames.append({name: value for name, value in frame.items() if value not in (None, "")})
        self._texts.append(text)

    def _add_call(self, tool: str, arguments: Mapping[str, Any], reply: str, cause: str | None, **fields: Any) -> None:
        """For a call that the episode has just been through."""
        if cause not in (None, "illegal"):
            scene = self.episode.play.scene(reveal=False)
            changes = self._changes(scene, forgotten=cause == "repeat_evicted")
            fields |= {"tiles": changes or None, "focus": scene.focus, "pieces": scene.pieces or None}
        title = f"{tool}({', '.join(map(str, arguments.values()))})"
        self._add("call", title, reply, cause=cause, **fields)

    def _add_answer(self, answer: str, valid: bool, message: str) -> None:
        title = "Answer accepted" if valid else "Answer refused"
        self._add("verdict", title, f"{message}\n\n{answer}", **answer_marks(self.episode.verdict))

    def _changes(self, scene: Scene, forgotten: bool) -> list[int]:
        """Index and tile by turns, of each cell that the last action changed."""
        if scene.focus is None:
            return []
        x, y = scene.focus
        changes = []
        for row in range(max(0, y - 1), min(scene.height, y + 2)):
            for index in range(row * scene.width + max(0, x - 1), row * scene.width + min(scene.width, x + 2)):
                if self._tiles[index] != scene.tiles[index]:
                    self._tiles[index] = scene.tiles[index]
                    changes += [index, scene.tiles[index]]
        if forgotten and scene.tiles[index := y * scene.width + x] == Tile.REPEATED:
            changes += [index, Tile.FORGOTTEN]
        return changes


def _shortened(text: str) -> str:
    line = " ".join(text[: 4 * LONGEST_LINE].split())
    return line if len(line) <= LONGEST_LINE else f"{line[:LONGEST_LINE]}…"
