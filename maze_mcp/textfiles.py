"""The one place that reads text files as people save them, and that writes them."""

import os
import re
import secrets
import sys
from collections.abc import Iterable
from math import inf
from pathlib import Path

from maze_mcp.errors import MazeError

MAX_FILE_BYTES = 16 * 1024 * 1024

_ENCODINGS = {"utf_32": 0, "utf_16": 0, "utf_8": 1, "cp1252": 2, "utf_16_le": 3, "utf_16_be": 3}
"""Those that the docs promise, surest first. By its own ranking the library takes a UTF-8 arrow for Windows-1252."""
_GARBLED = {
    "cp1252": r"[\xc0-\xff]{3}|\b[\xc0-\xff]{2}\b",
    "utf_16_le": r"\A[^\0-\x7f]*+\Z",
    "utf_16_be": r"\A[^\0-\x7f]*+\Z",
}
"""Almost any bytes decode in these. Text in another code page shows as words of accents alone, or has no ASCII."""


def read_text(path: Path | str, limit: int = MAX_FILE_BYTES) -> str:
    """A file's text, or standard input's for `-`, in any usual encoding and with `\\n` for every line end."""
    name = "Standard input" if str(path) == "-" else str(path)
    try:
        if str(path) == "-":
            data = sys.stdin.buffer.read(limit + 1)
        else:
            with Path(path).open("rb") as file:
                data = file.read(limit + 1)
    except OSError as error:
        raise MazeError(f"Cannot read {name}: {error.strerror}.") from None
    if len(data) > limit:
        raise MazeError(f"{name} is larger than the limit of {limit // 2**20} MB.")
    return decode_text(data, name)


def decode_text(data: bytes, name: str) -> str:
    from charset_normalizer import from_bytes  # 16 ms of a server's start, and most servers read no file.

    readings = from_bytes(data, cp_isolation=list(_ENCODINGS), threshold=inf, preemptive_behaviour=False)
    texts = [reading for reading in readings if "\0" not in str(reading)]
    best = min(texts, key=lambda text: _ENCODINGS[text.encoding], default=None)
    if best is None or (best.encoding in _GARBLED and re.search(_GARBLED[best.encoding], str(best))):
        raise MazeError(f"{name} is not a text file in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return re.sub(r"\r\r?\n|\r", "\n", str(best).lstrip("\ufeff"))


def write_atomically(path: Path, content: str | bytes | Iterable[str], *, mode: int | None = None) -> None:
    """Leaves the old file or the new one, never a part. Makes the folder if need be, and follows a link.

    A `mode` is for a file that may hold keys: nobody else can read the draft, and it is on disk before it counts.
    """
    try:
        if path.exists() and not path.is_file():
            _write(path, content)  # A device or a pipe must be written to, and not replaced.
        else:
            _replace(Path(os.path.realpath(path)), content, mode)
    except OSError as error:
        raise MazeError(f"Cannot write {path}: {error.strerror}.") from None


def _replace(path: Path, content: str | bytes | Iterable[str], mode: int | None) -> None:
    if not path.parent.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.parent / f".{path.name}.{secrets.token_hex(4)}.tmp"
    try:
        draft.touch(0o666 if mode is None else 0o600, exist_ok=False)
        _write(draft, content)
        if mode is not None:
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
            draft.chmod(mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _write(path: Path, content: str | bytes | Iterable[str]) -> None:
    with path.open("wb") as file:
        for piece in [content] if isinstance(content, str | bytes) else content:
            file.write(piece.encode("utf-8", "replace") if isinstance(piece, str) else piece)
