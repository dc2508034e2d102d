"""Server-sent events."""

from runner.simulator.tokens import as_json
from runner.wire import Json


def data_event(data: Json) -> bytes:
    return f"data: {as_json(data)}\n\n".encode()


def named_event(kind: str, **fields: object) -> bytes:
    return f"event: {kind}\n".encode() + data_event({"type": kind, **fields})
