"""What the HTTP back ends share: checks of a URL and a key, and the error for a connection that failed."""

import ipaddress
import re
from urllib.parse import parse_qsl, urlsplit

from maze_mcp.errors import MazeError
from runner.env_vars import keep_secret, public_url, redact
from runner.models.base import TransientError

NO_KEY = "none"
"""Stands in where a server on this machine wants no key, since the SDKs insist on one."""
_SECRET_PARAMETER = re.compile("key|token|sig|code", re.IGNORECASE)


def checked_url(url: str) -> str:
    """The URL without a closing slash. Raises MazeError for one that no request could go to."""
    url = url.strip()
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable()
    except ValueError:
        usable = False
    if not usable:
        raise MazeError(f"{public_url(url)!r} is no usable base URL. Write it like http://127.0.0.1:8080.")
    keep_secret(parts.password)
    for name, value in parse_qsl(parts.query):
        keep_secret(value if _SECRET_PARAMETER.search(name) else None)
    return url.rstrip("/")


def is_loopback(url: str) -> bool:
    """Whether the URL names this machine. Servers print 0.0.0.0 as their address, so that counts too."""
    host = urlsplit(url).hostname or ""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified


def checked_key(key: str) -> str:
    """The key, from now on hidden by `redact`. The HTTP library would quote a malformed one in its error."""
    key = key.strip()
    keep_secret(key)
    if not (key.isascii() and key.isprintable()):
        raise MazeError("The API key holds a line break or a character outside ASCII. Copy it again.")
    return key


def connection_failure(url: str, error: BaseException) -> TransientError:
    """For a refused, broken or timed-out connection. The SDKs say only "Connection error", so this asks its cause."""
    cause = error.__cause__ or error
    reason = " ".join(str(cause).split()) or type(cause).__name__
    return TransientError(redact(f"The connection to {public_url(url)} failed: {reason}"))
