import json

import pytest
from rapidfuzz.distance import Levenshtein

from maze_mcp.errors import MazeError
from maze_mcp.games import make_level, read_level
from tests.support.needs import reference

MAZE = "# #####\n#   # #\n### # #\n#     #\n##### #"
MARKED = "#.#####\n#...# #\n###.# #\n#  ...#\n#####.#"
INNER = ["right", "right", "down", "down", "right", "right"]


def judge(answer, **options):
    return read_level(MAZE, **options).judge(answer)


def redrawn(row, text):
    rows = MARKED.split("\n")
    rows[row] = text
    return "\n".join(rows)


def test_the_reference_mazes_are_reproduced():
    cases = [json.loads(line) for line in reference("ascii-mazes.jsonl").read_text(encoding="utf-8").splitlines()]
    assert len(cases) == 16
    for case in cases:
        size = {name: case[name] for name in ("width", "height", "seed")}
        marked, directional = make_level("ascii", **size), make_level("ascii", **size, directional_mode=True)
        assert marked.as_text().split("\n")[2:-2] == case["maze"]
        assert marked.solution().answer.split("\n") == case["solution"]
        assert directional.solution().answer.split(",") == case["directions"]
        assert marked.judge("\n".join(case["solution"])).scores["exact"]
        assert directional.judge(",".join(case["directions"])).scores["exact"]


def test_the_labels_point_at_the_openings():
    assert read_level(MAZE).as_text() == f"START\n v\n{MAZE}\n     ^\n FINISH"
    assert make_level("ascii", width=1, height=1).as_text() == "START\n v\n# #\n# #\n# #\n ^\nFINISH"


@pytest.mark.parametrize(
    "answer",
    [
        f"```solution\n{MAZE}\n```\nBetter:\n```solution\nSTART\n v\n{MARKED}\n     ^\n FINISH\n```",
        f"### The maze\n{MAZE}\n\n{MARKED}\n\n### Check\nIt is right.\n{MAZE}",
        "1. Here:\r\n   ```\r\n   " + MARKED.replace("\n", "  \r\n   ") + "\r\n   ```",
        "```solution\n" + MARKED.replace("\n", "\n\n").replace(" ", "\u00a0") + "\n```",
    ],
)
def test_a_marked_grid_is_found_in_any_frame(answer):
    verdict = judge(answer)
    assert (verdict.valid, verdict.scores["exact"], verdict.scores["distance"]) == (True, True, 0)


@pytest.mark.parametrize(
    ("answer", "reason", "fault", "distance"),
    [
        (redrawn(2, "###.###"), "ok", None, 1),
        (redrawn(0, "# #####"), "wrong_start", (1, 0), 1),
        (redrawn(4, "##### #"), "not_at_exit", (5, 3), 1),
        (redrawn(2, "### # #"), "not_adjacent", (3, 1), 1),
        (redrawn(1, "#.....#"), "hit_wall", (4, 1), 2),
        (redrawn(3, "#.....#"), "malformed", (3, 3), 2),
        (redrawn(1, "#...#.#"), "malformed", (5, 1), 1),
        (MAZE.replace(" ", "."), "malformed", (3, 3), 4),
        (MAZE, "no_answer", None, 9),
        ("I give up.", "no_answer", None, 39),
        ("D1 R2 D2 R2 D1", "ok", None, 39),
    ],
)
def test_dots_are_replayed_on_the_true_maze(answer, reason, fault, distance):
    verdict = judge(answer)
    assert (verdict.reason, verdict.fault, verdict.scores["distance"]) == (reason, fault, distance)
    assert not verdict.scores["exact"]


def test_the_thresholds_of_the_distance():
    scores = judge(redrawn(3, "#.....#")).scores
    missed = [name for name, met in scores.items() if name.startswith("within") and not met]
    assert missed == ["within_1", "within_5_percent"]  # 2 edits of 39 characters
    assert len(scores) == 10


@pytest.mark.parametrize("before", range(4))
@pytest.mark.parametrize("after", range(5))
def test_the_ends_of_a_list_of_moves_may_be_a_little_off(before, after):
    verdict = judge(",".join(["down"] * before + INNER + ["down"] * after), directional_mode=True)
    accepted = (before <= 1 and after <= 3) or (before, after) == (2, 2)
    assert (verdict.valid, verdict.scores["exact"], verdict.length) == (accepted, accepted, 8 if accepted else None)


def test_a_detour_is_valid_and_not_exact():
    verdict = judge("D R2 D2 L R3 D", directional_mode=True)
    assert (verdict.valid, verdict.scores, verdict.length, verdict.optimal_length) == (True, {"exact": False}, 10, 8)


@pytest.mark.parametrize(("answer", "step"), [("D R2 D3", 6), ("R2 D3", 5)])
def test_the_fault_is_named_where_the_player_went_wrong(answer, step):
    verdict = judge(answer, directional_mode=True)
    assert (verdict.reason, verdict.trail[-1], verdict.fault) == ("hit_wall", (3, 3), (3, 4))
    assert verdict.message.startswith(f"Step {step}, down from row 3, column 3")


def test_openings_may_lie_in_the_sides_even_with_trimmed_line_ends():
    level = read_level("#####\n    #\n###\n#####", directional_mode=True)
    assert level.solution().answer == "right,right,right,down,right"
    assert level.judge("R2 D R2").valid
    assert read_level(level.prompt()).as_text() == level.as_text()


@pytest.mark.parametrize(
    ("text", "cause"),
    [("hello", "no maze"), ("# #\n# #\n###", "has 1"), (f"START\n{MAZE}".replace("### #", "###x#", 1), "Line 4.*'x'")],
)
def test_a_bad_maze_is_refused_with_its_cause(text, cause):
    with pytest.raises(MazeError, match=cause):
        read_level(text, "ascii")


def test_the_distance_is_exact_at_100_rooms_a_side():
    level, other = (make_level("ascii", width=100, height=100, seed=seed) for seed in (1, 2))
    scores = level.judge(other.marked_grid()).scores
    assert scores["distance"] == Levenshtein.distance(other.marked_grid(), level.marked_grid())
    assert "distance_capped" not in scores


def test_a_capped_distance_says_so_and_claims_no_more_than_is_known():
    level, other = (make_level("ascii", width=170, height=170, seed=seed) for seed in (1, 2))
    far, near = (level.judge(grid).scores for grid in (other.marked_grid(), level.marked_grid().replace(" ", "#", 3)))
    assert far["distance_capped"] and 20 < far["distance"] < Levenshtein.distance(
        other.marked_grid(), level.marked_grid()
    )
    assert (far["within_20"], far["within_20_percent"]) == (False, None)
    assert (near["distance"], near["within_5"], "distance_capped" in near) == (3, True, False)
