"""The tools. Each is one entry of `Tools.table`, and one method that answers it."""

from dataclasses import replace
from functools import partial

from anyio import to_thread

from maze_mcp.errors import MazeError
from maze_mcp.games import GAMES, level_type, make_level
from maze_mcp.games.base import Level
from maze_mcp.games.ice.pack import Pack, Rotation
from maze_mcp.params import Param, read_arguments
from maze_mcp.server import replies, view
from maze_mcp.server.pool import BIG_CELLS, EpisodePool
from maze_mcp.server.schema import Arguments, Reply, Tool, merged_params
from maze_mcp.server.stored_episode import StoredEpisode

ANSWER = Param("answer", "string", "Your whole answer, in the form that the maze's prompt asks for.", required=True)
FORMAT = Param("format", "string", "Text (the default) or an image.", choices=("ascii", "png"))
REVEAL = Param("reveal", "boolean", "Shows what is hidden too. This gives up: the episode ends unsolved.")
START = Param("start", "integer", "For a long list: the next_start of the last reply.", bounds=(0, 10**9))
KNOWN = Param("known", "integer", "The version that the view has already.")
EPISODE = Param("episode", "string", "The handle that NewMaze or IceReset gave.")


def game_types() -> list[type[Level]]:
    return [level_type(game) for game in GAMES]


class Tools:
    def __init__(self, pool: EpisodePool, pack: Pack, bound: str | None = None) -> None:
        self._pool = pool
        self._rotation = Rotation(pack)
        self._bound = bound
        self._players = {kind.play_tool: kind for kind in game_types() if kind.play_tool}
        mazes = [kind for kind in game_types() if kind.start_tool == "NewMaze"]
        self._game = Param("game", "string", "explore if left out.", choices=tuple(kind.game for kind in mazes))
        self._maze_params = (self._game, *merged_params(mazes))
        self._episode_params = () if bound else (replace(EPISODE, required=pool.transport == "http"),)

    def table(self) -> list[Tool]:
        episode = self._episode_params
        return [
            Tool(
                "NewMaze",
                "Start a maze",
                "Starts an episode, and gives its handle and a prompt with the rules. In explore the maze is hidden, "
                "and you look around with GetNeighbours. In ascii and tokens you see it whole and answer once.",
                self._maze_params,
                self._new_maze,
                meta=view.OPENS_VIEW,
            ),
            Tool(
                "GetNeighbours",
                "Look around a cell",
                "Tells what the eight cells around (x, y) are in an explore maze: path, wall, exit or out_of_bounds. "
                "North is y - 1.",
                (*self._players["GetNeighbours"].action_params, *episode),
                partial(self._play, "GetNeighbours"),
            ),
            Tool(
                "IceReset",
                "Start an ice puzzle",
                "Starts an episode of ice, in which all pieces slide at once until each rests on an exit. "
                "Gives its handle, the rules and the board.",
                self._players["IceStep"].params,
                self._ice_reset,
                meta=view.OPENS_VIEW,
            ),
            Tool(
                "IceStep",
                "Slide the pieces",
                "Slides every piece of an ice puzzle until a wall or a piece stops it. Gives the board and the reward.",
                (*self._players["IceStep"].action_params, *episode),
                partial(self._play, "IceStep"),
            ),
            Tool(
                "RenderMaze",
                "Draw the maze",
                "Draws as much of the maze as you have seen. In text: # wall, S entry, E exit, o visited, ? unseen.",
                (*episode, FORMAT, REVEAL),
                self._render,
            ),
            Tool(
                "ValidateSolution",
                "Judge an answer",
                "Replays an answer from the start, and says whether it is valid or at which step it fails. "
                "In explore and ice you may try again. In ascii and tokens only the first answer scores.",
                (ANSWER, *episode),
                self._validate,
            ),
            Tool(
                "GetEpisode",
                "Recall an episode",
                "Gives an episode's status, its steps, and what you need to go on with it, in a new chat too.",
                episode,
                self._get_episode,
                read_only=True,
                meta=view.OPENS_VIEW,
            ),
            Tool(
                "ListLevels",
                "List the ice levels",
                "Lists the levels that IceReset can start, each with its size, pieces and difficulty.",
                (START,),
                self._list_levels,
                read_only=True,
            ),
            Tool(
                "ViewEpisode",
                "Refresh the view",
                "Gives the maze view what it draws.",
                (*episode, KNOWN),
                self._view_episode,
                read_only=True,
                meta=view.FOR_VIEW_ONLY,
            ),
        ]

    async def _handle(self, arguments: Arguments, play_tool: str | None = None) -> str:
        """The episode that a call means."""
        if self._bound:
            return self._bound
        given = arguments.get("episode")
        if handle := (given is not None and EPISODE.read(given).strip()) or await self._pool.default(play_tool):
            return handle
        starter = self._players[play_tool].start_tool if play_tool else "NewMaze or IceReset"
        raise MazeError(f"There is no episode to use. Start one with {starter}, and pass the episode that it gives.")

    def _read(self, tool: str, arguments: Arguments, *params: Param) -> Arguments:
        return read_arguments((*params, *(() if self._bound else (EPISODE,))), arguments, tool)

    async def _new_maze(self, arguments: Arguments) -> Reply:
        options = {name: value for name, value in arguments.items() if value is not None}
        kind = level_type(self._game.read(options.pop("game", "explore")))
        options = read_arguments(kind.params, options, f"The {kind.game} game")
        if "maze" not in options:
            options = kind.chat_arguments | options

        def make() -> Level:
            level = make_level(kind.game, **options)
            level.require_solvable()
            return level

        text = sum(len(value) for value in options.values() if isinstance(value, str))
        cells = max(text, options.get("width", 1) * options.get("height", 1))
        return replies.opening(await self._pool.start(make, big=cells > BIG_CELLS))

    async def _ice_reset(self, arguments: Arguments) -> Reply:
        return replies.opening(await self._pool.start(partial(self._rotation.reset, arguments)))

    async def _play(self, tool: str, arguments: Arguments) -> Reply:
        action = arguments if self._bound else {name: arguments[name] for name in arguments if name != "episode"}

        def act(stored: StoredEpisode) -> str:
            level = stored.level
            if level.play_tool != tool:
                raise MazeError(
                    f"This episode is {level.game}, which is played with {level.play_tool or 'ValidateSolution'}. "
                    f"For {tool}, start one with {self._players[tool].start_tool}."
                )
            return stored.act(action)

        return await self._pool.visit(await self._handle(arguments, tool), act, quick=True)

    async def _render(self, arguments: Arguments) -> Reply:
        given = self._read("RenderMaze", arguments, FORMAT, REVEAL)
        draw = replies.picture if given.get("format") == "png" else replies.drawing
        reveal = given.get("reveal", False)

        def render(stored: StoredEpisode) -> Reply:
            if reveal:
                stored.reveal()
            return draw(stored.episode.play, reveal=reveal)

        return await self._pool.visit(await self._handle(arguments), render)

    async def _validate(self, arguments: Arguments) -> Reply:
        if isinstance(arguments.get("answer"), list):  # Some clients parse text that looks like JSON.
            arguments = {**arguments, "answer": replies.compact(arguments["answer"])}
        answer = self._read("ValidateSolution", arguments, ANSWER)["answer"]
        verdict = await self._pool.visit(await self._handle(arguments), lambda stored: stored.answer(answer))
        return replies.compact(verdict.as_json())

    async def _get_episode(self, arguments: Arguments) -> Reply:
        self._read("GetEpisode", arguments)
        return await self._pool.visit(await self._handle(arguments), replies.standing)

    async def _view_episode(self, arguments: Arguments) -> Reply:
        known = self._read("ViewEpisode", arguments, KNOWN).get("known")
        return await self._pool.visit(await self._handle(arguments), partial(view.state, known=known))

    async def _list_levels(self, arguments: Arguments) -> Reply:
        start = read_arguments((START,), arguments, "ListLevels").get("start", 0)
        return replies.level_page(await to_thread.run_sync(self._rotation.pack.listing), start)
