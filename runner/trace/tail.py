"""Reads a trace while it grows."""

import sys
import time
from collections.abc import Iterator
from pathlib import Path

from maze_mcp.errors import MazeError
from runner.settings import DEFAULT_REQUEST_TIMEOUT
from runner.trace.events import Event, Started
from runner.trace.file import decode_event


class Tail:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._offset = self._lines = 0
        self._first_line = b""

    def first(self) -> Started:
        """The event that opens the trace. `events` gives it too."""
        if not isinstance(started := next(self.events(), None), Started):
            raise MazeError(f"{self._path} is not the trace of a run: it does not begin with a `started` event.")
        return started

    def events(self) -> Iterator[Event]:
        """The events since the last call. A line that is still being written is left for the next."""
        try:
            with self._path.open("rb") as file:
                file.seek(self._offset)
                for line in file:
                    event = self._decode(line)
                    if event is None and not line.endswith(b"\n"):
                        return
                    self._first_line = self._first_line or line
                    if event:
                        yield event
                    # Only now, so that an event which its taker could not use is not passed over next time.
                    self._offset += len(line)
                    self._lines += line.endswith(b"\n")
        except OSError as error:
            raise MazeError(f"Cannot read {self._path}: {error.strerror}.") from None

    def _decode(self, line: bytes) -> Event | None:
        try:
            return decode_event(line, f"Line {self._lines + 1} of {self._path}") if line.strip() else None
        except MazeError:
            if line.endswith(b"\n"):
                raise
            return None

    def is_replaced(self) -> bool:
        try:
            with self._path.open("rb") as file:
                return file.read(len(self._first_line)) != self._first_line or file.seek(0, 2) < self._offset
        except OSError:
            return True


def is_being_written(trace: Path) -> bool:
    """Tells a run that is waiting for its model from one that was killed, by the lock that its writer holds."""
    try:
        if sys.platform != "win32":
            import fcntl

            with trace.open("rb") as file:
                # A writer takes its lock before its first line, and must not find ours in the way.
                if not file.read(1):
                    return True
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            return False
    except BlockingIOError:
        return True
    except OSError:
        pass  # Some network file systems have no locks.
    return trace.exists() and time.time() - trace.stat().st_mtime < DEFAULT_REQUEST_TIMEOUT
