"""The table of games."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from maze_mcp.errors import MazeError
from maze_mcp.games.base import Level
from maze_mcp.lazy import load
from maze_mcp.params import Param, read_arguments

GAMES = {
    "explore": "maze_mcp.games.explore:ExploreLevel",
    "ice": "maze_mcp.games.ice:IceLevel",
    "ascii": "maze_mcp.games.ascii:AsciiLevel",
    "tokens": "maze_mcp.games.tokens:TokensLevel",
}


def level_type(game: str) -> type[Level]:
    if game not in GAMES:
        raise MazeError(f"There is no game {game!r}. The games are: {', '.join(GAMES)}.")
    found: type[Level] = load(GAMES[game])
    return found


def game_types() -> list[type[Level]]:
    return [level_type(game) for game in GAMES]


def merged_params(kinds: Sequence[type[Level]]) -> list[Param]:
    """One list for several games, to make a schema or flags from. Each game checks the values by its own params."""
    owners: dict[str, dict[str, Param]] = {}
    for kind in kinds:
        for param in kind.params:
            if param.listed:
                owners.setdefault(param.name, {})[kind.game] = param
    return [_merged(variants, len(kinds)) for variants in owners.values()]


def _merged(variants: dict[str, Param], games: int) -> Param:
    meanings: dict[str, list[str]] = {}
    for game, param in variants.items():
        meanings.setdefault(param.description, []).append(game)
    parts = [text if len(names) == games else f"{', '.join(names)}: {text}" for text, names in meanings.items()]
    choices = dict.fromkeys(choice for param in variants.values() for choice in param.choices)
    return replace(next(iter(variants.values())), description=" ".join(parts), choices=tuple(choices), bounds=None)


def make_level(game: str = "explore", **arguments: Any) -> Level:
    """A level from the arguments of `NewMaze` or `IceReset`. Raises MazeError where they are unusable."""
    kind = level_type(game)
    return kind(**read_arguments(kind.params, arguments, f"The {game} game"))


def game_of(text: str) -> str:
    """The game that a file's text looks like."""
    # Last first: the later games have the more telling marks.
    return next((name for name in reversed(GAMES) if level_type(name).recognises(text)), "explore")


def read_level(text: str, game: str | None = None, **options: Any) -> Level:
    """A level from the text of a maze file. Without `game`, the text has to tell."""
    game = game or game_of(text)
    kind = level_type(game)
    return kind.from_text(text, **read_arguments(kind.params, options, f"The {game} game"))


def pack_game(game: str | None) -> str:
    """The game whose levels `--levels` holds: the one that was named, else the first that has a pack."""
    games = [kind.game for kind in game_types() if kind.usual_source == "pack"]
    if game is not None and game not in games:
        raise MazeError(f"--levels holds {' or '.join(games)} levels, and does not apply to the {game} game.")
    return game or games[0]


def graded_levels(game: str, path: Path | None = None, **options: Any) -> list[tuple[Level, str]]:
    """The levels of a file, or of the game's own pack, each with its grade: all of them, unless `options` pick one."""
    kind = level_type(game)
    return kind.graded_levels(path, **read_arguments(kind.params, options, f"The {game} game"))
