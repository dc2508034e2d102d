"""From the page's choices to a run's settings, and the forecast that the user has to see first."""

from dataclasses import dataclass, replace

from anyio.to_thread import run_sync

from maze_mcp.errors import MazeError
from maze_mcp.games.base import Level
from maze_mcp.params import Param
from maze_mcp.web.serving import Json
from runner.agent.forecast import forecast
from runner.agent.run import Run
from runner.baselines import ScriptedModel
from runner.context import STRATEGIES
from runner.models import open_model
from runner.models.base import Model, ModelError
from runner.settings import RunSettings
from runner.web.presets import Presets

CHOICES = (
    Param("model", "string", "PROVIDER/NAME.", required=True),
    Param("strategy", "string", "What is done as the context fills."),
    Param("context_window", "integer", "Tokens.", bounds=(1, 10**9)),
    Param("max_cost", "number", "Dollars.", bounds=(0, 10**6)),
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
    return list(dict.fromkeys((*STRATEGIES, presets.strategy)))


def choose_settings(
    presets: Presets,
    level: Level,
    model: str,
    strategy: str = "none",
    context_window: int | None = None,
    max_cost: float | None = None,
) -> RunSettings:
    model = model.strip()
    if _provider(model) in _LOADED_FROM_FILES and model != presets.model:
        raise MazeError(f"This model is loaded from files, so name it at the start: maze-runner ui --model {model}")
    return RunSettings(
        level.spec(),
        model,
        base_url=presets.base_url if _provider(model) == _provider(presets.model) else None,
        strategy=Param("strategy", "string", "", choices=tuple(offered_strategies(presets))).read(strategy),
        context_window=context_window,
        max_cost=presets.max_cost if max_cost is None else max_cost,
        price=presets.price if model == presets.model else None,
    )


def _provider(model: str) -> str:
    return model.partition("/")[0] if "/" in model else "anthropic"


async def make_plan(settings: RunSettings, level: Level) -> PendingRun:
    """Raises MazeError for all that would keep the run from starting. Spends nothing."""
    model = await run_sync(open_model, settings.model, settings.model_options())
    try:
        Run(settings, model, level=level)
        if isinstance(model, ScriptedModel):
            return PendingRun(settings, level, None)
        if _provider(settings.model) not in _LOADED_FROM_FILES:
            await model.prepare()  # It may learn of a smaller window.
        return PendingRun(settings, level, await run_sync(_forecast, replace(settings, model=model.name), model, level))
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
