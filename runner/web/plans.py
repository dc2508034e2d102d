"""From the page's choices to a run's settings, and the forecast that the user has to see first."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from anyio.to_thread import run_sync

from maze_mcp.errors import MazeError
from maze_mcp.games.base import Level
from maze_mcp.params import Param
from maze_mcp.web.serving import Json
from runner.agent.forecast import forecast
from runner.baselines import ScriptedModel
from runner.context import STRATEGIES
from runner.models.base import Model, ModelError
from runner.settings import RunSettings, settings_of
from runner.start import check_run
from runner.web.presets import Presets


def _choice(name: str, kind: Literal["integer", "number", "string"]) -> Param:
    flag = settings_of(RunSettings)[name].flag
    return Param(name, kind, flag.help, name == "model", bounds=None if flag.min is None else (flag.min, 10**9))


CHOICES = (
    _choice("model", "string"),
    _choice("strategy", "string"),
    _choice("context_window", "integer"),
    _choice("max_cost", "number"),
)
_LOADED_FROM_FILES = ("hf", "vllm")


@dataclass(frozen=True)
class PendingRun:
    settings: RunSettings
    level: Level
    forecast: Json | None
    """None only for our own scripts. Whatever else might cost money, even on this machine, waits for a yes."""


def offered_strategies(presets: Presets) -> list[str]:
    """`module:Class` runs code, so only the command line can name one."""
    return list(dict.fromkeys((*STRATEGIES, presets.settings.strategy)))


def choose_settings(
    presets: Presets,
    model: str,
    strategy: str = "none",
    context_window: int | None = None,
    max_cost: float | None = None,
) -> RunSettings:
    model, preset = model.strip(), presets.settings
    if _provider(model) in _LOADED_FROM_FILES and model != preset.model:
        raise MazeError(f"This model is loaded from files, so name it at the start: maze-runner ui --model {model}")
    return replace(
        preset,
        model=model,
        base_url=preset.base_url if _provider(model) == _provider(preset.model) else None,
        strategy=Param("strategy", "string", "", choices=tuple(offered_strategies(presets))).read(strategy),
        price=preset.price if model == preset.model else None,
        context_window=context_window,
        max_cost=preset.max_cost if max_cost is None else max_cost,
    )


def _provider(model: str) -> str:
    return model.partition("/")[0] if "/" in model else "anthropic"


async def make_plan(settings: RunSettings, level: Level) -> PendingRun:
    """Raises MazeError for all that would keep the run from starting. Spends nothing."""
    run = await run_sync(partial(check_run, settings, level, model=settings.model))
    model = run.model
    assert model
    try:
        if isinstance(model, ScriptedModel):
            return PendingRun(run.settings, level, None)
        if _provider(settings.model) not in _LOADED_FROM_FILES:
            await model.prepare()  # It may learn of a smaller window.
        return PendingRun(run.settings, level, await run_sync(_forecast, run.settings, model, level))
    except ModelError as error:
        raise MazeError(str(error)) from None
    finally:
        await model.aclose()


def _forecast(settings: RunSettings, model: Model, level: Level) -> Json:
    outlook = forecast(settings, model, level)
    return {
        "model": model.name,
        "turns": outlook.turns,
        "tokens": outlook.tokens.total,
        "cost": outlook.cost,
        "overflows": outlook.overflows,
        "max_cost": settings.max_cost,
        "local": model.local,
        "simulated": model.scripted,
    }
