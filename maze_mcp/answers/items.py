"""Finds the items of an answer in text: moves, cells and tokens.

Every pattern here runs in linear time: repeats are possessive or bounded, and words are tried only where they start.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Literal

from maze_mcp.answers.route import STEPS, Stretch
from maze_mcp.grid import COMPASS, Cell

Form = Literal["word", "letters", "arrow", "token", "cell", "unknown"]

_WORDS = STEPS | {name: COMPASS[name[0].upper()] for name in ("north", "south", "east", "west")}
_LETTERS = {name[0].upper(): step for name, step in _WORDS.items()}
_ARROWS = {
    arrow: COMPASS[side]
    for side, arrows in zip(COMPASS, ("↑⬆⇧⇑", "↗", "→➡⮕⇨⇒⟶➔➜➝➞⟹", "↘", "↓⬇⇩⇓", "↙", "←⬅⇦⇐⟵", "↖"), strict=True)
    for arrow in arrows
}
_LATEX_ARROWS = {"up": "↑", "down": "↓", "left": "←", "right": "→", "longright": "→", "to": "→"}
_LATEX = re.compile(r"\\(?i:(up|down|left|right|longright)arrow|(to))\b|\\(?:left|right|quad)\b|\\[,; ]", re.ASCII)
_LATEX_TEXT = re.compile(r"\\(?:text|mathrm|mathbf)\w{0,2}\{([^{}]{0,200})\}")
_OTHER_ARROW = re.compile(f"[{''.join(arrow for arrow in _ARROWS if arrow != '→')}]")
_ARROW_BETWEEN_WORDS = re.compile(r"(?<=[\w)\]]) ?→ ?(?=[^\W\d]|[(\[]\d++,)")
_STAND_INS = {"\u00a0": " ", "\uff0c": ",", "\\times": "x", "\\n": "\n"}
_DECORATION = re.compile(r"\*\*|__|[\ufe0f\u200b\ufeff]|\\(?=[|()\[\]\"])")

CELL = (
    r"[(\[]\s*+(?P<x>-?\d++)\s*+,\s*+(?P<y>-?\d++)\s*+[)\]]"
    r"|[{(]\s*+[\"']?(?P<key>[xy])[\"']?\s*+[:=]\s*+\"?(?P<first>-?\d++)\"?\s*+,"
    r"\s*+[\"']?(?!(?P=key))[xy][\"']?\s*+[:=]\s*+\"?(?P<second>-?\d++)\"?\s*+[})]"
)
_WORD = f"(?:{'|'.join(_WORDS)})"
_IDIOM = (
    r"(?:[Aa]ll|That['\u2019]s|You['\u2019]re|You are)[ -]right\b|[Rr]ight[ -](?:now|away|hand)\b"
    r"|(?:bottom|top|upper|lower)[ -](?:left|right)\b|(?:north|south)-(?:east|west) (?:of|corner)\b"
    r"|(?:[Gg](?:ive|ave|iving)|[Ss]um|[Ee]nd(?:s|ed)?) up\b|follow-up\b|[UL]-(?:turn|shape)"
    # A key to the letters, and the maze's own S and E.
    rf"|[UDLRNSEW] ?= ?(?ai:{_WORD})\b|U/D/L/R|N/[SE]/[SE]/W|[Ff]rom S to E\b"
    # English that a solution block would take for compass letters.
    r"|(?:[Ww]e|[Nn]ew|[Ss]ee[ns]?)(?=:| [nsew]*+[a-z])"
)
_DIAGONAL_WORD = r"(?:north|south)(?:east|west)"
_HYPHENATED_DIAGONAL = r"(?<!\w-)(?:(?:north|south)-(?:east|west)|(?:up|down)-(?:left|right))(?!-\w)"
_GLOSS = rf"(?: ?\((?:[{''.join(_ARROWS)}UDLRNSEW]|(?ai:{_WORD}))\))?"
_DIAGONAL_LETTERS = re.compile(r"(\d*)([NS][EW])X?(\d*)")
_LARGEST = 10**18


@dataclass(frozen=True, slots=True)
class Item:
    form: Form
    text: str
    runs: tuple[Stretch, ...] = ()
    cell: Cell = (0, 0)


def undecorated(text: str) -> str:
    """The text without bold marks, escapes and LaTeX, whose `\\right)` is no move."""
    text = _LATEX.sub(lambda match: _LATEX_ARROWS.get((match[1] or match[2] or "").lower(), " "), text)
    text = _DECORATION.sub("", _LATEX_TEXT.sub(r" \1 ", text))
    for written, meant in _STAND_INS.items():
        text = text.replace(written, meant)
    return "\n".join(map(_with_plain_arrows, text.split("\n"))) if "→" in text else text


def _with_plain_arrows(line: str) -> str:
    """In "UP → stops at the wall" the arrow is punctuation, unless the line moves by arrows."""
    return line if _OTHER_ARROW.search(line) else _ARROW_BETWEEN_WORDS.sub(" -> ", line)


def scan(text: str, *, cells: bool, diagonals: bool, prose: bool) -> Iterator[tuple[str, Item | None]]:
    """Each item with the text before it; and last, with None, the text after them all."""
    position = 0
    for match in _item_pattern(cells, diagonals, prose).finditer(text):
        if match["idiom"]:
            continue
        spelled = match["word"] or match["letters"] or match["arrow"] or match["token"]
        item = _move(spelled, bool(match["word"]), diagonals) if spelled else _cell(match)
        yield text[position : match.start()], item
        position = match.end()
    yield text[position:], None


def number(digits: str) -> int:
    """The value, capped far beyond any maze: `int` refuses thousands of digits."""
    size = min(int(digits.lstrip("-0")[:20] or 0), _LARGEST)
    return -size if digits.startswith("-") else size


@cache
def _item_pattern(cells: bool, diagonals: bool, prose: bool) -> re.Pattern[str]:
    words = "|".join([_HYPHENATED_DIAGONAL] * diagonals + [_DIAGONAL_WORD, _WORD])
    letters = "|".join(
        rf"(?:[{alphabet}](?:x?\d++)?)++|\d++[{alphabet}](?:\d*+[{alphabet}])*+" for alphabet in ("UDLR", "NSEW")
    )
    apart_before, apart_after = r"(?<![^\W_]['\u2019_])", r"(?!['\u2019_][^\W\d_])"
    return re.compile(
        r"(?P<token><\|[^|<>\n]{0,64}\|>)"
        rf"|(?<![^\W\d_]){apart_before}(?:(?P<idiom>{_IDIOM})"
        rf"|(?P<word>(?ai:{words}))(?ai:wards?)?(?:(?![^\W\d_])|(?=x\d)){apart_after}{_GLOSS}"
        rf"|(?<!\d)(?P<letters>(?a{'' if prose else 'i'}:{letters}))(?![^\W_]){apart_after}{_GLOSS})"
        rf"|(?P<arrow>[{''.join(_ARROWS)}])" + (f"|{CELL}" if cells else "")
    )


def _cell(match: re.Match[str]) -> Item:
    x, y = match.group("first", "second") if match["key"] else match.group("x", "y")
    if match["key"] == "y":
        x, y = y, x
    return Item("cell", match[0], cell=(number(x), number(y)))


@lru_cache(maxsize=64)
def _move(text: str, is_word: bool, diagonals: bool) -> Item:
    form: Form
    if is_word:
        form, step = "word", _step_of_word(text)
    elif text in _ARROWS:
        form, step = "arrow", _ARROWS[text]
    elif text.startswith("<"):
        form, step = "token", _WORDS.get(text[2:-2].strip().lower(), (0, 0))
    else:
        return Item("letters", text, _runs_of_letters(text.upper(), diagonals))
    if step == (0, 0) or (all(step) and not diagonals):
        return Item("unknown", text)
    return Item(form, text, (Stretch(step, 1),))


def _step_of_word(word: str) -> Cell:
    steps = [_WORDS[part] for part in re.findall(_WORD, word.lower())]
    return sum(dx for dx, _ in steps), sum(dy for _, dy in steps)


def _runs_of_letters(word: str, diagonals: bool) -> tuple[Stretch, ...]:
    if diagonals and (match := _DIAGONAL_LETTERS.fullmatch(word)):
        return (Stretch(COMPASS[match[2]], number(match[1] or match[3] or "1")),)
    pattern = r"(\d*)([A-W])()" if word[0].isdigit() else r"()([A-W])X?(\d*)"
    found = re.findall(pattern, word)
    return tuple(Stretch(_LETTERS[letter], number(lead or count or "1")) for lead, letter, count in found)
