"""How a simulator behaves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from time import monotonic

MAX_OUTPUT_TOKENS = 128_000


@dataclass(frozen=True)
class SimulatorOptions:
    context_window: int = 200_000
    api_key: str | None = field(default=None, repr=False)
    """The only key accepted. With none, any request is let in."""
    thinking: bool | None = None
    """True to think unasked, as the newest models do; False never to think; None to think when asked."""
    cache_minimum: int = 1024
    """A shorter prefix is never cached."""
    reserve_output: bool = False
    """Whether `max_tokens` counts against the window, as on vLLM and older Claude models."""
    drop_history: bool = False
    """Whether a prompt that is too long silently loses its oldest turns, as on Ollama."""
    faults: Sequence[str] = ()
    retry_after: float = 1.0
    latency: float = 0.0
    clock: Callable[[], float] = monotonic
    """Times an outage."""
