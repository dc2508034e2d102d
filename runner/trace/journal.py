"""Turns an episode's journal into the events that our own loop would have emitted."""

from maze_mcp.episode import Entry, Episode
from maze_mcp.errors import MazeError
from maze_mcp.store import Store
from runner.messages import ToolCall, ToolResult
from runner.trace.events import Called, Judged
from runner.trace.recorder import Recorder


class Follower:
    def __init__(self, store: Store, handle: str, recorder: Recorder) -> None:
        self._store, self._handle, self._recorder = store, handle, recorder
        self._read = 0
        self.episode = Episode(recorder.state.level)
        """One call ahead of the run's own copy: the journal holds no replies, so they are made again here."""

    def catch_up(self) -> None:
        """Emits the entries that are new. What comes after the episode's end counts for nothing."""
        for entry in self._store.entries(self._handle, self._read):
            self._read += 1
            if not self.episode.live:
                continue
            if entry.kind == "answer":
                self._recorder.emit(Judged(entry.data, self.episode.answer(entry.data).as_json()))
            elif entry.kind == "reveal":
                self.episode.reveal()
            else:
                self._recorder.emit(self._called(entry))

    def _called(self, entry: Entry) -> Called:
        state = self._recorder.state
        call = ToolCall(f"call_{self._read}", str(state.level.play_tool), entry.data)
        try:
            result = ToolResult(call.id, self.episode.act(state.action_of(call)))
        except MazeError as refusal:
            result = ToolResult(call.id, str(refusal), is_error=True)
        # We cannot see the agent's turns or tokens, so a repeat has no distance.
        return Called(call, result, state.explain(call, result).cause)
