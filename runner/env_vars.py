"""Settings from the environment and `.env`, and the guard that keeps keys out of what we write."""

import io
import os
import re
from pathlib import Path

from maze_mcp.textfiles import read_text

_SECRET_NAME = re.compile(r"API_KEY|_TOKEN$|SECRET|BEARER")
_URL_CREDENTIALS = re.compile(r"(?<=://)[^/@\s\"]+@")
_SHORTEST_SECRET = 8  # Placeholders such as "none" are ordinary words too.
_secrets: set[str] = set()


def setting(name: str) -> str | None:
    """The variable's value, from the environment or else from `.env` in the current folder."""
    value = (os.environ.get(name) or _dotenv().get(name) or "").strip()
    if _SECRET_NAME.search(name):
        keep_secret(value)
    return value or None


def _dotenv() -> dict[str, str | None]:
    path = Path(".env")
    if not path.is_file():
        return {}
    from dotenv import dotenv_values

    return dotenv_values(stream=io.StringIO(read_text(path)))


def keep_secret(value: str | None) -> None:
    """Has `redact` hide a key that came from elsewhere than `setting`."""
    if value and len(value) >= _SHORTEST_SECRET:
        _secrets.add(value)


def redact(text: str) -> str:
    for secret in tuple(_secrets):
        text = text.replace(secret, "[key]")
    return text


def public_url(url: str) -> str:
    """The URL without user, password and query, any of which may hold a key."""
    return redact(_URL_CREDENTIALS.sub("", url).partition("?")[0])
