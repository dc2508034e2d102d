import json
import warnings
from itertools import pairwise

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import maze_mcp.adapters.gymnasium  # noqa: F401
from maze_mcp import MazeError, make_level
from maze_mcp.games.ice.board import DIRECTIONS
from maze_mcp.games.ice.pack import load_levels
from maze_mcp.games.search import shortest_path
from maze_mcp.grid import COMPASS
from tests.support import ice

ICE, EXPLORE = "MazeMCP/Ice-v0", "MazeMCP/Explore-v0"


def pieces(grid):
    return (np.argwhere(grid >= 3) - 1).tolist()


def level_file(folder, boards):
    path = folder / "levels.json"
    path.write_text(json.dumps([{"annotated_board": board.split("\n")} for board in boards]), encoding="utf-8")
    return path


@pytest.mark.parametrize("name", [ICE, EXPLORE])
def test_check_env_passes_without_a_warning(name):
    with warnings.catch_warnings(action="error"):
        check_env(gymnasium.make(name).unwrapped)


def test_every_reference_step_matches():
    for board, steps in ice.traces():
        env = gymnasium.make(ICE, board=board, max_steps=ice.NO_LIMIT)
        env.reset()
        for direction, *expected in steps:
            grid, reward, terminated, truncated, _ = env.step(DIRECTIONS.index(direction))
            assert [pieces(grid), reward, terminated or truncated] == expected


def test_every_reference_step_matches_in_one_vector(tmp_path):
    boards, traces = zip(*ice.traces(), strict=True)
    envs = gymnasium.make_vec(ICE, len(boards), levels=level_file(tmp_path, boards), max_steps=ice.NO_LIMIT)
    assert type(envs).__name__ == "IceVectorEnv"
    envs.reset()
    for step in range(max(map(len, traces))):
        going = {index: trace[step] for index, trace in enumerate(traces) if step < len(trace)}
        actions = [DIRECTIONS.index(going[index][0]) if index in going else 0 for index in range(len(traces))]
        grids, rewards, terminated, truncated, _ = envs.step(actions)
        for index, (_, *expected) in going.items():
            assert [pieces(grids[index]), rewards[index], terminated[index] or truncated[index]] == expected


@pytest.mark.parametrize("reward", ["shaped", "sparse", "progress"])
def test_the_vector_steps_as_single_environments_do(tmp_path, reward):
    boards = [
        ice.CORNER,
        ice.DEAD_END,
        ice.NO_WAY,
        "####\n#b.#\n####",
        *(load_levels()[i].as_text() for i in (9, 30, 60)),
    ]
    options = {"levels": level_file(tmp_path, boards), "reward": reward}
    fast = gymnasium.make_vec(ICE, 9, **options)
    plain = gymnasium.make_vec(ICE, 9, vectorization_mode="sync", **options)
    endings = np.zeros(2)
    for reset in ({"seed": 3}, {}, {"options": {"level_index": 5}}):
        np.testing.assert_equal(fast.reset(**reset), plain.reset(**reset))
        for actions in np.random.default_rng(0).integers(4, size=(220, 9)):
            result = fast.step(actions)
            np.testing.assert_equal(result, plain.step(actions))
            endings += result[2].sum(), result[3].sum()
    assert endings.min() > 5


def test_the_observation_is_the_board():
    env = gymnasium.make(ICE, board="#####\n#a.e#\n#####", render_mode="ansi")
    assert env.reset()[0][1].tolist() == [0, 3, 1, 2, 0]
    assert env.step(1)[0][1].tolist() == [0, 1, 1, 4, 0]
    assert "# . . b #" in env.render()


def test_a_reset_takes_the_option_then_the_seed_then_the_next_level():
    env = gymnasium.make(ICE)
    resets = [{}, {}, {"seed": 7}, {}, {"seed": 7, "options": {"level_index": 2}}]
    assert [env.reset(**reset)[1]["level_index"] for reset in resets] == [0, 1, 7, 8, 2]


def test_bad_actions_are_refused():
    env, envs = gymnasium.make(ICE, board=ice.CORNER).unwrapped, gymnasium.make_vec(ICE, 2, board=ice.CORNER)
    with pytest.raises(gymnasium.error.ResetNeeded):
        envs.step([0, 0])
    env.reset()
    envs.reset()
    with pytest.raises(MazeError, match=r"3 \(DOWN\), not -1"):
        env.step(-1)
    with pytest.raises(MazeError, match=r"Episode 1: .* not -1"):
        envs.step([0, -1])
    with pytest.raises(MazeError, match="2 whole numbers"):
        envs.step([0])


def test_the_walker_solves_the_maze_of_its_seed():
    path = shortest_path(make_level("explore", width=11, height=11, seed=5).grid)
    env = gymnasium.make(EXPLORE)
    seen, _ = env.reset(seed=5)
    assert seen["neighbours"].tolist()[:5:2] == [3, 0, 1]
    assert env.step(2)[0]["position"].tolist() == [1, 0]
    results = [
        env.step(list(COMPASS.values()).index((x - last_x, y - last_y))) for (last_x, last_y), (x, y) in pairwise(path)
    ]
    assert [result[1:4] for result in results] == [(0, False, False)] * (len(path) - 2) + [(1, True, False)]


def test_the_walker_cannot_squeeze_between_two_walls_and_runs_out_of_steps():
    env = gymnasium.make(EXPLORE, maze="#S###\n#.###\n##..#\n###.#\n###E#", max_steps=2)
    env.reset()
    env.step(4)
    seen, _, terminated, truncated, _ = env.step(3)
    assert (seen["position"].tolist(), terminated, truncated) == ([1, 1], False, True)
