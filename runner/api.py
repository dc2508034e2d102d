"""`solve` and `bench` from Python. They print nothing and ask nothing: `max_cost` is the guard."""

import asyncio
import warnings
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import anyio
from anyio.from_thread import start_blocking_portal

from maze_mcp.errors import MazeError
from maze_mcp.games import make_level
from runner.agent.run import Run
from runner.bench import DEFAULT_CONCURRENCY
from runner.bench.cache import default_folder
from runner.bench.cases import MazeSelection
from runner.bench.executors import close_models
from runner.bench.folder import BenchFolder
from runner.bench.harness import ExecutionOptions, Harness, Watcher
from runner.bench.planning import make_plan
from runner.bench.report.exports import write_report
from runner.context.base import Strategy
from runner.models import open_model
from runner.models.base import Model, ModelOptions
from runner.models.pricing import find_price, parse_price
from runner.pictures import write_pictures
from runner.settings import RunSettings
from runner.trace.folder import RunFolder, new_run_path
from runner.trace.result import result_of

T = TypeVar("T")

_SETTINGS = (
    *("base_url", "temperature", "thinking", "prompt_cache", "system", "context_tool", "trigger", "keep"),
    *("max_tokens", "max_turns", "max_cost", "price", "request_timeout", "server"),
)


def solve(
    model: Model | str,
    game: str = "explore",
    *,
    strategy: type[Strategy] | str = "none",
    context_window: int | None = None,
    out: Path | str | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Plays one episode, and gives what `result.json` holds. Raises MazeError for unusable arguments.

    `options` are the game's (`width`, `seed`, `maze`...) and the run's (`max_turns`, `max_cost`, `base_url`...).
    """
    own, game_options = _split(options)
    level = make_level(game, **game_options)
    level.require_solvable()
    settings = RunSettings(level.spec(), "", strategy=_strategy_name(strategy), context_window=context_window, **own)
    player = _opened(model, settings, settings.model_options())
    run = Run(settings, player, level=level)
    run.folder = folder = RunFolder.create(Path(out) if out else None)
    state = _wait_for(run.play, closing=[] if player is model else [player])
    write_pictures(folder, state)
    return result_of(state, folder.path)


def benchmark(
    models: Model | str | Sequence[Model | str],
    game: str | None = None,
    *,
    maze_sizes: str | Sequence[tuple[int, int]] | None = None,
    mazes_per_size: int | None = None,
    seed: int | None = None,
    dataset: Path | str | None = None,
    levels: Path | str | None = None,
    load: float | None = None,
    repeats: int = 1,
    strategies: Sequence[type[Strategy] | str] = ("none",),
    context_windows: Sequence[int] = (),
    concurrency: int = DEFAULT_CONCURRENCY,
    cache: bool | Path | str = True,
    out: Path | str | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Plays many episodes, writes the reports, and gives what `bench --json` prints. The same `out` again resumes.

    `options` are as for `solve`. Only models given by name are cached: your own may change between calls.
    """
    own, game_options = _split(options)
    settings = RunSettings({}, "", **own)
    given = [models] if isinstance(models, Model | str) or not isinstance(models, Sequence) else models
    if concurrency < 1 or not given:
        raise MazeError("A benchmark needs a model, and a concurrency of 1 or more.")
    model_options = replace(settings.model_options(), batch_size=concurrency)
    players = _by_name([_opened(model, settings, model_options) for model in given])
    yours = frozenset(model.name for model in given if isinstance(model, Model))
    if maze_sizes is not None and not isinstance(maze_sizes, str):
        maze_sizes = ",".join(size if isinstance(size, str) else "x".join(map(str, size)) for size in maze_sizes)
    source, pack = str(dataset) if dataset else None, Path(levels) if levels else None
    selection = MazeSelection(game, maze_sizes, mazes_per_size, seed, source, None, pack, load, game_options)
    names = [_strategy_name(strategy) for strategy in ([strategies] if isinstance(strategies, str) else strategies)]
    plan = make_plan(selection, settings, players, names, context_windows, repeats)
    execution = ExecutionOptions(
        concurrency, default_folder() if cache is True else Path(cache) if cache else None, yours
    )
    folder = BenchFolder(Path(out) if out else new_run_path())
    with folder.locked():
        harness = Harness(plan, players, folder, execution)
        _wait_for(lambda: harness.play(_Warner()), closing=[it for name, it in players.items() if name not in yours])
        report = harness.report()
        write_report(report, folder.path)
    if error := next((score for score in harness.scores if score.outcome == "error"), None):
        warnings.warn(f"{report.whole.errors:,} of the episodes met an error. The first: {error.detail}", stacklevel=2)
    return report.as_json(folder.path)


class _Warner(Watcher):
    def warn(self, text: str) -> None:
        warnings.warn(text, stacklevel=1)


def _split(options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The run's settings, and the game's arguments."""
    own = {name: value for name, value in options.items() if name in _SETTINGS and value is not None}
    if "price" in own:
        own["price"] = parse_price(own["price"] if isinstance(own["price"], str) else ",".join(map(str, own["price"])))
    return own, {name: value for name, value in options.items() if name not in _SETTINGS}


def _opened(model: Model | str, settings: RunSettings, options: ModelOptions) -> Model:
    player = open_model(model, options) if isinstance(model, str) else model
    if not isinstance(player, Model):
        raise MazeError(f"A model is a name such as scripted/dfs, or an instance of a Model subclass, not {model!r}.")
    if not player.local and not find_price(player.name, settings.price):
        raise MazeError(f"No price is known for {player.name}, so max_cost cannot hold. Pass price=(IN, OUT).")
    return player


def _by_name(models: list[Model]) -> dict[str, Model]:
    names = [model.name for model in models]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise MazeError(f"Two models are named {twice}. Give each a `name` of its own.")
    return dict(zip(names, models, strict=True))


def _strategy_name(strategy: type[Strategy] | str) -> str:
    """The trace holds a name, so that `resume` can find the class again."""
    if isinstance(strategy, str):
        return strategy
    if not isinstance(strategy, type) or strategy.__qualname__ != strategy.__name__:
        raise MazeError("A strategy is a name, or a Strategy subclass that is defined at the top of its module.")
    return f"{strategy.__module__}:{strategy.__name__}"


def _wait_for(work: Callable[[], Awaitable[T]], closing: Sequence[Model]) -> T:
    async def work_and_close() -> T:
        try:
            return await work()
        finally:
            await close_models(closing)

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        # A notebook's own loop cannot be entered again. An interrupt cancels the work on the way out of here.
        with start_blocking_portal() as portal:
            return portal.call(work_and_close)
    return anyio.run(work_and_close)
