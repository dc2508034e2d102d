"""The frames of a run. They come from its trace, whether the run is ours, another process's, or long over."""

from pathlib import Path

from maze_mcp.errors import MazeError
from maze_mcp.web.serving import Json
from runner.trace.state import RunState
from runner.trace.tail import Tail, is_being_written
from runner.web.timeline import Timeline


class RunTimeline(Timeline):
    def __init__(self, trace: Path) -> None:
        self._trace, self._tail = trace, Tail(trace)
        self._has_writer = False
        self._fault: str | None = None
        super().__init__(RunState(self._tail.first()))

    def is_replaced(self) -> bool:
        return self._tail.is_replaced()

    def catch_up(self) -> None:
        self._read()
        if not self.state.ended:
            self._has_writer = is_being_written(self._trace)
            self._read()  # The run may have ended between the two looks.

    def _read(self) -> None:
        self._fault = None
        try:
            for event in self._tail.events():
                self._take(event)
        except MazeError as error:
            self._fault = str(error)  # What came before a damaged line is still worth seeing.

    def summary(self) -> Json:
        state, settings = self.state, self.state.started.settings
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
            "window": state.meter.window if state.sees_context else None,
            "estimated": state.meter.estimated,
        }
