"""Finds the items of an answer in text: moves, cells and tokens.

Every pattern here runs in linear time: repeats are possessive or bounded, and words are tried only where they start.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from maze_mcp.answers.route import STEPS, Stretch
from maze_mcp.answers.searching import matches, replaced
from maze_mcp.answers.wording import ENDS
from maze_mcp.grid import COMPASS, Cell

Form = Literal["word", "letters", "arrow", "token", "cell", "unknown"]

_WORDS = STEPS | {name: COMPASS[name[0].upper()] for name in ("north", "south", "east", "west")}
_LETTERS = {name[0].upper(): step for name, step in _WORDS.items()}
_ARROWS = {
    arrow: COMPASS[side]
    for side, arrows in zip(COMPASS, ("↑⬆⇧⇑", "↗", "→➡⮕⇨⇒⟶➔➜➝➞⟹", "↘", "↓⬇⇩⇓", "↙", "←⬅⇦⇐⟵", "↖"), strict=True)
    for arrow in arrows
}
_ANY_ARROW = f"[{''.join(_ARROWS)}]"
_RIGHT_ARROW = f"[{''.join(arrow for arrow, step in _ARROWS.items() if step == STEPS['right'])}]"
_OTHER_ARROW = re.compile(f"[{''.join(arrow for arrow, step in _ARROWS.items() if step != STEPS['right'])}]")

_AXIS = r"(?ai:[xy]|row|col(?:umn)?)"
_CELL = (
    r"[(\[]\s*+(?P<x>-?\d++)\s*+[,; ]\s*+(?P<y>-?\d++)\s*+[)\]]|<\|(?P<row>\d++)-(?P<column>\d++)\|>"
    rf"|(?:[{{(] *+)?[\"']?\b(?P<key>{_AXIS})[\"']? *+[:=]? *+\"?(?P<first>-?\d++)\"? *+,?"
    rf" *+[\"']?(?!(?P=key)){_AXIS}[\"']? *+[:=]? *+\"?(?P<second>-?\d++)\"?(?: *+[}})])?"
    # A pair with no brackets, but not "1,200 moves", "1, 2, 3" or "down 2, 3 right".
    r"|(?<![\w.])(?<!\d,)(?P<bare_x>\d++)(?:,(?!0\d)|, (?=\d++(?!, \d|(?! to ) ?[^\W\d]))| (?=\d++\s*+\Z))"
    r"(?P<bare_y>-?\d++)(?!\w|,\d| (?:step|move|cell|token|call))"
)
_WORD = f"(?:{'|'.join(_WORDS)})"
_IDIOM = (
    r"(?:[Aa]ll|That's|You're|You are)[ -]right\b|[Rr]ight[ -](?:now|away|hand)\b"
    r"|(?:bottom|top|upper|lower)[ -](?:left|right)\b|(?:north|south)-(?:east|west) (?:of|corner)\b"
    r"|(?:[Gg](?:ive|ave|iving)|[Ss]um|[Ee]nd(?:s|ed)?) up\b|follow-up\b|[UL]-(?:turn|shape)"
    r"|(?:the|a) right (?:path|way|route|answer|one)\b|(?:[Tt]hat|[Tt]his) (?:is|looks|seems|should be) right\b"
    # A key to the letters, and the maze's own S and E.
    rf"|[UDLRNSEW] ?(?:=|means|is|for) ?(?ai:{_WORD})\b|U/D/L/R|N/[SE]/[SE]/W|[Ff]rom S to E\b"
    rf"|[SE] ?= ?(?ai:{ENDS})|(?ai:{ENDS}):? [SE] *+\Z|facing (?ai:{_WORD})\b"
    # English that a solution block would take for compass letters.
    r"|(?:[Ww]e|[Nn]ew|[Ss]ee[ns]?)(?=:| [nsew]*+[a-z])"
)
_DIAGONAL_WORD = r"(?:north|south)(?:east|west)"
_HYPHENATED_DIAGONAL = r"(?<!\w-)(?:(?:north|south)-(?:east|west)|(?:up|down)-(?:left|right))(?!-\w)"
_GLOSS = rf"(?: ?\((?:{_ANY_ARROW}|[UDLRNSEW]|(?ai:{_WORD}))\))?"
_ONE_MOVE = re.compile(
    rf"(?i:(?:go |move )?(?:{_ANY_ARROW} )?(?:<\|)?(?:{_WORD}-?){{1,2}}(?:\|>)?|[UDLRNSEW]|[NS][EW]|{_ANY_ARROW})"
    rf"{_GLOSS}(?: {_ANY_ARROW})?"
)
_ARROW_BETWEEN_CELLS = re.compile(rf"(?<=[)\]\d]) ?{_ANY_ARROW} ?(?=[(\[]\d++,|\d++,\d)")
_POINTER = re.compile(
    rf"(?<!{_RIGHT_ARROW})(?<!{_RIGHT_ARROW} )(?!(?<=, ).\W{{0,5}}\Z){_RIGHT_ARROW}(?! ?(?:,|{_RIGHT_ARROW}))"
)
_POINTER_IN_PROSE = re.compile(rf"(?<=[^\W\d] ){_RIGHT_ARROW}(?= \w)|{_RIGHT_ARROW}(?= [^\W\dx])")
_DIAGONAL_LETTERS = re.compile(r"(\d*)([NS][EW])X?(\d*)")
_LARGEST = 10**18


class Item(NamedTuple):
    form: Form
    text: str
    runs: tuple[Stretch, ...] = ()
    counted: bool = False
    """Whether the text says how far the move goes."""
    cell: Cell = (0, 0)


def is_one_move(text: str) -> bool:
    return bool(_ONE_MOVE.fullmatch(text))


def has_items(text: str) -> bool:
    return any(item for _, item in scan(text, diagonals=True, prose=False, arrows=True))


def moves_by_arrows(text: str) -> bool:
    """Whether it has an arrow that cannot be punctuation."""
    return not text.isascii() and bool(_OTHER_ARROW.search(text))


def scan(text: str, *, diagonals: bool, prose: bool, arrows: bool) -> Iterator[tuple[str, Item | None]]:
    """Each item of a sentence with the text before it; and last, with None, the text after them all."""
    pattern = _item_pattern(diagonals, prose)
    text = text if text.isascii() else _with_plain_pointers(text, pattern, arrows)
    position = 0
    for match in matches(pattern, text):
        if match["idiom"] or match["marker"]:
            continue
        spelled = match["word"] or match["letters"] or match["arrow"] or match["token"]
        item = _move(spelled, bool(match["word"]), diagonals) if spelled else _cell(match)
        yield text[position : match.start()], item
        position = match.end()
    yield text[position:], None


def _with_plain_pointers(text: str, pattern: re.Pattern[str], arrows: bool) -> str:
    """An arrow to the right only points at the next item, unless the sentence moves by arrows."""
    text = replaced(_ARROW_BETWEEN_CELLS, " -> ", text)
    if moves_by_arrows(text):
        return text
    if any(
        not match["arrow"] and (not arrows or match["word"] or match["letters"] or match["token"])
        for match in matches(pattern, text)
    ):
        return replaced(_POINTER, "->", text)
    return text if arrows else replaced(_POINTER_IN_PROSE, "->", text)


def number(digits: str) -> int:
    """The value, capped far beyond any maze: `int` refuses thousands of digits."""
    size = min(int(digits.lstrip("-0")[:20] or 0), _LARGEST)
    return -size if digits.startswith("-") else size


@cache
def _item_pattern(diagonals: bool, prose: bool) -> re.Pattern[str]:
    words = "|".join([_HYPHENATED_DIAGONAL] * diagonals + [_DIAGONAL_WORD, _WORD])
    letters = "|".join(
        rf"(?:[{alphabet}]++(?:x?\d++)?)++|\d++[{alphabet}](?:\d*+[{alphabet}])*+" for alphabet in ("UDLR", "NSEW")
    )
    apart_before, apart_after = r"(?<![^\W_]['_])", r"(?!['_][^\W\d_])"
    return re.compile(
        rf"(?=[\w(\[{{<\"']|{_ANY_ARROW})(?:{_CELL}|(?P<marker>(?<!\|>)<\|(?:origin|target)\|>(?!<\|))|(?P<token><\|[^|<>\n]{{0,64}}\|>)"
        rf"|(?<![^\W\d_]){apart_before}(?:(?P<idiom>{_IDIOM})"
        rf"|(?P<word>(?ai:{words}))(?ai:wards?)?(?:(?![^\W\d_])|(?=x\d)){apart_after}{_GLOSS}"
        rf"|(?<!\d)(?P<letters>(?a{'' if prose else 'i'}:{letters}))(?![^\W_]){apart_after}{_GLOSS})"
        rf"|(?P<arrow>{_ANY_ARROW}))"
    )


def _cell(match: re.Match[str]) -> Item:
    x = match["x"] or match["bare_x"] or match["column"] or match["first"]
    y = match["y"] or match["bare_y"] or match["row"] or match["second"]
    if match["key"] and match["key"].lower() in ("y", "row"):
        x, y = y, x
    return Item("cell", "", cell=(number(x), number(y)))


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
        return Item("letters", text, _runs_of_letters(text.upper(), diagonals), counted=not text.isalpha())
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
    return tuple(_run_of_letter(*match.groups()) for match in re.finditer(pattern, word))


@lru_cache(maxsize=256)
def _run_of_letter(lead: str, letter: str, count: str) -> Stretch:
    return Stretch(_LETTERS[letter], number(lead or count or "1"))
