"""Going on with a run from its trace alone: in its own folder, or as a fork in a new one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from maze_mcp.errors import MazeError
from maze_mcp.textfiles import write_atomically
from runner.messages import is_final
from runner.settings import RunSettings
from runner.trace.events import Called, Event, Forked, Replied, Started
from runner.trace.file import encode_event, read_trace
from runner.trace.folder import TRACE, RunFolder
from runner.trace.state import RunState

FINAL_OUTCOMES = ("solved", "exit_found", "wrong_answer", "gave_up")
"""The model has had its last word."""


def find_run(path: Path) -> RunFolder:
    """Takes the run's folder, or its trace."""
    folder = RunFolder(path.parent if path.name == TRACE else path)
    if not folder.trace.is_file():
        why = f"it has no {TRACE}" if path.is_dir() else "it is a file" if path.exists() else "there is no such folder"
        raise MazeError(f"{path} is not the folder of a run or a benchmark: {why}.")
    return folder


def load_run(folder: RunFolder) -> tuple[list[Event], RunState]:
    past = read_trace(folder.trace)
    try:
        return past, RunState.from_events(past)
    except (MazeError, IndexError) as error:
        raise MazeError(f"{folder.trace} is damaged: its events do not follow from one another. {error}") from None


def changed_settings(settings: RunSettings, changes: Mapping[str, Any]) -> RunSettings:
    """Another strategy starts from its own trigger and keep, and not from those of the last."""
    if changes.get("strategy", settings.strategy) != settings.strategy:
        settings = replace(settings, trigger=None, keep=None)
    return replace(settings, **changes)


def up_to_last_good_turn(past: Sequence[Event]) -> list[Event]:
    """Without the overflow, and without what the old strategy had done about it."""
    good = (place for place, event in enumerate(past) if _is_play(event))
    return list(past[: max(good, default=0) + 1])


def _is_play(event: Event) -> bool:
    if isinstance(event, Replied):
        # A run that can be forked has last words only where the provider had dropped the history behind them.
        return not event.overflow and not is_final(event.reply)
    return isinstance(event, Called)


def fork(source: RunFolder, past: Sequence[Event], started: Started, out: Path | None) -> tuple[RunFolder, list[Event]]:
    """A new folder whose trace is the source's, up to its last good turn. The source is left as it is."""
    events = [*up_to_last_good_turn(past), Forked(str(source.path)), started]
    folder = RunFolder.create(out)
    write_atomically(folder.trace, "".join(f"{encode_event(event)}\n" for event in events))
    return folder, events
