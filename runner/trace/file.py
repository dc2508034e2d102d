"""`trace.jsonl`: one event a line, each on disk before the run goes on."""

import json
import sys
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from maze_mcp.errors import MazeError, newer_format
from runner.env_vars import redact
from runner.trace.events import TRACE_FORMAT, Event, Started

if TYPE_CHECKING:
    from pydantic import TypeAdapter


class TraceWriter:
    def __init__(self, path: Path, known_events: int | None = None) -> None:
        """Opens the trace to add to it, after removing a last line that a crash has torn.

        It refuses a trace that holds more than `known_events`: what follows from those no longer belongs at its end.
        """
        self._path = path
        try:
            self._file = path.open("a+b", buffering=0)
        except OSError as error:
            raise self._unwritable(error) from None
        self._lock()
        self._file.seek(0)
        whole = _whole_lines(self._file.readall())
        if known_events is not None and sum(1 for line in whole.splitlines() if line.strip()) > known_events:
            self.close()
            raise MazeError(f"Another process has played in {path.parent} in the meantime. Nothing was changed.")
        self._size = self._file.truncate(len(whole))
        if whole[-1:] not in (b"", b"\n"):
            self._append(b"\n")

    def _lock(self) -> None:
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                self.close()
                raise MazeError(f"The run in {self._path.parent} is still going on in another process.") from None
            except OSError:
                pass  # Some network file systems have no locks.

    def write(self, event: Event) -> None:
        self._append(f"{encode_event(event)}\n".encode())

    def _append(self, data: bytes) -> None:
        """All or nothing: a full disk may have room again for the next line, which must not follow half of this one."""
        rest = data
        try:
            while rest:
                rest = rest[self._file.write(rest) :]
        except OSError as error:
            with suppress(OSError):
                self._file.truncate(self._size)
            raise self._unwritable(error) from None
        self._size += len(data)

    def close(self) -> None:
        self._file.close()

    def _unwritable(self, error: OSError) -> MazeError:
        return MazeError(f"Cannot write {self._path}: {error.strerror}.")


def encode_event(event: Event) -> str:
    if isinstance(event, Started):
        event = replace(event, settings=event.settings.for_storing())
    return redact(_ENCODER.encode({"event": event.event, **_set_fields(event)}))


def _set_fields(value: Any) -> dict[str, Any]:
    return {name: item for name in value.__dataclass_fields__ if (item := getattr(value, name)) is not None}


_ENCODER = json.JSONEncoder(separators=(",", ":"), default=_set_fields)


def read_trace(path: Path) -> list[Event]:
    """Every whole event. A torn last line, which a crash may leave, is passed over."""
    try:
        lines = _whole_lines(path.read_bytes()).splitlines()
    except OSError as error:
        raise MazeError(f"Cannot read {path}: {error.strerror}.") from None
    events = [decode_event(line, f"Line {number} of {path}") for number, line in enumerate(lines, 1) if line.strip()]
    if not events or not isinstance(events[0], Started):
        raise MazeError(f"{path} is not the trace of a run: it does not begin with a `started` event.")
    return events


def decode_event(line: bytes | str, where: str = "The line") -> Event:
    try:
        fields = json.loads(line)
        if fields.get("format", 0) <= TRACE_FORMAT:
            return _event_type().validate_python(fields)
    except (ValueError, AttributeError, TypeError, RecursionError):
        raise MazeError(f"{where} is not a trace event.") from None
    raise newer_format(where, fields["format"], TRACE_FORMAT)


@cache
def _event_type() -> "TypeAdapter[Event]":
    from pydantic import Field, TypeAdapter

    return TypeAdapter(Annotated[Event, Field(discriminator="event")])


def _whole_lines(data: bytes) -> bytes:
    end = data.rfind(b"\n") + 1
    try:
        json.loads(data[end:])
    except ValueError:
        return data[:end]
    return data
