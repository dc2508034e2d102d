"""What the command line sets for the page."""

from dataclasses import dataclass
from pathlib import Path

from runner.settings import DEFAULT_MAX_COST
from runner.trace.folder import RUNS


@dataclass(frozen=True)
class Presets:
    width: int = 100
    height: int = 100
    seed: int | None = None
    auto_solve: bool = False
    model: str = "scripted/dfs"
    base_url: str | None = None
    """For `model`'s provider alone. The page cannot name one, since keys are sent there."""
    price: tuple[float, ...] | None = None
    """For `model` alone."""
    context_window: int | None = None
    strategy: str = "none"
    max_cost: float = DEFAULT_MAX_COST
    runs: Path = RUNS
    levels: Path | None = None
