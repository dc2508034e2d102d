"""All that shapes a run. It opens every trace, so it never holds a key."""

from dataclasses import dataclass, replace
from typing import Any

from maze_mcp.errors import MazeError
from runner.env_vars import public_url
from runner.models.base import ModelOptions

DEFAULT_WINDOW = 200_000
DEFAULT_MAX_TOKENS = 32_000
"""A 2,400-cell path, written out cell by cell, takes up to about 24,000."""
DEFAULT_MAX_TURNS = 10_000
DEFAULT_MAX_COST = 50.0
DEFAULT_REQUEST_TIMEOUT = 600.0
DEFAULT_AGENT_TIMEOUT = 3600.0


@dataclass(frozen=True)
class RunSettings:
    level: dict[str, Any]
    """`Level.spec()`."""
    model: str
    base_url: str | None = None
    strategy: str = "none"
    trigger: float | None = None
    """The share of the window at which the strategy cuts. None leaves it to the strategy, as for `keep`."""
    keep: float | None = None
    context_window: int | None = None
    max_tokens: int = DEFAULT_MAX_TOKENS
    max_turns: int = DEFAULT_MAX_TURNS
    max_cost: float = DEFAULT_MAX_COST
    price: tuple[float, ...] | None = None
    """Dollars a million tokens: input and output, and then perhaps cache read and cache write."""
    temperature: float | None = None
    prompt_cache: bool = True
    thinking: bool = False
    request_timeout: float = DEFAULT_REQUEST_TIMEOUT
    system: str | None = None
    """In place of our system prompt."""
    task: str | None = None
    """In place of the level's prompt."""
    context_tool: bool = False
    server: str | None = None
    """The URL of a running `maze-mcp --http`. Without one, a server is started."""
    agent: str | None = None
    """The command of an outside agent, which plays in place of our loop."""
    agent_timeout: float = DEFAULT_AGENT_TIMEOUT
    tap: str | None = None
    effort: str | None = None
    api: str | None = None
    max_stall: int | None = None
    summary_prompt: str | None = None
    summary_prompt_name: str | None = None

    def __post_init__(self) -> None:
        if not self.max_cost >= 0:  # True of NaN too, under which nothing would ever be too dear.
            raise MazeError(f"--max-cost must be a number of dollars, not {self.max_cost}.")

    def for_storing(self) -> "RunSettings":
        """Without what a URL may hold of a key."""
        base_url, server, tap = (url and public_url(url) for url in (self.base_url, self.server, self.tap))
        return replace(self, base_url=base_url, server=server, tap=tap)

    def model_options(self) -> ModelOptions:
        return ModelOptions(self.base_url, None, self.prompt_cache, self.thinking, effort=self.effort, api=self.api)
