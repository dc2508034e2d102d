"""The frames of an episode in the store, which any MCP client may be playing."""

from collections.abc import Hashable

from maze_mcp.episode import Entry, Episode
from maze_mcp.games import make_level
from maze_mcp.store import Store
from maze_mcp.web.serving import Json
from runner.pictures.play_summary import PlaySummary
from runner.web.timeline import Timeline


class EpisodeTimeline(Timeline):
    def __init__(self, store: Store, handle: str) -> None:
        super().__init__(Episode(make_level(**store.spec(handle))))
        self._store, self._handle = store, handle
        self._entries: list[Entry] = []
        self._facts: set[Hashable] = set()
        self._add("task", "Task", self.episode.level.prompt())

    def catch_up(self) -> None:
        for entry in self._store.entries(self._handle, len(self._entries)):
            self._take(entry)
            self._entries.append(entry)

    def _take(self, entry: Entry) -> None:
        episode, tool = self.episode, str(self.episode.level.play_tool)
        if entry.kind == "action":
            fact = episode.play.fact(entry.data)
            # The journal holds no replies, so they are made again. What the client still had in context is unknown.
            self._add_call(tool, entry.data, episode.play.act(entry.data), "repeat" if fact in self._facts else "new")
            self._facts.add(fact)
        elif entry.kind == "answer":
            verdict = episode.answer(entry.data)
            self._add_answer(entry.data, verdict.valid, verdict.message)
        elif entry.kind == "refused":
            episode.apply(entry)
            self._add_call(tool, entry.data or {}, "The server refused this call.", "illegal")
        else:
            episode.apply(entry)
            self._add("end", "Revealed", "The player asked to see the whole maze, which ends the episode.")

    def summary(self) -> Json:
        verdict = self.episode.verdict
        return {"status": self.episode.status, "live": self.episode.live, "detail": verdict and verdict.message}

    def play_summary(self) -> PlaySummary:
        return PlaySummary.of_journal(self.episode.level, self._entries)
