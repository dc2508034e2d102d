"""From what a user asks for to a plan, checked, and with what it is likely to take."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, product
from pathlib import Path

from maze_mcp.errors import MazeError
from maze_mcp.games import make_level
from runner.agent.forecast import forecast
from runner.agent.overflow import choose_window
from runner.agent.run import Run
from runner.bench.cases import MazeSelection, pick_cases
from runner.bench.plan import Arm, Job, Plan
from runner.models.base import Model
from runner.settings import DEFAULT_WINDOW, RunSettings


def make_plan(
    selection: MazeSelection,
    settings: RunSettings,
    models: Mapping[str, Model],
    strategies: Sequence[str] = (),
    windows: Sequence[int] = (),
    repeats: int = 1,
) -> Plan:
    """Every model with every strategy in every window. Without a model, `settings.agent` plays. Raises MazeError."""
    if repeats < 1 or any(window < 1 for window in windows):
        raise MazeError("--repeats and --context-window must be 1 or more.")
    given_windows: Sequence[int | None] = windows
    combinations = product(models or [_agent_name(settings)], strategies or ["none"], given_windows or [None])
    arms = tuple(dict.fromkeys(Arm(*combination) for combination in combinations))
    own_windows = (choose_window(None, model) for model in models.values() if selection.load)
    picked = pick_cases(selection, min(windows or own_windows, default=DEFAULT_WINDOW))
    endpoints = {name: model.endpoint for name, model in models.items()}
    plan = Plan(settings, arms, tuple(picked.cases), repeats, selection.given(), endpoints, picked.notes)
    for job in replace(plan, cases=plan.cases[:1], repeats=1).jobs() if models else ():
        Run(job.settings, models[job.arm.model])  # Checks the strategy against the model.
    return plan


def _agent_name(settings: RunSettings) -> str:
    from runner.outside import check_command

    return f"agent/{Path(check_command(settings.agent or '')[0]).stem}"


@dataclass
class Outlook:
    """What one arm's episodes would take, if it plays as the reference player does."""

    episodes: int = 0
    turns: int = 0
    tokens: int = 0
    cost_usd: float | None = None
    overflows: int = 0


def outlooks(jobs: Iterable[Job], models: Mapping[str, Model]) -> dict[Arm, Outlook]:
    found: dict[Arm, Outlook] = {}
    for spec, on_one_maze in groupby(jobs, lambda job: job.settings.level):
        level = make_level(**spec)
        for job in on_one_maze:
            outlook, one = found.setdefault(job.arm, Outlook()), forecast(job.settings, models[job.arm.model], level)
            outlook.episodes += 1
            outlook.turns += one.turns
            outlook.tokens += one.tokens.total
            outlook.overflows += one.overflows
            if one.cost is not None:
                outlook.cost_usd = (outlook.cost_usd or 0.0) + one.cost
    return found
