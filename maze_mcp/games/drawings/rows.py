"""The rows of a grid, in a text as people save and paste it."""

import re

Row = tuple[int, str]
"""A line's number, and its text."""

_WORD = re.compile(r"(?!(.)\1\1)[^\W\d_]{3}")
_ODD_SPACES = re.compile("[\u00a0\u2000-\u200a\u202f\u3000]")
_INVISIBLE = re.compile(r"[\ufeff\u200b\x1a]|\x1b\[[\d;]*+m")
_HEADING = re.compile(r"\s*#+ [^\W\d]{2}[^#]*")


def grid_rows(text: str, symbols: str) -> list[Row]:
    """The rows of the grid in `text`, less titles, fences, indent and trailing spaces."""
    lines = clean_lines(text)
    found = grid_lines(lines, symbols)
    return dedented(lines[found[0] : found[-1] + 1]) if found else []


def clean_lines(text: str) -> list[Row]:
    """Those that are not blank."""
    lines = re.split(r"\r{0,2}\n|\r", _INVISIBLE.sub("", _ODD_SPACES.sub(" ", text)))
    return [(number, _tidied(line)) for number, line in enumerate(lines, 1) if line.strip()]


def grid_lines(lines: list[Row], symbols: str) -> list[int]:
    """Which lines are rows of `symbols` and spaces. One with a stray character is too, for the caller to name."""
    without_symbols = str.maketrans("", "", symbols + " \t")

    def is_row(line: str) -> bool:
        if _HEADING.fullmatch(line) or ("#" not in line and _WORD.search(line)):
            return False
        strays = len(line.translate(without_symbols))
        return strays == 0 or (line.count("#") >= 2 and strays * 4 <= len(line.replace(" ", "")))

    return [place for place, (_, line) in enumerate(lines) if is_row(line)]


def _tidied(line: str) -> str:
    """A tab inside a row stays: nothing tells how many cells it stands for."""
    content = line.lstrip()
    return line.removesuffix(content).expandtabs(4) + content.rstrip()


def dedented(rows: list[Row]) -> list[Row]:
    indents = [len(line) - len(line.lstrip()) for _, line in rows]
    # Pasting or stripping an indented grid loses the indent of its first row alone.
    if indents[0] == 0 and len(set(indents[1:])) == 1 and len({len(line.lstrip()) for _, line in rows}) == 1:
        return [(number, line.lstrip()) for number, line in rows]
    indent = min(indents)
    return [(number, line[indent:]) for number, line in rows]


def without_spacing(rows: list[Row]) -> list[Row]:
    """Where every second character is blank, the cells between them."""
    if any(row[1::2].strip() for _, row in rows):
        return rows
    return [(number, row[::2]) for number, row in rows]
