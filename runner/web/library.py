"""The runs folder. Every path that the page names goes through `Library.find`, and none leads out of the folder."""

import json
import reprlib
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePosixPath, PureWindowsPath

from maze_mcp.errors import MazeError
from maze_mcp.web.serving import Json
from runner.trace.folder import RESULT, TRACE
from runner.trace.tail import Tail, is_being_written

REPORT = "report.html"
_LISTED_FIELDS = ("game", "width", "height", "model", "scripted", "strategy", "tool_calls")


class Library:
    def __init__(self, root: Path) -> None:
        self.root = root

    def find(self, *names: str) -> Path:
        """The real path of something in the folder. A link that leads out of it counts as absent."""
        relative = "/".join(filter(None, names))
        # Checked first, since Windows would go to the network to resolve \\host\share.
        if not PureWindowsPath(relative).anchor:
            with suppress(OSError, ValueError, RuntimeError):
                path = (self.root / relative).resolve(strict=True)
                if path.is_relative_to(self.root.resolve()):
                    return path
        raise MazeError(f"The runs folder has no {reprlib.repr(relative)}.")

    def has(self, *names: str) -> bool:
        with suppress(MazeError):
            return self.find(*names).is_file()
        return False

    def listing(self, folder: str = "", limit: int = 100) -> Json:
        """The runs and the folders in one folder, the newest first."""
        children = self._children(folder) if folder or self.root.exists() else []
        return {
            "root": str(self.root),
            "items": [self._describe(name) | {"name": name, "time": time} for time, name in children[:limit]],
            "total": len(children),
            "report": self.has(folder, REPORT),
        }

    def _children(self, folder: str) -> list[tuple[float, str]]:
        try:
            names = [str(PurePosixPath(folder, child.name)) for child in self.find(folder).iterdir() if child.is_dir()]
        except OSError as error:
            raise MazeError(f"Cannot list {self.root / folder}: {error.strerror}.") from None
        children = []
        for name in names:
            with suppress(MazeError, OSError):
                children.append((self.find(name).stat().st_mtime, name))
        return sorted(children, reverse=True)

    def _describe(self, name: str) -> Json:
        if not self.has(name, TRACE):
            return {"kind": "folder", "report": self.has(name, REPORT)}
        try:
            trace = self.find(name, TRACE)
            # A resumed run has the result of its last stop, and a trace that has grown since.
            if self.has(name, RESULT) and (result := self.find(name, RESULT)).stat().st_mtime >= trace.stat().st_mtime:
                return _from_result(result, result.stat().st_mtime_ns)
            if is_being_written(trace):
                return _from_trace(trace) | {"status": "solving"}
            if self.has(name, RESULT):
                return _from_result(result, result.stat().st_mtime_ns)
            return _from_trace(trace) | {"status": "interrupted"}
        except (OSError, ValueError, KeyError, TypeError, RecursionError):
            return {"kind": "run", "status": "unreadable"}


@lru_cache(maxsize=2048)
def _from_result(path: Path, _written: int) -> Json:
    result = json.loads(path.read_bytes())
    return {"kind": "run", "status": str(result["outcome"]), **{name: result.get(name) for name in _LISTED_FIELDS}}


def _from_trace(path: Path) -> Json:
    started = Tail(path).first()
    settings = started.settings
    maze = {name: settings.level.get(name) for name in ("game", "width", "height")}
    return {"kind": "run", **maze, "model": settings.model, "scripted": started.scripted, "strategy": settings.strategy}
