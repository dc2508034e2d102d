"""Reads a server's list of models, in which each kind of server has its own name for the window."""

from typing import Any

_WINDOW_FIELDS = ("max_model_len", "meta.n_ctx", "context_length", "context_window", "max_context_length")


def listed_entry(listing: object, name: str) -> dict[str, Any]:
    """The model's entry in the reply to `GET /v1/models`. llama-server gives its one model to any name."""
    entries = objects_in(listing, "data")
    only = entries[0] if len(entries) == 1 else {}
    return next((entry for entry in entries if entry.get("id") == name), only)


def listed_window(listing: object, name: str) -> int | None:
    return count_in(listed_entry(listing, name), *_WINDOW_FIELDS)


def objects_in(body: object, key: str) -> list[dict[str, Any]]:
    items = body.get(key) if isinstance(body, dict) else None
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def count_in(body: object, *paths: str) -> int | None:
    """The first positive whole number at one of these dotted paths."""
    for path in paths:
        value = body
        for key in path.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        if isinstance(value, int) and value > 0:
            return value
    return None
