"""Settings from the environment and `.env`, and the guard that keeps keys out of what we write."""

import io
import os
import re
from base64 import b64encode
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from dotenv import dotenv_values

from maze_mcp.textfiles import read_text

_SECRET_NAME = re.compile(r"API_KEY|_TOKEN$|SECRET|BEARER")
_SECRET_PARAMETER = re.compile("key|token|sig|code", re.IGNORECASE)
_URL_CREDENTIALS = re.compile(r"(?<=://)[^/]*@")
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
    return dotenv_values(stream=io.StringIO(read_text(path)))


def keep_secret(value: str | None) -> None:
    """Has `redact` hide a key that came from elsewhere than `setting`."""
    if value and len(value) >= _SHORTEST_SECRET:
        _secrets.add(value)


def keep_secrets_of(url: str) -> None:
    """Has `redact` hide a URL's credentials, also as a server that echoes its Basic header shows them."""
    parts = urlsplit(url)
    if parts.username or parts.password:
        password = unquote(parts.password or "")
        login = f"{unquote(parts.username or '')}:{password}"
        for form in (parts.password, password, login, b64encode(login.encode()).decode()):
            keep_secret(form)
    for name, value in parse_qsl(parts.query):
        keep_secret(value if _SECRET_PARAMETER.search(name) else None)


def redact(text: str) -> str:
    for secret in sorted(_secrets, key=len, reverse=True):  # One may hold another.
        text = text.replace(secret, "[key]")
    return text


def public_url(url: str) -> str:
    """The URL without user, password and query, any of which may hold a key."""
    return redact(_URL_CREDENTIALS.sub("", url).partition("?")[0])
