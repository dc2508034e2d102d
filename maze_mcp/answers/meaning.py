"""From the chosen list to its route."""

from dataclasses import replace

from maze_mcp.answers.lists import Mention
from maze_mcp.answers.route import STEPS, Route, Unreadable

_SHORTEST_REPEATED_LINE = 5
"""A shorter line may well come twice in a real path."""


def route_of(entries: list[Mention]) -> Route:
    for place, entry in enumerate(entries, 1):
        if entry.item.form == "unknown":
            raise Unreadable("malformed", f"Item {place} of the answer, {entry.item.text!r}, is not a move.")
    entries = _once(_without_joining_arrows(entries))
    cells = tuple(entry.item.cell for entry in entries if entry.item.form == "cell")
    moves = [entry for entry in entries if entry.item.form != "cell"]
    # In a list of both, one kind only comments on the other.
    if len(cells) > sum(len(entry.item.runs) for entry in moves):
        return Route(cells=cells)
    runs = tuple(run for entry in _without_tally(moves) for run in entry.runs if run.times)
    if not runs:
        raise Unreadable("no_answer", "The answer makes no move: every count in it is 0.")
    return Route(moves=runs)


def _without_joining_arrows(entries: list[Mention]) -> list[Mention]:
    """Among other items an arrow may only join (`down → left`, any arrow between cells) or illustrate (`down ↓`)."""
    arrows = [entry.item.runs for entry in entries if entry.item.form == "arrow"]
    others = [entry for entry in entries if entry.item.form != "arrow"]
    if not arrows or not others:
        return entries
    if sum(entry.item.form == "cell" for entry in others) > 1:
        return others
    if len(others) > 1 and arrows == [entry.item.runs for entry in others]:
        return others
    return [entry for place, entry in enumerate(entries) if not _joins(entry, entries[max(place - 1, 0) : place + 2])]


def _joins(entry: Mention, with_neighbours: list[Mention]) -> bool:
    if entry.item.form != "arrow" or entry.item.runs[0].step != STEPS["right"]:
        return False
    forms = [neighbour.item.form for neighbour in with_neighbours]
    return forms.count("arrow") == 1 and "," not in entry.before.text + entry.after.text[:1]


def _once(entries: list[Mention]) -> list[Mention]:
    """A list that only says its first line or paragraph again counts once."""
    for line_end, shortest in (("\n\n", 2), ("\n", _SHORTEST_REPEATED_LINE)):
        starts = [place for place, entry in enumerate(entries) if place and line_end in entry.before.text]
        if not starts or any(entries[place].before.bulleted for place in starts):
            continue
        first = _content(entries[: starts[0]])
        parts = (entries[start:end] for start, end in zip(starts, [*starts[1:], len(entries)], strict=True))
        if len(first) >= shortest and len(set(first)) > 1 and all(_content(part) == first for part in parts):
            return entries[: starts[0]]
    return entries


def _content(entries: list[Mention]) -> list[object]:
    return [part for entry in entries for part in entry.runs or [entry.item.cell]]


def _without_tally(moves: list[Mention]) -> list[Mention]:
    """In "down, down, left (3 moves)" the number is the list's length, not the last move's count."""
    *others, last = moves
    if not others or not last.after.tally or any(entry.after.tally for entry in others):
        return moves
    length = sum(run.times for entry in others for run in entry.runs) + 1
    if last.after.count_after == length or length > 3:
        return [*others, Mention(last.item, last.before, replace(last.after, count_after=None))]
    return moves
