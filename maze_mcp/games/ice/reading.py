"""Text to a board. Every refusal names its place."""

import re
from collections.abc import Sequence
from itertools import pairwise

from maze_mcp.errors import MazeError
from maze_mcp.games.drawings.rows import grid_rows, without_spacing
from maze_mcp.games.ice.board import MAX_PIECES, MAX_SIDE, Board

SYMBOLS = "#.eab"
LEGEND = "# wall, . ice, e exit, a piece, b piece on an exit"

_WORD = re.compile(r"[cdf-z][a-z]|[a-z][cdf-z]")


def looks_like_a_board(text: str) -> bool:
    """Whether it has a piece, or an exit without the `s` of a maze that is explored. Words in titles do not count."""
    rows = [row for _, row in grid_rows(text, SYMBOLS) if "#" in row and not _WORD.search(row)]
    marks = set("".join(rows))
    return not marks.isdisjoint("ab") or ("e" in marks and marks.isdisjoint("sS"))


def read_board(text: str) -> Board:
    """The board in a file or a message, with or without spaces between its cells."""
    lines = grid_rows(text, SYMBOLS)
    for (number, row), (next_number, next_row) in pairwise(lines):
        if next_number > number + 1 and set(row + next_row) <= set("# "):
            raise MazeError(f"A second board begins at line {next_number}. Give one, or several as a JSON level file.")
    return _build(lines)


def last_board(prose: str) -> Board:
    """The last of the boards that stand on lines of their own in a longer text."""
    boards = re.findall(rf"(?m)(?:^#[{SYMBOLS} ]*#$\n?){{3,}}", prose)
    return read_board(boards[-1] if boards else "")


def board_from_rows(rows: Sequence[str]) -> Board:
    return _build([(number, row.strip()) for number, row in enumerate(rows, 1)])


def _build(rows: list[tuple[int, str]]) -> Board:
    if not rows:
        raise MazeError(f"There is no ice board here. A board is rows of these symbols: {LEGEND}.")
    lines = [(f"Line {number}", row) for number, row in without_spacing(rows)]
    _check_symbols(lines)
    _check_shape(lines)
    _check_border(lines)
    cells = "".join(row for _, row in lines)
    board = Board(
        width=len(lines[0][1]) - 2,
        height=len(lines) - 2,
        walls=bytes(symbol == "#" for symbol in cells),
        exits=frozenset(cell for cell, symbol in enumerate(cells) if symbol in "eb"),
        start=tuple(cell for cell, symbol in enumerate(cells) if symbol in "ab"),
    )
    _check_pieces(board)
    return board


def _check_symbols(lines: list[tuple[str, str]]) -> None:
    for place, row in lines:
        if stray := re.search(f"[^{SYMBOLS}]", row):
            raise MazeError(
                f"{place}, column {stray.start() + 1} of the board has the unknown symbol {stray[0]!r}. "
                f"The symbols are: {LEGEND}."
            )


def _check_shape(lines: list[tuple[str, str]]) -> None:
    lengths = [len(row) for _, row in lines]
    span = max(dict.fromkeys(lengths), key=lengths.count)
    for place, row in lines:
        if len(row) != span:
            raise MazeError(f"{place} of the board has {len(row)} cells where the other rows have {span}.")
    width, height = span - 2, len(lines) - 2
    if not (1 <= width <= MAX_SIDE and 1 <= height <= MAX_SIDE):
        raise MazeError(
            f"The board is {max(width, 0)} x {max(height, 0)} inside its border; each side must be 1 to {MAX_SIDE}."
        )


def _check_border(lines: list[tuple[str, str]]) -> None:
    for index, (place, row) in enumerate(lines):
        for column in range(len(row)) if index in (0, len(lines) - 1) else (0, len(row) - 1):
            if row[column] != "#":
                raise MazeError(f"{place}, column {column + 1} of the board leaves the border open. Make it a #.")


def _check_pieces(board: Board) -> None:
    pieces, exits = board.positions(board.start), board.positions(sorted(board.exits))
    if not pieces:
        raise MazeError("The board has no piece. Mark one with a, or with b where it stands on an exit.")
    if len(pieces) > MAX_PIECES:
        raise MazeError(
            f"The board has {len(pieces)} pieces, and {MAX_PIECES} is the most. "
            f"The first one too many is at [row, col] {pieces[MAX_PIECES]}."
        )
    if len(exits) < len(pieces):
        raise MazeError(
            f"The board has fewer exits than pieces: {len(pieces)} needed for the pieces at [row, col] {pieces}, "
            f"but {f'only {len(exits)} found, at {exits}' if exits else 'none found'}. Mark more exits with e."
        )
