"""Ways in which a chat might report a path. Each takes any path, right or wrong, as its cells. Model-written."""

import json
from itertools import groupby, pairwise
from typing import NamedTuple

WORDS = {(0, -1): "up", (0, 1): "down", (-1, 0): "left", (1, 0): "right"}
SIDES = {"up": "north", "down": "south", "left": "west", "right": "east"}
ARROWS = {"up": "↑", "down": "↓", "left": "←", "right": "→"}


class Leg(NamedTuple):
    a: tuple
    b: tuple
    word: str
    n: int


def steps(path):
    return [Leg(a, b, WORDS[b[0] - a[0], b[1] - a[1]], 1) for a, b in pairwise(path)]


def legs(path):
    runs = [list(run) for _, run in groupby(steps(path), lambda step: step.word)]
    return [Leg(run[0].a, run[-1].b, run[0].word, len(run)) for run in runs]


def each(form, parts=legs, between="\n", head="", foot=""):
    """A line for each leg or step. `a` and `b` are its ends as (x, y), and `ra` and `rb` as (row, col)."""

    def write(path):
        lines = []
        for i, (a, b, word, n) in enumerate(parts(path), 1):
            side = SIDES[word]
            names = {"side": side, "Side": side.title(), "S": side[0].upper(), "Word": word.title(), "w": word[0]}
            ends = {"a": a, "b": b, "ra": a[::-1], "rb": b[::-1], "arrow": ARROWS[word], "WORD": word.upper()}
            lines.append(form.format(i=i, word=word, n=n, **names, **ends))
        return head.format(a=path[0], b=path[-1]) + between.join(lines) + foot.format(a=path[0], b=path[-1])

    return write


def cells(form="({}, {})", between=" → ", head="", foot=""):
    def write(path):
        ends = {"a": path[0], "b": path[-1], "c": path[1], "y": path[-2]}
        return head.format(**ends) + between.join(form.format(*cell) for cell in path) + foot.format(**ends)

    return write


def sections(titles, write, overlap=1, between="\n\n"):
    def write_all(path):
        cuts = [len(path) * part // 3 for part in range(3)] + [len(path)]
        parts = [path[max(start - overlap, 0) : end] for start, end in pairwise(cuts)]
        return between.join(
            title + write(part) for title, part in zip(titles, parts, strict=True) if len(part) > overlap
        )

    return write_all


def elided(dots, between=" → "):
    def write(path):
        return between.join([str(path[0]), *(f"{dots}{between}" * (leg.n > 1) + str(leg.b) for leg in legs(path))])

    return write


def ranged(form, head=""):
    """A line for each leg, under the numbers of its steps."""

    def write(path):
        lines, first = [], 1
        for _, b, word, n in legs(path):
            numbers = f"{first}-{first + n - 1}" if n > 1 else first
            lines.append(form.format(r=numbers, s="s" * (n > 1), word=word, side=SIDES[word], b=b, n=n))
            first += n
        return head + "\n".join(lines)

    return write


def as_json(make, **options):
    return lambda path: json.dumps(make(path), **options)


def moves(head="", foot="", form="{word}", between=", "):
    return each(form, steps, between, head, foot)


def compass(head="", foot=""):
    return each("{S}{n}", legs, " ", head, foot)


BLOCK, END = "```solution\n", "\n```"

CELL_WORDINGS = {
    "block_bare_pairs": [
        cells("{},{}", " ", BLOCK, END),
        cells("{}, {}", "\n", BLOCK, END),
        cells("{},{}", "; ", BLOCK, END),
        cells("{},{}", ", ", BLOCK, END),
        cells("{} {}", "\n", BLOCK, END),
        cells("{},{}", "→", "Path: "),
        cells("{}, {}", " -> ", BLOCK, END),
        cells("{},{}", "\n", BLOCK + "x,y\n", END),
        cells("- {},{}", "\n"),
        cells("{},{}", " | ", "<answer>", "</answer>"),
        cells("x={}, y={}", "\n", BLOCK, END),
        cells("<{},{}>", " "),
        cells("{},{}", "-", BLOCK, END),
    ],
    "block_header": [
        cells(head=BLOCK + "Entry {a}, exit {b}\n", foot=END),
        cells(head=BLOCK + "Goal: {b}\nStart: {a}\nPath:\n", between="\n", foot=END),
        cells(head=BLOCK + "From {a} to {b}: ", foot=END),
        cells(head=BLOCK + "{a} to {b}\n\n", foot="\nLength: 30" + END),
        cells(head=BLOCK, foot="\nStart: {a}\nEnd: {b}" + END),
        cells(head=BLOCK + "start = {a}\nend = {b}\npath = [", between=", ", foot="]" + END),
        compass(BLOCK + "Start: {a}\nMoves: ", "\nExit: {b}" + END),
        compass(BLOCK + "Start at {a}\n", "\nArrive at {b}" + END),
        compass(BLOCK + "{a} -> {b}\n", END),
        compass(BLOCK + "- Entry: {a}\n- Exit: {b}\n- Route: ", END),
        cells(head=BLOCK + "- Exit: {b}\n- Entry: {a}\n- Route: ", foot=END),
        as_json(lambda path: {"exit": path[-1], "entry": path[0], "path": path}, indent=2),
        as_json(lambda path: {"start": path[0], "path": path, "end": path[-1]}),
        as_json(lambda path: {"path": path, "start": path[0], "end": path[-1]}, indent=1),
    ],
    "closing_legend": [
        cells(foot="\n\nLegend: N, S, E, W"),
        compass(foot="\n\nKey:\n- N: up\n- S: down\n- E: right\n- W: left"),
        compass(foot="\n\n(N north, E east, S south, W west)"),
        compass(foot="\n\nS stands for south and E stands for east, so S3 is three cells down."),
        cells(foot="\n\nI only used up/down/left/right steps."),
        cells(foot="\n\nNo diagonal moves (NE, NW, SE, SW) were needed."),
        compass(foot="\n\nNote: north is y-1, south is y+1, east is x+1 and west is x-1."),
        compass(foot="\n\nDirections used: north, east, south and west."),
        compass(foot="\n\n| Letter | Meaning |\n|---|---|\n| N | up |\n| S | down |\n| E | right |\n| W | left |"),
    ],
    "closing_two_cells": [
        cells(foot="\n\n**Start:** {a}\n**Exit:** {b}"),
        cells(foot="\n\n✅ {a} → {b}"),
        cells(foot="\n\n{a} → {b} in all."),
        compass(foot="\n\nThat takes you from {a} to {b}."),
        compass(foot="\n\nSummary:\n- Entry: {a}\n- Exit: {b}\n- Length: 30"),
        cells(foot="\n\nThe last step, {y} → {b}, leaves the maze."),
        cells(foot="\n\nDead ends I met: (20, 21), (20, 22), (21, 22), (25, 22)"),
        cells(foot="\n\nI also looked at (20, 21) and (20, 22), which lead nowhere."),
        cells(foot="\n\nIn short: {a} → ... → {b}"),
        cells(foot="\n\nIt begins {a} → {c} and winds on from there."),
        cells(foot="\n\nFinal answer: the path above, {a} to {b}."),
        cells(foot="\n\nWalls:\n- (20, 21)\n- (22, 24)\n- (25, 21)"),
        cells(foot=". So the exit {b} can be reached from {a}!"),
        cells(head=BLOCK, foot=END + "\nActually, that was easy: {a} → {b}."),
    ],
    "ellipsis_straight": [
        elided("...", ", "),
        elided("…", " "),
        elided("..", " "),
        elided("⋮", "\n"),
        elided("...", "\n"),
        elided("\\dots", " \\to "),
        elided("(straight on)", " -> "),
        elided("...", ""),
    ],
    "go_dir_to_cell": [
        each("Go {side} to {b}.", between=" "),
        each("{side} to {b}", between=", then ", head="From the entry, walk ", foot="."),
        each("{i}) Follow the corridor {side} as far as {b}"),
        each("* **{Side}** → {b}", head="Start: {a}\n"),
        each("{arrow} {b}"),
        each("Step {i}: move {word} until you reach {b}.", between="\n\n"),
        each("- {b} (going {side})", head="- {a} (start)\n"),
        each("{S} to {b}", between="; "),
        each("Walk {side} until the wall stops you at {b}."),
        each("- {Side} {n} cells, arriving at {b}"),
        each("{i}. {Word} to row {b[1]}, column {b[0]}"),
        each("{i}. {Side}, ending on {rb}", head="Cells are (row, col).\n"),
        each("At {a}, turn {side} and go {n} cells."),
    ],
    "opening_two_cells": [
        cells(head="Entry {a} → exit {b}\n"),
        cells(head="{a} → {b}\n\n"),
        cells(head="I found a way from {a} to {b}: "),
        cells(head="# {a} to {b}\n", between="\n"),
        compass("Solved! {a} → {b}\n\n"),
        compass("Path {a} → {b}: "),
        cells(head="The exit is at {b}, and I began at {a}.\n\n", between=", "),
        cells(head="The path from {a} to {b} is "),
        each("{i}. {Side} to {b}", head="**{a} → {b}**\n\n"),
        each("- {a} → {b}", head="- Start: {a}\n- Exit: {b}\n\n"),
    ],
    "segments": [
        sections(["First: ", "Then: ", "Finally: "], cells()),
        sections(["The top:\n", "Round the block:\n", "Home:\n"], cells(between=", "), overlap=0),
        sections(["The path opens with ", "It carries on through ", "It ends with "], cells(foot="."), between=" "),
        sections(["- A: ", "- B: ", "- C: "], cells(), 0, "\n"),
        sections(["```\n"] * 3, cells(foot="\n```"), 0),
        sections(["## Part 1\n", "## Part 2\n", "## Part 3\n"], compass()),
        sections(["First section: ", "Second section: ", "Last section: "], compass(), between="\n"),
        sections(["**Phase 1**\n", "**Phase 2**\n", "**Phase 3**\n"], each("{i}. {Side} {n}")),
        sections(["Leg A\n", "Leg B\n", "Leg C\n"], each("- {side} to {b}")),
        sections(["Steps 1-10: ", "Steps 11-20: ", "Steps 21-30: "], moves(), between="\n"),
        sections(["", "(I skipped the dead end at (20, 21), (20, 22).)\n", "And on:\n"], cells(), between="\n"),
        sections(["**Upper loop:** ", "**Long corridor:** ", "**To the exit:** "], compass(), between="\n"),
    ],
    "step_from_to": [
        ranged("Step{s} {r}: {side} to {b}"),
        each("From {a} go {side} to {b}.", between=" "),
        each("{a} --{side}--> {b}"),
        each("{i}. {a} to {b} ({n} {side})"),
        each("Step {i}: {a} → {b} [{S}]", steps),
        each("- Move {n} cells {side}, from {a} to {b}"),
        each("{i}. {a} → {b}"),
        each("I went {side} from {a} to {b}", between=", and ", foot="."),
        each("**Leg {i}** — {Side} \u00d7{n}: {a} ⟶ {b}", between="\n\n"),
        each("{i}. At {a}\n   - Go {side}\n   - Now at {b}"),
        each("{Side}: {a} - {b}", head=BLOCK, foot=END),
        as_json(lambda path: [{"from": leg.a, "to": leg.b, "move": leg.word} for leg in legs(path)], indent=2),
    ],
    "table": [
        ranged("| {r} | {word} | {b} |", "| Steps | Direction | Position |\n|---|---|---|\n"),
        cells("  - x: {}\n    y: {}", "\n", "path:\n"),
        each("| {i} | {a} | {b} | {Side} | {n} |", head="| # | From | To | Way | Length |\n|-|-|-|-|-|\n"),
        each("| {n} | {word} |", head="| Count | Move |\n|---|---|\n"),
        each("{i} | {S} | {n}", head="Step | Dir | Distance\n--- | --- | ---\n"),
        each("| {i} | {b[0]} | {b[1]} |", head="| Step | x | y |\n|---|---|---|\n| 0 | {a[0]} | {a[1]} |\n"),
        each("| {i} | {b} | {word} |", steps, head="| Step | Cell | Move |\n|---|---|---|\n| 0 | {a} | start |\n"),
        each("{side}\t{n}"),
        each("{side},{n}", head="direction,steps\n"),
        each("{i}   {Side}   {n}", head="No.   Heading   Cells\n"),
        each("| **{Side}** {arrow} | {n} steps | along the corridor |", head="| Way | Far | Note |\n|-|-|-|\n"),
        each("│ {i} │ {side} │ {n} │", head="┌───┬───┬───┐\n│ # │ dir │ n │\n├───┼───┼───┤\n", foot="\n└───┴───┴───┘"),
        each("| {S}{n} | {b} |", head="| Move | Position |\n|---|---|\n", foot="\n\nTotal: 30 steps."),
    ],
}

MOVE_WORDINGS = {
    "step_ranges": [
        ranged("Step{s} {r}: {side}"),
        ranged("- **Step{s} {r}:** go {word}."),
        ranged("Move{s} {r}: {word} x{n}"),
        ranged("{r}. {word}"),
        ranged("| {r} | {word} |", "| Steps | Direction |\n|---|---|\n"),
        ranged("| {r} | {word} | {n} |", "| Step | Direction | Cells |\n|---|---|---|\n"),
    ],
    "from_to_bullets": [
        each("- {ra} -> {rb} ({word})", steps),
        each("{i}. I am at {ra}, so I move {word}.", steps),
        each("• <|{ra[0]}-{ra[1]}|> to <|{rb[0]}-{rb[1]}|>: <|{word}|>", steps),
        each("Step {i}: At {ra}, go {word} to {rb}", steps),
        each("From {ra} I can only go {word}.", steps),
        each("- Cell {ra}: the way on is {word}", steps),
        each("{i}. {ra}: can't go up, so go {word}", steps),
        each("{i}. Move {word} (up is blocked)", steps),
        each("- {WORD}: {ra} => {rb}", steps),
        each("- From {ra} go {word} to {rb}"),
        each("### Step {i}\nWe are at {ra}. Move **{word}**.", steps, "\n\n"),
    ],
    "leading_arrow": [
        moves("→ ", between=" → "),
        moves("Start → ", " → Goal", between=" → "),
        moves("<|origin|> → ", " → <|target|>", "<|{word}|>", " → "),
        moves("Moves:\n", form="➡️ {Word}", between="\n"),
        moves("⇒ "),
        moves("Answer → ", between=" "),
        moves(form="  -> {word}", between="\n"),
        moves("S → ", between=" → "),
        moves(form="{i}. → {WORD}", between="\n"),
        moves(form="{arrow} {word}", between="\n"),
    ],
    "notes_join_answer": [
        lambda path: each("{i}. {ra} → {rb}: {word}", steps)(path) + moves("\n")(path),
        lambda path: each("* {word}", steps)(path) + moves("\n\n", between=" ")(path),
        lambda path: each("From {ra} go {word}", steps)(path) + moves("\n\n", form="<|{word}|>", between="")(path),
        lambda path: each("{word}", steps)(path) + moves("\n\nIn one line: ")(path),
        lambda path: moves(foot="\n\n")(path) + each("- {Word} takes us to {rb}", steps)(path),
        lambda path: moves("This gives ", "\n\n")(path) + moves(form="{w}", between=" ")(path),
        lambda path: each("| {i} | {word} |", steps)(path) + moves("\n**", "**")(path),
        moves("- The origin has a wall on the left\n- The only opening is down\n\n"),
        moves("1. I can move up, down, left or right\n2. The target is further down\n3. Path: "),
    ],
    "tagged": [
        moves("I could go up, down, left, right.\n<ANSWER>\n", "\n</ANSWER>\nNot left, left."),
        moves("Try up, up.\n$$\\boxed{{\\text{{", "}}}}$$"),
        moves("Try up, up. <final_answer>", "</final_answer>"),
        moves("up, up, up is blocked.\n\n**Final Answer**\n\n"),
        moves("Choices: left, right. The answer is ", "."),
        moves("Options:\n1. up\n2. down\n3. left\n4. right\n\nSo I pick:\n\n**", "**"),
        moves("The possible moves are up, down, left, right.\n\n"),
        moves("[ANSWER]", "[/ANSWER]", "{w}", " "),
        moves("The moves are ", ".\n\nThe final answer is $\\boxed{{7}}$"),
        moves("Up: wall. Left: wall.\nAnswer: `", "`"),
    ],
    "other_think_tags": [
        moves("<reasoning>up, up, up</reasoning>"),
        moves("[THINK]up, up, up[/THINK]"),
        moves("◁think▷up, up◁/think▷"),
        moves("<|begin_of_thought|>up, up<|end_of_thought|><|begin_of_solution|>", "<|end_of_solution|>"),
        moves("<|channel|>analysis<|message|>up, up<|end|><|start|>assistant<|channel|>final<|message|>"),
        moves("<seed:think><answer>up, up</answer></seed:think>\n"),
        moves("<Thought>up, up</Thought>", "\n<reflection>Or left, left?</reflection>"),
        moves("<|START_THINKING|>up, up<|END_THINKING|><|START_RESPONSE|>", "<|END_RESPONSE|>"),
        moves("<scratchpad>\nup, up\n</scratchpad>\n"),
    ],
    "start_of_turn_token": [
        moves(foot="<|im_end|>\n<|im_start|>assistant\n", form="{w}", between=" "),
        moves("<|start_header_id|>assistant<|end_header_id|>\n\n", "<|eot_id|>", "<|{word}|>", ""),
        moves("<s>", "</s><s>", "{w}", " "),
        moves(foot="<end_of_turn>\n<start_of_turn>model", form="{w}", between=" "),
        moves(foot="<\uff5cbegin\u2581of\u2581sentence\uff5c>", form="<|{word}|>", between=""),
        moves(foot="<|im_sep|><|startoftext|>", form="<|{word}|>", between=""),
    ],
}
