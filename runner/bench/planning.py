"""From what a user asks for to a plan, checked, and with what it is likely to take."""

from collections import ChainMap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, product
from pathlib import Path
from typing import Any

from maze_mcp.errors import MazeError
from maze_mcp.games import make_level
from runner.agent.forecast import forecast
from runner.agent.overflow import choose_window
from runner.agent.run import Run
from runner.bench.cases import pick_cases
from runner.bench.plan import Arm, Job, Plan
from runner.models.base import Model
from runner.models.pricing import dollars
from runner.outside import check_command
from runner.settings import DEFAULT_WINDOW, MazeSelection, RunSettings

FORECAST_BASIS = "if no call is wasted, and nothing comes from the reply cache"


def make_plan(
    selection: MazeSelection,
    settings: RunSettings,
    models: Mapping[str, Model],
    compared: Iterable[Sequence[dict[str, Any]]] = (),
    repeats: int = 1,
) -> Plan:
    """Every model with every combination of `compared`, which holds the values of each setting. Raises MazeError."""
    if repeats < 1:
        raise MazeError("--repeats must be 1 or more.")
    players = [{"model": name} for name in models or [_agent_name(settings)]]
    combinations = product(players, *filter(None, compared))
    arms = tuple(dict.fromkeys(Arm(**ChainMap(*combination)) for combination in combinations))
    windows = [arm.context_window for arm in arms if arm.context_window]
    own_windows = (choose_window(None, model) for model in models.values() if selection.load)
    picked = pick_cases(selection, min(windows or own_windows, default=DEFAULT_WINDOW))
    endpoints = {name: model.endpoint for name, model in models.items()}
    plan = Plan(settings, arms, tuple(picked.cases), repeats, selection.given(), endpoints, picked.notes)
    for job in replace(plan, cases=plan.cases[:1], repeats=1).jobs() if models else ():
        Run(job.settings, models[job.arm.model])  # Checks the strategy against the model.
    return plan


def _agent_name(settings: RunSettings) -> str:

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


def describe_outlook(jobs: Sequence[Job], models: list[Model]) -> str:
    by_name = {model.name: model for model in models}
    found = outlooks([job for job in jobs if job.arm.model in by_name], by_name).values()
    costs = [outlook.cost_usd for outlook in found if outlook.cost_usd is not None]
    cost = f", about {dollars(sum(costs))}{'' if len(costs) == len(found) else ' and more'}" if costs else ""
    turns, tokens = sum(outlook.turns for outlook in found), sum(outlook.tokens for outlook in found)
    return f"about {turns:,} turns and {tokens:,} tokens{cost}, {FORECAST_BASIS}"
