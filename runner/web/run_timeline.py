"""The frames of a run. They come from its trace, whether the run is ours, another process's, or long over."""

import json
from pathlib import Path
from typing import Any

from maze_mcp.errors import MazeError
from maze_mcp.web.serving import Json
from runner.pictures.play_summary import PlaySummary
from runner.trace import events
from runner.trace.state import RunState
from runner.trace.tail import Tail, is_being_written
from runner.web.timeline import Timeline

LONGEST_WORDS = 400


class RunTimeline(Timeline):
    def __init__(self, trace: Path) -> None:
        self._trace, self._tail = trace, Tail(trace)
        started = self._tail.first()
        self._state = RunState(started)
        self._has_writer = False
        self._fault: str | None = None
        super().__init__(self._state.episode)
        self._add("task", "Task", f"{started.system}\n\n{started.task}".strip())

    def is_replaced(self) -> bool:
        return self._tail.is_replaced()

    def catch_up(self) -> None:
        self._read()
        if not self._state.ended:
            self._has_writer = is_being_written(self._trace)
            self._read()  # The run may have ended between the two looks.

    def _read(self) -> None:
        self._fault = None
        try:
            for event in self._tail.events():
                before = self._state.ended
                self._state.apply(event)
                self._take(event, resumes=before is not None)
        except MazeError as error:
            self._fault = str(error)  # What came before a damaged line is still worth seeing.

    def _take(self, event: events.Event, resumes: bool) -> None:
        match event:
            case events.Called(call, result, cause):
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
        state = self._state
        super()._add(kind, title, text, used=state.meter.used, cost=state.cost, **fields)

    def summary(self) -> Json:
        state, settings = self._state, self._state.started.settings
        status, detail = state.status, state.ended and state.ended.detail
        if self._fault:
            status, detail = "error", self._fault
        elif not state.ended and not self._has_writer:
            status, detail = "interrupted", f"The trace stops here. To go on: maze-runner resume {self._trace.parent}"
        return {
            "status": status,
            "live": status == "solving",
            "detail": detail,
            "model": settings.model,
            "scripted": state.started.scripted,
            "strategy": settings.strategy,
            "window": None if settings.agent else state.meter.window,
            "estimated": state.meter.estimated,
        }

    def play_summary(self) -> PlaySummary:
        return PlaySummary.of_run(self._state)
