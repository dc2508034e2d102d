"""A game in play: a level and its journal so far. The rules of status live here, once."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from maze_mcp.errors import MazeError
from maze_mcp.games.base import Level, Status
from maze_mcp.verdict import Verdict


@dataclass(frozen=True)
class Entry:
    """One line of a journal. Applying the lines in order to a new Episode rebuilds it."""

    kind: Literal["action", "refused", "answer", "reveal", "look", "release"]
    data: Any = None
    """The arguments of an action, accepted or refused; the text of an answer; the `tool` and `arguments` of a look."""
    reply: str | None = None
    """What the player was told of a refusal or a look. Format 1 of the store kept none."""


class Episode:
    def __init__(self, level: Level) -> None:
        self.level = level
        self.play = level.start()
        self.refused = 0
        self.wrong_answers = 0
        self.verdict: Verdict | None = None
        """Of the last answer that was given while the episode was live."""
        self._answer = ""
        self._ended: Status | None = None

    @property
    def status(self) -> Status:
        return self._ended or self.play.status

    @property
    def live(self) -> bool:
        return self.status == "live"

    def act(self, action: Mapping[str, Any]) -> str:
        """The play tool's reply. A play that has ended by its own rules says so in its own way."""
        if self._ended:
            raise MazeError(f"This episode is over ({self._ended}). Start another with {self.level.start_tool}.")
        return self.play.act(action)

    def answer(self, text: str) -> Verdict:
        """Judges an answer. After the end it is still judged, and changes nothing."""
        if not self.live:
            return self.level.judge(text)
        self._answer, self.verdict = text, self.play.judge(text)
        if self.verdict.valid:
            self._ended = "solved"
        else:
            self.wrong_answers += 1
            if self.level.play_tool is None:
                self._ended = "failed"
        return self.verdict

    def reveal(self) -> None:
        if self.live:
            self._ended = "revealed"

    def measures(self) -> dict[str, Any]:
        """The figures of any game, and the game's own. They tell of what is hidden, so they are not for the player."""
        share = 1.0 if self.status == "solved" else self.play.path_share(self._answer, self.verdict)
        return {**self.play.measures(), "optimal_length": self.level.optimal_length(), "path_share": share}

    def apply(self, entry: Entry) -> None:
        if entry.kind == "action":
            self.play.replay(entry.data)
        elif entry.kind == "refused":
            self.refused += 1
        elif entry.kind == "answer":
            self.answer(entry.data)
        elif entry.kind == "reveal":
            self.reveal()
        elif entry.kind == "release" and self.live:
            self._ended = "released"
