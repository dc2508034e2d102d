"""The one answer reader: from a model's text to moves or cells. docs/answers.md states its rules."""

import re

from maze_mcp.answers.framing import answer_text, final_text
from maze_mcp.answers.items import CELL, scan, undecorated
from maze_mcp.answers.lists import groups, last_list, whole_block
from maze_mcp.answers.meaning import route_of
from maze_mcp.answers.route import STEP_NAMES, STEPS, Route, Stretch, Unreadable

__all__ = ["STEPS", "STEP_NAMES", "Route", "Stretch", "Unreadable", "answer_text", "final_text", "read_route"]

_ONLY_LETTER_MOVES = re.compile(r"(?:[udlrx\d_]|[^\w|])*+|(?:[nsewx\d_]|[^\w|])*+", re.IGNORECASE)
_COMMENT = re.compile(r"(?:#|//) [^\n]*+")


def read_route(text: str, *, cells: bool = False, diagonals: bool = False) -> Route:
    """The route that a reply gives as its answer, in time linear in its length. Raises Unreadable."""
    answer, fenced = answer_text(text)
    answer = undecorated(_COMMENT.sub("", answer) if fenced else answer)
    prose = not fenced and not _ONLY_LETTER_MOVES.fullmatch(answer)
    found = groups(scan(answer, cells=cells, diagonals=diagonals, prose=prose))
    if entries := whole_block(found) if fenced else last_list(found):
        return route_of(entries)
    if re.search(CELL, answer):
        raise Unreadable("malformed", "The answer gives cells, but this game takes moves: up, down, left, right.")
    wanted = "moves or cells" if cells else "moves"
    raise Unreadable("no_answer", f"The {'solution block' if fenced else 'reply'} holds no {wanted}.")
