"""The contract of a game: a `Level` that never changes, and a `Play` of it. No rule does any I/O."""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from maze_mcp.errors import MazeError
from maze_mcp.params import Param
from maze_mcp.scene import Scene
from maze_mcp.verdict import Verdict

Status = Literal["live", "solved", "failed", "truncated", "revealed", "released"]

SEED = Param("seed", "integer", "The same seed gives the same maze. Random if left out.", bounds=(0, 2**63 - 1))
MAZE = Param("maze", "string", "Your own maze as text, in place of a generated one.")


def draw_seed() -> int:
    """Too many to search for a live maze, yet exact as a JavaScript number."""
    return secrets.randbits(48)


@dataclass(frozen=True)
class Solution:
    answer: str
    """Text that the level's judge accepts."""
    length: int


@dataclass(frozen=True)
class ToolHelp:
    """What a client shows of a game's tool, and a model reads."""

    title: str
    description: str


class Level(ABC):
    """One puzzle. A subclass's constructor takes its `params` as keywords, each with a default."""

    game: ClassVar[str]
    rules: ClassVar[str]
    """The rules in a paragraph or two, true of every level."""
    params: ClassVar[tuple[Param, ...]]
    """The arguments of `start_tool`, and the flags of the commands. A description names its default."""
    chat_arguments: ClassVar[dict[str, Any]] = {}
    """Defaults that fit a chat, where the constructor's own do not."""
    start_tool: ClassVar[str] = "NewMaze"
    start_help: ClassVar[ToolHelp | None] = None
    """For a `start_tool` of the game's own. Without it, as without `play_help`, the server describes the tool."""
    play_tool: ClassVar[str | None] = None
    """The tool that acts. A game without one is answered once."""
    play_help: ClassVar[ToolHelp | None] = None
    action_params: ClassVar[tuple[Param, ...]] = ()
    usual_source: ClassVar[Literal["generated", "pack", "dataset"]] = "generated"
    """What a benchmark plays unless told. A game with a `pack` has `graded_levels`, and takes `--levels`."""
    usual_sizes: ClassVar[str | None] = None
    """The sizes that a benchmark generates unless told, as `--maze-sizes` takes them. None is the default size."""

    width: int
    height: int
    seed: int | None

    @classmethod
    @abstractmethod
    def recognises(cls, text: str) -> bool:
        """Whether a file's text looks like this game's, sound or not."""

    @classmethod
    def from_text(cls, text: str, **options: Any) -> Self:
        return cls(maze=text, **options)  # type: ignore[call-arg]

    @classmethod
    def graded_levels(cls, path: Path | None = None, **options: Any) -> list[tuple[Self, str]]:
        """The levels of a file, or of the game's own pack, each with its grade. `options` are checked `params`."""
        raise MazeError(f"The {cls.game} game has no level files.")

    @abstractmethod
    def arguments(self) -> dict[str, Any]:
        """JSON keywords that make this very level again: for the constructor and for `start_tool` alike."""

    @abstractmethod
    def as_text(self) -> str:
        """The whole level, as `from_text` reads it."""

    @abstractmethod
    def prompt(self) -> str:
        """The task for a player: rules, what it may see, and the form of an answer. No word of episode handles."""

    @abstractmethod
    def solution(self) -> Solution | None:
        """A shortest solution, or None where there is none. Raises MazeError where the search is too big."""

    @abstractmethod
    def judge(self, answer: str) -> Verdict:
        """Judges any text, with the whole level in sight. Never raises."""

    @abstractmethod
    def scene(self) -> Scene:
        """The whole level, before any action."""

    def start(self) -> "Play":
        return Play(self)

    def optimal_length(self) -> int | None:
        """The moves of a shortest solution. None where there is none, or the search is too big."""
        try:
            solution = self.solution()
        except MazeError:
            return None
        return solution.length if solution else None

    def path_share(self, verdict: Verdict | None) -> float | None:
        """The share of a shortest path that a wrong answer, or none, gains before its fault. None if unknown."""
        return None

    def reference_actions(self) -> Iterator[dict[str, Any]]:
        """The actions of a player that forgets nothing, to compare a run with and to forecast one."""
        return iter(())

    def require_solvable(self) -> None:
        """Raises MazeError for a user's own maze that has no solution. One too big to search passes."""
        try:
            unsolvable = self.seed is None and self.solution() is None
        except MazeError:
            return
        if unsolvable:
            raise MazeError("This maze has no solution: no way leads from its start to its exit.")

    def spec(self) -> dict[str, Any]:
        """What stores and traces keep: `make_level(**spec)` gives this level."""
        return {"game": self.game, **self.arguments()}


class Play:
    """A level and what has been done on it. As it stands, this class plays a one-answer game."""

    def __init__(self, level: Level) -> None:
        self.level = level
        self.steps = 0
        self.status: Status = "live"
        self.goal_seen = False
        """Whether the player has been shown a goal that was hidden at first."""

    def act(self, action: Mapping[str, Any]) -> str:
        """Takes checked `action_params` and gives the tool's reply. A MazeError leaves all as it was."""
        raise MazeError(f"The {self.level.game} game has no moves. Answer it with ValidateSolution.")

    def replay(self, action: Mapping[str, Any]) -> None:
        """As `act`, for a caller that has no use for the reply."""
        self.act(action)

    def fact(self, action: Mapping[str, Any]) -> Hashable:
        """What this action would reveal if taken now. Two actions with equal facts tell the player the same."""
        return tuple(sorted(action.items()))

    def judge(self, answer: str) -> Verdict:
        """As the level's judge, but gives away nothing that is still hidden. Changes nothing."""
        return self.level.judge(answer)

    def briefing(self) -> dict[str, Any]:
        """The game's own fields in the reply of `start_tool`."""
        return {"maze": self.level.as_text()}

    def progress(self) -> dict[str, Any]:
        """What a player who lost its context needs in order to go on. Nothing hidden."""
        return self.briefing()

    def scene(self, *, reveal: bool) -> Scene:
        return self.level.scene()

    def as_text(self, *, reveal: bool) -> str:
        return self.level.as_text()

    def path_share(self, answer: str, verdict: Verdict | None) -> float | None:
        """As the level's, for the last answer of an unsolved play."""
        return self.level.path_share(verdict)

    def measures(self) -> dict[str, Any]:
        """The game's own figures for `result.json`. Never shown to the player."""
        return {}
