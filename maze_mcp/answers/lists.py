"""Gathers items into lists, and tells a list from the prose around it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cache

from maze_mcp.answers.gaps import Bond, Gap, Manner, read_gap
from maze_mcp.answers.items import Item
from maze_mcp.answers.route import Stretch

_PROSE_FOLLOWS = re.compile(r"[,!]? +(?!to\b|until\b)[^\W\d_]|[?!]")
_NOTE = re.compile(r"[^\w\n]*+[^\W\d_]")
_PLACE_TOKEN = re.compile(r"<\|(?:origin|target|\d++-\d++)\|>")
_NAMES_THE_EXIT = re.compile(r"\b(?:exit|goal)(?: found| is)?(?: at)?:? \Z", re.IGNORECASE)
_STRAY_WORD = re.compile(r"\s*+,\s*+([^\s,]{1,40})\s*+,\s*+")


class Rank(IntEnum):
    """A later group takes the place of an earlier one only if it ranks as high."""

    UNKNOWN_TOKENS = 0
    LONE_ITEM = 1
    CHAIN = 2
    """Items with only connectives between them."""
    LIST = 3


@dataclass(slots=True)
class Mention:
    """An item in its place."""

    item: Item
    before: Gap
    after: Gap

    @property
    def runs(self) -> tuple[Stretch, ...]:
        count = self.before.count_before if self.after.count_after is None else self.after.count_after
        runs = self.item.runs
        if count is None or len(runs) != 1 or runs[0].times != 1:
            return runs
        return (Stretch(runs[0].step, count),)

    @property
    def follows_prose(self) -> bool:
        return self.before.text[-1:] == " " and self.before.text.rstrip(" ")[-1:].isalpha()

    @property
    def precedes_prose(self) -> bool:
        return bool(_PROSE_FOLLOWS.match(self.after.text))

    @property
    def heads_with_the_exit(self) -> bool:
        """A line such as "Exit: (9, 10)" above a path, which cannot begin there."""
        return self.item.form == "cell" and "\n" in self.after.text and bool(_NAMES_THE_EXIT.search(self.before.text))


def groups(scanned: Iterable[tuple[str, Item | None]]) -> Iterator[list[Mention]]:
    """Each stretch of items that are joined to one another."""
    read = cache(read_gap)  # A long list repeats the same few gaps.
    group: list[Mention] = []
    # Before the first item, a number can only lead; and the text starts as a line does.
    manner, line_start = Manner(counts_lead=True, bulleted=True), "\n"
    for text, item in scanned:
        gap = read(line_start + text, manner if item else Manner())
        line_start = ""
        if group:
            group[-1].after = gap
            if item is None or gap.bond is Bond.NONE:
                yield group
                group = []
        if item:
            counts_lead = manner.counts_lead if group else gap.count_before is not None
            bulleted = gap.bulleted or (manner.bulleted and bool(group) and _comments_on(group[-1].item, gap, item))
            if (counts_lead, bulleted) != (manner.counts_lead, manner.bulleted):
                manner = Manner(counts_lead, bulleted)
            group.append(Mention(item, gap, gap))


def _comments_on(earlier: Item, gap: Gap, item: Item) -> bool:
    """Whether a move and a cell share a line, and so a bullet: "1. Go down to (1, 2)."."""
    return (earlier.form == "cell") != (item.form == "cell") and "\n" not in gap.text


def whole_block(found: Iterable[list[Mention]]) -> list[Mention]:
    """In a solution block every item counts. A word that stands in an item's place is an unknown item."""
    entries: list[Mention] = []
    for group in found:
        gap = group[0].before
        if entries and (stray := _STRAY_WORD.fullmatch(gap.text)):
            entries.append(Mention(Item("unknown", stray[1]), gap, gap))
        entries += group
    return without_prose(entries)


def last_list(found: Iterable[list[Mention]]) -> list[Mention]:
    """The last list; where there is none, the last looser chain of items; else the last lone item."""
    best: list[Mention] = []
    best_rank = Rank.UNKNOWN_TOKENS
    for group in map(without_prose, found):
        if (rank := _rank(group)) >= best_rank:
            best, best_rank = group, rank
    return best


def _rank(group: list[Mention]) -> Rank:
    if all(entry.item.form == "unknown" for entry in group):
        return Rank.UNKNOWN_TOKENS
    if any(entry.item.form == "token" or len(entry.item.runs) > 1 for entry in group):
        return Rank.LIST
    if any(entry.before.bond is Bond.SEPARATOR for entry in group[1:]) and not _is_phrase(group):
        return Rank.LIST
    return Rank.CHAIN if len(group) > 1 else Rank.LONE_ITEM


def _is_phrase(group: list[Mention]) -> bool:
    """Words in mid-sentence: "runs right down the middle", "may go up, down, left, or right"."""
    first, last = group[0], group[-1]
    if last.item.form != "word" or not first.follows_prose:
        return False
    return last.after.text in (" or ", ", or ") or (len(group) == 2 and last.before.text == " " and last.precedes_prose)


def without_prose(group: list[Mention]) -> list[Mention]:
    """The group less the items at its ends that belong to the text beside the list."""
    group = _without_markers(_without_notes(group))
    if len(group) > 1:
        last, inner = group[-1], group[-2].before if len(group) > 2 else None
        if _is_outsider(last, group[-2], last.before, inner, last.precedes_prose):
            group = group[:-1]
    if len(group) > 1:
        first, inner = group[0], group[1].after if len(group) > 2 else None
        if first.heads_with_the_exit or _is_outsider(first, group[1], first.after, inner, first.follows_prose):
            group = group[1:]
    return group


def _without_notes(group: list[Mention]) -> list[Mention]:
    """Bulleted sentences after a plain list are notes on it: "- Up avoids the wall"."""
    first_bullet = next((place for place, entry in enumerate(group) if entry.before.bulleted), 0)
    if first_bullet and _NOTE.match(group[first_bullet].after.text) and _rank(group[:first_bullet]) is Rank.LIST:
        return group[:first_bullet]
    return group


def _without_markers(group: list[Mention]) -> list[Mention]:
    """In "S -> down -> right -> E" the letters are the maze's start and exit."""
    inner = group[1:-1]
    framed = inner and (group[0].item.text, group[-1].item.text) == ("S", "E") and "->" in group[0].after.text
    return inner if framed and all(entry.item.form == "word" for entry in inner) else group


def _is_outsider(edge: Mention, neighbour: Mention, joint: Gap, next_joint: Gap | None, in_sentence: bool) -> bool:
    forms = (edge.item.form, neighbour.item.form)
    if _PLACE_TOKEN.fullmatch(edge.item.text):
        return in_sentence or joint.bond is Bond.CONNECTIVE
    if forms[0] in ("token", "unknown", "arrow") or len(edge.item.runs) > 1 or joint.bulleted:
        return False
    if forms == ("word", "token") and edge.item.text == "Right":
        return True
    if not in_sentence or forms[1] == "arrow" or joint.text.lstrip(" ").startswith((",\n", "->")):
        return False
    if forms[0] != forms[1]:
        return "cell" not in forms
    line_ends = joint.text.count("\n")
    if line_ends and edge.item.text.istitle() != neighbour.item.text.istitle():
        return True
    return line_ends > (next_joint.text.count("\n") if next_joint else 0)
