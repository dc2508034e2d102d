from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from maze_mcp.answers import STEP_NAMES, STEPS, Unreadable, final_text, read_route
from maze_mcp.grid import COMPASS

SIDES = {step: side for side, step in COMPASS.items()}


def letters(text, **options):
    return "".join(STEP_NAMES[step][0].upper() for step in read_route(text, **options).steps())


def reason(text, **options):
    with pytest.raises(Unreadable) as raised:
        read_route(text, **options)
    return raised.value.verdict.reason


DDRRRU = [
    "down,down,right,right,right,up",
    "Down Down RIGHT right Right UP",
    "south; south; east; east; east; north",
    "down\r\ndown\r\nright\r\nright\r\nright\r\nup\r\n",
    "down -> down -> right -> right -> right -> up",
    "down → down → right → right → right → up",
    "D → D → R → R → R → U",
    "down-down-right-right-right-up",
    "<|down|><|down|><|right|><|right|><|right|><|up|>",
    "<|down|> <|down|> <|right|> <|right|> <|right|> <|up|><|im_end|>",
    "<|down|><|down|><|right|><|eot_id|><|right|><|right|><|up|><|endoftext|></s>",
    "<|down|><|down|><|right|><|right|><|right|><|up|><\uff5cend\u2581of\u2581sentence\uff5c>",
    "↓↓→→→↑",
    "⬇\ufe0f ⬇\ufe0f ➡\ufe0f ➡\ufe0f ➡\ufe0f ⬆\ufe0f",
    "down, ↓, →, R, <|right|>, north",
    "DDRRRU",
    "```solution\nDDRRRU\n```\n\\boxed{\\text{Solved}}",
    "```solution\nLL\n```\n<answer>d d r r r u</answer>",
    "\x1b[32mdown, down, right, right, right, up\x1b[0m",
    "ddrrru",
    "d, d, r, r, r, u",
    "SSEEEN",
    "The path is DDRRRU, we see.",
    # Counts
    "D2 R3 U",
    "D2R3U1",
    "2D3RU",
    "2 D 3 R 1 U",
    "Dx2, Rx3, U",
    "down x2, right x3, up",
    "down \u00d72 right \u00d7 3 up",
    "down 2 right 3 up 1.",
    "down*2, right*3, up",
    "↓2 →3 ↑",
    "down - 2, right=3, up",
    "2 down 3 right 1 up",
    "2 down, 3 right, up",
    "down, down, 3 right, up",
    "2x down, 3x right, 1x up",
    "down (2), right (3), up (1)",
    "down (2 steps), right (3 steps), up (1 step)",
    "down 2 → right 3 → up",
    "2 down → 3 right → 1 up",
    "down twice, right three times, up once",
    "Go 2 steps down, then 3 steps to the right, and finally 1 step up.",
    "Move 2 down, move 3 right, move 1 up",
    "down, down, left x0, right x3, up",
    "down, down, right, right, right, up (6 moves)",
    "down, down, right, right, right, up (7 steps)",
    "down, down, right, right, right, up\n6 moves in all.",
    "It takes 6 moves:\ndown, down, right, right, right, up",
    "Attempt 2: down, down, right, right, right, up",
    # Markdown, JSON and LaTeX
    "1. down\n2. down\n3. right\n4. right\n5. right\n6. up",
    "1) down 2) down 3) right 4) right 5) right 6) up",
    "Steps:\n\n1. **Down** x2\n\n2. **Right** x3\n\n3. **Up**\n\nDone!",
    "1. 2 down\n2. 3 right\n3. 1 up",
    "- down 2.\n- right (3)\n- up 1.",
    "1. down 2\n2. right 3\n3. up 1",
    "Step 1: down\nStep 2: down\nStep 3: right x3\nStep 4: up",
    "**Step 1:** Move down 2 cells\n**Step 2:** Move right 3 cells\n**Step 3:** Move up",
    "- down\n- down\n* right\n* right\n• right\n+ up",
    "1. Down (into the maze)\n2. Down\n3. Right x3 - along the corridor\n4. Up, to the exit",
    "1. Move down to (1, 1)\n2. Move down to (1, 2)\n3. Move right x3 to (4, 2)\n4. Move up to (4, 1)",
    "Down (↓), Down (↓), Right (→), Right (→), Right (→), Up (↑)",
    "- ↓ Down\n- ↓ Down\n- → Right\n- → Right\n- → Right\n- ↑ Up",
    "| Step | Move |\n|---|---|\n| 1 | down |\n| 2 | down |\n| 3 | right x3 |\n| 4 | up |",
    "**Answer:** `down`, `down`, *right*, _right_, **right**, __up__",
    '{"moves": ["down", "down", "right", "right", "right", "up"], "length": 6}',
    "['down', 'down', 'right', 'right', 'right', 'up']",
    '[["down", 2], ["right", 3], ["up", 1]]',
    '[{"direction": "down", "steps": 2}, {"direction": "right", "steps": 3}, {"direction": "up", "steps": 1}]',
    "<answer>down, down, right, right, right, up</answer>",
    r"$\boxed{\text{down} \to \text{down} \to \text{right} \times 3 \rightarrow \text{up}}$",
    r"\[ \left( \downarrow \downarrow \rightarrow \rightarrow \rightarrow \uparrow \right) \]",
    # Prose around the list
    "down, down, then right, right, right, and up.",
    "down, down, right, right, right, then up to the exit.",
    "I think the right path is: down, down, right, right, right, up. That should be right.",
    "All right, down, down, right, right, right, up",
    "That's right, down, down, right, right, right, up",
    "I hope that this is right\n\ndown, down, right, right, right, up",
    "down, down, right, right, right, up\n\nRight at the end is the exit.",
    "down\ndown\nright\nright\nright\nup\nRight, that is all.",
    "DDRRRU\nRight, that is all.",
    "Right, <|down|><|down|><|right|><|right|><|right|><|up|>, right?",
    "<|down|><|down|><|right|><|right|><|right|><|up|> leads to <|target|>.",
    "From S, down, down, right, right, right, up. That reaches E.",
    "DDRRRU. I looked left and right, and it runs right down the middle to the bottom right, down there.",
    "DDRRRU. Each move goes up, down, left, or right. THE END, as the RULES say.",
    "down, down, right, right, right, up\n\n- Down avoids the wall\n- Right: it is open",
    "1. **DOWN** x2 → stops at the wall\n2. **RIGHT** x3 → stops again\n3. **UP** → exit",
    "S → down → down → right → right → right → up → E",
    "D, D, R, R, R, U; U-turns are not needed.",
    "D2 R3 U1 (U=up, D=down, L=left, R=right)",
    "S2 E3 N1\n\nwhere N = north, S = south, E = east, W = west.",
    "DDRRRU. The exit is at the lower right, up against the wall.",
    "DDRRRU. The target lies north-east of the start.",
    "DDRRRU. You will want a follow-up, right?",
    "From <|0-0|>, <|down|><|down|><|right|><|right|><|right|><|up|>",
    "Move <|down|><|down|><|right|><|right|><|right|><|up|> to <|target|>",
    "<|down|><|down|><|right|><|right|><|right|><|up|>\n\n<|target|> is reached.",
    "<|begin_of_box|>down, down, right, right, right, up<|end_of_box|><|user|>",
    "1. Move down 2 steps to (1, 2).\n2. Move right 3 steps to (4, 2).\n3. Move up 1 step to (4, 1).",
    # Corrected and repeated
    "left, left, up. No, wait: down, down, right, right, right, up",
    "left, left (wrong)\ndown, down, right, right, right, up",
    "<|up|><|banana|> was wrong. <|down|><|down|><|right|><|right|><|right|><|up|>",
    "```\nLLU\n```\n```\nDDRRRU\n```",
    "DDRRRU\n\nFinal answer: DDRRRU",
    "DDRRRU (down, down, right, right, right, up)",
    "D2 R3 U\n\nD2 R3 U",
    "DDRRRU\ndown, down, right, right, right, up",
    # Thinking and blocks
    "<think>left, left</think>DDRRRU",
    "left, left</think>up, up</think>\nDDRRRU",
    "<think>```solution\nLL\n```</think>DDRRRU",
    "```solution\nLL\n```\nOr rather:\n```solution\nDDRRRU\n```\nNot left, left.",
    "Here:\n```Solution\nd d r r r u\n```",
    "```solution down,down,right,right,right,up```",
    "~~~solution\nD2 R3 U\n~~~",
    "```solution\nD2 R3 U",
    "```solution\nFrom S to E:\nD2 R3 U\n```",
    "```solution\nMoves (N/S/E/W): S2 E3 N1\n```",
    "```solution\nNew path: S2 E3 N1\n```",
    "```solution\nWe go S2 E3 N1\n```",
    "```solution\n(1, 0) DDRRRU (4, 1)\n```",
    "```solution\nDDRRRU\n```\nI put it in a ```solution``` block, as the ```solution rule says.",
    "```solution\ndown, down  # keep left\nright, right, right (a corridor)\nup.\n```",
    "```solution\ndown, down, right, right, right, up\nThis is the right path.\n```",
]


@pytest.mark.parametrize("text", DDRRRU)
def test_moves_are_read_as_a_person_reads_them(text):
    assert letters(text) == "DDRRRU"
    assert letters(text, cells=True, diagonals=True) == "DDRRRU"


@pytest.mark.parametrize(
    ("text", "moves"),
    [
        ("left", "L"),
        ("Not up. I would go left.", "L"),
        ("R3", "RRR"),
        ("3 right", "RRR"),
        ("Go down, then right.", "DR"),
        ("down, down. Sorry, I mean <|up|>", "U"),
        ("down, right\ndown, right", "DRDR"),
        ("left, left\n\nleft, left", "LLLL"),
        ("down, right (3 steps)", "DRRR"),
        ("NE", "UR"),
        ("The answer is right, down", "RD"),
        ("The answer is right right down", "RRD"),
        ("The moves are right,\ndown, down", "RDD"),
        ("down 2, right 3. Down is the way.", "DDRRR"),
    ],
)
def test_short_answers(text, moves):
    assert letters(text) == moves


@pytest.mark.parametrize(
    "text",
    [
        "(1, 0), (1, 1), (2, 1)",
        "(1,0)(1,1)(2,1)",
        "[[1, 0], [1, 1], [2, 1]]",
        '{"path": [{"x": 1, "y": 0}, {"y": 1, "x": 1},\n {\n  "x": 2,\n  "y": 1\n }]}',
        "(x=1, y=0) -> (x=1, y=1) -> (x=2, y=1)",
        "(1, 0) → (1, 1) → (2, 1)",
        "Entry (1, 0) → (1, 1) → Exit (2, 1)",
        "(1, 0) ↓ (1, 1) → (2, 1)",
        "(1, 0) ➝ (1, 1) ==> (2, 1)",
        "(1, 0) START → (1, 1) → (2, 1) EXIT",
        "(1, 0) [entry] → (1, 1) → (2, 1) [exit]",
        "Exit: (2, 1)\n\n(1, 0), (1, 1), (2, 1)",
        "Entry: (1, 0)\n\n(1, 1), (2, 1)",
        "1. (1, 0) entry\n2. (1, 1) turn east\n3. (2, 1) exit",
        "(1, 0) S (1, 1) E (2, 1)",
        "1. (1, 0)\n2. (1, 1)\n3. (2, 1)",
        "- **(1, 0)** is the entry\n- (1, 1)\n- (2, 1) is the exit",
        "(1, 0) (entry) -> (1, 1) -> (2, 1) (exit)",
        "Path: (1, 0), (1, 1), (2, 1)\nI reached (98, 99).",
        "Path: (1, 0), (1, 1), (2, 1)\n\n(98, 99) is far away.",
        "Path: (1, 0), (1, 1), (2, 1). It leads from (1, 0) to (2, 1), which is right.",
        "up, up. No: (1, 0), (1, 1), and (2, 1)",
        "(1, 0), (1, 1), (2, 1)\n\n(1, 0), (1, 1), (2, 1)",
        r"$\left(1, 0\right) \rightarrow \left(1, 1\right) \rightarrow \left(2, 1\right)$",
        "```solution\n(1, 0)\n(1, 1)\n(2, 1)\n```\nNot (5, 5), (6, 6).",
    ],
)
def test_cells(text):
    route = read_route(text, cells=True, diagonals=True)
    assert (route.cells, route.moves) == (((1, 0), (1, 1), (2, 1)), ())


def test_cells_in_line_stand_for_the_run_between():
    route = read_route("(1,0) (1,2) (1,2) (-1,2) (0,3) (5,5)", cells=True)
    assert list(route.steps()) == [(0, 1), (0, 1), (-1, 0), (-1, 0), (1, 1), (5, 2)]


@pytest.mark.parametrize(
    ("text", "sides"),
    [
        ("S, NE, SW2", "S NE SW SW"),
        ("SNE", "S N E"),
        ("south, north-east, Southwest, down-right", "S NE SW SE"),
        ("↘ ↖", "SE NW"),
        ("S, S. The exit is in the SE corner.", "S S"),
    ],
)
def test_diagonals(text, sides):
    assert " ".join(SIDES[step] for step in read_route(text, diagonals=True).steps()) == sides


@pytest.mark.parametrize(
    "text",
    [
        "",
        "I solved it!",
        "<think>down, down",
        "</think>up, up<think>",
        "up, up</think>",
        "<|im_end|>",
        "R0",
        "We see a dull, upright setup; it's new.",
        "up, up\n```solution\n```",
        "THE END",
        "I give up.",
        "<|u",
    ],
)
def test_no_answer(text):
    assert reason(text) == "no_answer"


@pytest.mark.parametrize(
    "text",
    [
        "<|up|><|banana|><|up|>",
        "<|up|> <|banana|>",
        "<|banana|><|up|>",
        "<|up|><|target|>",
        "up, <|up_wall|>, up",
        "<|banana|>",
        "north, northeast",
        "(1, 0), (1, 1)",
        "```solution\nup, banana, up\n```",
    ],
)
def test_malformed(text):
    assert reason(text) == "malformed"


def test_a_malformed_item_is_named():
    with pytest.raises(Unreadable, match=r"Item 2 .*<\|banana\|>"):
        read_route("<|up|><|banana|>")


def test_final_text():
    assert [final_text(text) for text in ("a", "<think>a</think>b", "a</think>b<think>")] == ["a", "b", None]


@pytest.mark.parametrize("text", ["R99999999999", "R" + "9" * 9000, "9" * 9000 + " right", f"(0,0) ({'9' * 9000},0)"])
def test_huge_counts_are_never_spelled_out(text):
    assert list(islice(read_route(text, cells=True).steps(), 50)) == [STEPS["right"]] * 50


def survives(text, **options):
    try:
        route = read_route(text, **options)
    except Unreadable as error:
        return error.verdict.reason in ("no_answer", "malformed")
    return bool(route.cells) != bool(route.moves)


@pytest.mark.parametrize(
    "unit", [" ", "\n", "1", "1 ", "(", "<|", "`", "```solution", "Rx", "-", ")\n", "\n1.", "a ", "a → "]
)
def test_long_floods_end(unit):
    """Work that grew with the square of the length would run into the suite's time limit."""
    flood = unit * (150_000 // len(unit))
    assert survives(f"1. up {flood}! (1,{flood} down", cells=True)


ITEMS = ["up", "Down", "R", "SE", "(1, 2)", "→", "↘", "<|up|>", "<|x|>", "\u017fouth", "3", "x", "0", " moves", "then"]
fragments = st.sampled_from([*ITEMS, *", \n-()", "\n\n", "1.", "```solution", "```", "</think>"])


@given(st.lists(st.lists(fragments | st.text(max_size=3), max_size=20).map("".join), max_size=10), st.booleans())
def test_no_text_crashes_the_reader(texts, explore):
    assert all(survives(text, cells=explore, diagonals=explore) for text in texts)


@given(
    st.lists(st.sampled_from(list(STEPS)), min_size=2, max_size=30),
    st.sampled_from([str, str.upper, str.title, "<|{}|>".format, "**{}**".format, lambda word: word[0].upper()]),
    st.sampled_from([",", ", ", " ", "\n", " -> ", " → ", "\n- "]),
    st.sampled_from(["{}", "Left, left is not right. Answer: {}. Right?", "<think>up up</think>{}<|im_end|>"]),
)
def test_any_route_in_any_style_reads_back(words, spell, separator, frame):
    route = read_route(frame.format(separator.join(map(spell, words))))
    assert list(route.steps()) == [STEPS[word] for word in words]


@pytest.mark.parametrize(
    "form",
    ["down, right 12, ", "DRRRRRRRRRRRR", r"\text{down} \text{R12} ", "D\nR12\n", "1 down, 12 right, ", "D1 R12 "],
)
def test_a_long_answer_is_read_whole(form):
    steps = list(read_route(f"<answer>{form * 5000}D</answer>").steps())
    assert steps == ([STEPS["down"]] + [STEPS["right"]] * 12) * 5000 + [STEPS["down"]]


def test_an_answer_past_the_limit_is_refused():
    assert reason("R" * (2**24 + 1)) == "malformed"
