"""The ice page. It keeps nothing here: a request names a level and the moves so far, and they are played afresh."""

from collections.abc import Callable

from starlette.routing import BaseRoute

from maze_mcp.games.ice.board import DIRECTIONS
from maze_mcp.games.ice.pack import Pack
from maze_mcp.games.ice.play import DIRECTION, IcePlay
from maze_mcp.games.ice.solver import shortest_path
from maze_mcp.params import Param
from maze_mcp.web import STATIC
from maze_mcp.web.scenes import scene_json
from maze_mcp.web.serving import Json, api_route, file_route, shared_routes

_POSITION = (
    Param("level_index", "integer", "The level's place in the pack.", required=True),
    Param("moves", "string", "The directions so far, with spaces between."),
)


def ice_routes(levels: Pack, reward: str = "shaped") -> list[BaseRoute]:
    """The ice page alone, to be mounted anywhere."""
    page = STATIC / "ice.html"
    return [file_route("/", page.name, page.read_bytes), *ice_api_routes(levels, reward), *shared_routes()]


def _observed_prompt(play: IcePlay) -> str:
    return str(play.briefing()["system_prompt"])


def ice_api_routes(
    levels: Pack, reward: str = "shaped", prompt: Callable[[IcePlay], str] = _observed_prompt
) -> list[BaseRoute]:
    """`prompt` gives what this server's models are sent."""

    def play_out(level_index: int, moves: str) -> tuple[IcePlay, list[Json]]:
        play, history = levels.level(level_index, reward=reward).start(), []
        for move in moves.split():
            if play.status != "live":
                break
            direction = DIRECTION.read(move)
            history.append({"direction": direction, "reward": play.slide(DIRECTIONS.index(direction))})
        return play, history

    def state(level_index: int, moves: str = "") -> Json:
        play, history = play_out(level_index, moves)
        return {
            "scene": scene_json(play.scene(reveal=True)),
            "status": play.status,
            "observation": play.briefing(),
            "prompt": prompt(play),
            "board": play.level.as_text(),
            "scheme": reward,
            "history": history,
            "total_reward": round(play.total_reward, 1),
            "optimum": play.level.optimum,
        }

    def hint(level_index: int, moves: str = "") -> Json:
        play, _ = play_out(level_index, moves)
        path = shortest_path(play.board, play.pieces) if play.status == "live" else None
        if not path:
            return {"direction": None}
        fits = play.steps + len(path) <= play.level.max_steps
        return {"direction": DIRECTIONS[path[0]] if fits else None, "moves_left": len(path)}

    return [
        api_route("GET", "/ice/levels", lambda: {"levels": levels.listing()}),
        api_route("POST", "/ice/state", state, _POSITION),
        api_route("POST", "/ice/hint", hint, _POSITION),
    ]
