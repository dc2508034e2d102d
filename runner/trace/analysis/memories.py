"""Holds each summary and notebook against what the model had been shown when it wrote it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from maze_mcp.grid import Cell
from runner.messages import estimate_tokens
from runner.trace.analysis.branches import Explored, open_branches, was_in_a_reply
from runner.trace.analysis.mentions import cells_named
from runner.trace.state import RunState


@dataclass(frozen=True)
class Audit:
    turn: int
    tokens: int
    """The memory's estimated length."""
    open_branches: int
    branches_named: int
    never_shown: list[Cell]
    """Cells that it names, and that no reply had."""

    def as_json(self) -> dict[str, Any]:
        return {
            "turn": self.turn,
            "tokens": self.tokens,
            "open_branches": self.open_branches,
            "branches_named": self.branches_named,
            "share_named": round(self.branches_named / self.open_branches, 4) if self.open_branches else None,
            "never_shown": [list(cell) for cell in self.never_shown],
        }


def audit_memories(state: RunState) -> Iterator[Audit]:
    """Nothing for a game that hides nothing."""
    memories = [(cut, cut.memory) for cut in state.cuts if cut.memory is not None]
    if not memories:
        return
    play, replayed = state.level.start(), 0
    if not isinstance(play, Explored):
        return
    for cut, memory in memories:
        seen = max(replayed, cut.steps - cut.unread_calls)
        for step in state.steps[replayed:seen]:
            if step.action is not None:
                play.replay(step.action)
        replayed = seen
        named, branches = cells_named(memory, play.grid), open_branches(play)
        never_shown = sorted(cell for cell in named if not was_in_a_reply(play, cell))
        kept = sum(not branch.isdisjoint(named) for branch in branches)
        yield Audit(cut.turn, estimate_tokens(memory), len(branches), kept, never_shown)
