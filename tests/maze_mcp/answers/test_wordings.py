"""A path is read the same in a chat's own words, whether it is right or wrong."""

import json
from itertools import islice
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from maze_mcp import make_level
from maze_mcp.answers import Unreadable, read_route
from maze_mcp.games import read_level
from maze_mcp.games.replay import steps_along
from maze_mcp.games.search import shortest_path
from tests.maze_mcp.answers.wordings import CELL_WORDINGS, MOVE_WORDINGS, WORDS

CASES = [json.loads(line) for line in Path(__file__).with_name("chat_answers.jsonl").read_text("utf-8").splitlines()]
ONE_PATH = json.loads(Path(__file__).with_name("one_path.json").read_text("utf-8"))
LEVELS = [make_level("explore", width=9, height=9, seed=seed) for seed in range(8)]


def named(wordings):
    return {f"{kind}-{place}": write for kind, some in wordings.items() for place, write in enumerate(some)}


MOVES, ALL = named(MOVE_WORDINGS), named(CELL_WORDINGS | MOVE_WORDINGS)
CORRECTIONS = [
    "\n\nWait, that is wrong. Here it is again.\n\n",
    "\n\nFinal answer:\n",
    "\n\nOn second thought, one of those steps fails.\n\n**Corrected path:**\n\n",
]


def walked(start, steps):
    path = [start]
    for dx, dy in steps:
        path.append((path[-1][0] + dx, path[-1][1] + dy))
    return path


@st.composite
def wrong_paths(draw):
    """A maze, its right path, and that path with one step changed, dropped or added, so that it ends elsewhere."""
    level = draw(st.sampled_from(LEVELS))
    right = shortest_path(level.grid)
    steps = steps_along(right)
    place, cut = draw(st.integers(0, len(steps))), draw(st.integers(0, 1))
    new = draw(st.lists(st.sampled_from(list(WORDS)), max_size=1))
    wrong = walked(right[0], steps[:place] + new + steps[place + cut :])
    return level, right, wrong[:-1] if wrong[-1] == right[-1] else wrong


@pytest.mark.parametrize("case", CASES, ids=[case["kind"] for case in CASES])
def test_chat_answers_get_their_verdicts(case):
    assert read_level(case["maze"], case["game"]).judge(case["answer"]).valid == case["valid"]


@pytest.mark.parametrize("moves", ["down down down right right up up", "right down left", "right"])
def test_one_path_in_many_words(moves):
    options = {"cells": True, "diagonals": True, "start": (1, 0)} if "up" in moves else {"start": (0, 0)}
    for text in ONE_PATH[moves]:
        assert [WORDS.get(step) for step in read_route(text, **options).steps()] == moves.split(), text


@pytest.mark.parametrize("text", ONE_PATH["withdrawn"])
def test_a_right_path_that_is_withdrawn_does_not_count(text):
    level = read_level(next(case["maze"] for case in CASES if case["kind"] == "leading_arrow"))
    assert level.judge("right, down, left").valid and not level.judge(text).valid


@pytest.mark.parametrize("name", ALL)
def test_a_right_path_is_right_in_every_wording(name):
    for level in LEVELS[:3]:
        path = shortest_path(level.grid)
        verdict = level.judge(text := ALL[name](path))
        assert (verdict.reason, list(verdict.trail)) == ("ok", path), text


@pytest.mark.parametrize("name", MOVES)
@pytest.mark.parametrize("steps", [[(1, 0)], [(0, 1), (0, 1)], [(1, 0), (0, 1), (-1, 0)], [(0, 1), (1, 0)] * 3])
def test_short_lists_of_moves_are_read_in_every_wording(name, steps):
    text = MOVES[name](walked((2, 1), steps))
    assert list(islice(read_route(text, start=(2, 1)).steps(), 99)) == steps, text


@settings(max_examples=8)
@given(wrong_paths())
def test_a_wrong_path_stays_wrong_in_every_wording(paths):
    level, _, wrong = paths
    assert [name for name, write in ALL.items() if level.judge(write(wrong)).valid] == []


@settings(max_examples=200)
@given(wrong_paths(), st.sampled_from(list(ALL)), st.sampled_from(CORRECTIONS), st.sampled_from(list(ALL)))
def test_a_right_draft_does_not_save_a_wrong_final_answer(paths, draft, correction, final):
    level, right, wrong = paths
    assert not level.judge(ALL[draft](right) + correction + ALL[final](wrong)).valid


@pytest.mark.parametrize(
    "text",
    [
        "[THINK]right, down",
        "<reasoning>right, down",
        "<Thinking>\n<answer>right, down</answer>",
        "<|channel|>analysis<|message|>right, down",
        "<thought>up</thought><thought>right, down",
        "I might go right, down.\n<answer>infeasible</answer>",
        "I might go right, down.\n\nFinal answer: there is no path.",
        "Solved: (1, 0) → (7, 8)!",
    ],
)
def test_a_draft_or_a_claim_is_no_answer(text):
    with pytest.raises(Unreadable) as raised:
        read_route(text, cells=True, start=(1, 0))
    assert raised.value.verdict.reason == "no_answer"


@pytest.mark.parametrize("last", ["north to (3, 5)", "south 4 to (3, 5)\n- east to (5, 5)", "south to (4, 5)"])
def test_moves_and_cells_that_disagree_are_malformed(last):
    with pytest.raises(Unreadable, match="do not lead to the cells"):
        read_route(f"- south to (1, 3)\n- east to (3, 3)\n- {last}", cells=True, start=(1, 0))


def test_a_turn_that_the_model_writes_for_its_user_is_no_part_of_the_answer():
    assert list(read_route("r d<|im_start|>user\nAnd up, up?").steps()) == [(1, 0), (0, 1)]


def test_a_slide_is_one_move_however_far_it_goes():
    assert list(read_route("1. RIGHT to (0, 5)\n2. DOWN to (4, 5)").steps()) == [(1, 0), (0, 1)]
