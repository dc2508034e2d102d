"""Starts and stops the page's runs. They are ordinary runs in the runs folder, and go on when the page is closed."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import anyio
from anyio.abc import TaskGroup
from anyio.to_thread import run_sync
from loguru import logger
from starlette.routing import BaseRoute

from maze_mcp.errors import MazeError
from maze_mcp.games.base import Level
from maze_mcp.games.ice.pack import Pack
from maze_mcp.params import Param
from maze_mcp.web.serving import Json, api_route
from runner.baselines import ScriptedModel
from runner.env_vars import redact
from runner.models import open_model
from runner.models.base import Model
from runner.pictures import write_pictures
from runner.start import CheckedRun
from runner.trace.events import Event
from runner.trace.folder import RunFolder, new_run_path
from runner.trace.logs import RunLog
from runner.trace.state import RunState
from runner.web.drafts import Drafts
from runner.web.pace import Paced
from runner.web.plans import CHOICES, PendingRun, choose_settings, make_plan
from runner.web.presets import Presets
from runner.web.recent import Recent

PLANS_KEPT = 8

_MAZE = (Param("draft", "string", "The maze to solve."), Param("level_index", "integer", "Or the ice level."))
_RUN = Param("run", "string", "The run's folder.", required=True)
_PACE = Param("pace", "number", "A script's turns a second; 0 for no limit.", bounds=(0, 10_000))
_START = (
    Param("plan", "string", "From /api/plan.", required=True),
    Param("confirmed", "boolean", "Whether the user has accepted the plan's forecast."),
    _PACE,
)


@dataclass
class _Flight:
    model: Model
    scope: anyio.CancelScope = field(default_factory=anyio.CancelScope)
    began: anyio.Event = field(default_factory=anyio.Event)
    """Set once the trace has its first event, or never will."""
    state: RunState | None = None
    failure: str = "The run did not start."

    def notice(self, _: Event, state: RunState) -> None:
        self.state = state
        self.began.set()


class Launcher:
    def __init__(self, presets: Presets, drafts: Drafts, levels: Pack) -> None:
        self._presets, self._drafts, self._levels = presets, drafts, levels
        self._plans: Recent[PendingRun] = Recent(PLANS_KEPT)
        self._flights: dict[str, _Flight] = {}
        self._tasks: TaskGroup
        self.has_planned = False

    def routes(self) -> list[BaseRoute]:
        return [
            api_route("POST", "/api/plan", self._plan, (*_MAZE, *CHOICES), censor=redact),
            api_route("POST", "/api/start", self._start, _START, censor=redact),
            api_route("POST", "/api/stop", self._stop, (_RUN,)),
            api_route("POST", "/api/pace", self._set_pace, (_RUN, _PACE)),
        ]

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        """At its end every run is cancelled, and has written its result."""
        async with anyio.create_task_group() as self._tasks:
            yield
            self._tasks.cancel_scope.cancel()

    def controls(self, run: str) -> Json | None:
        """None for a run that is not ours to stop."""
        if not (flight := self._flights.get(run)):
            return None
        return {"pace": flight.model.pace if isinstance(flight.model, Paced) else None}

    async def _plan(self, draft: str | None = None, level_index: int | None = None, **choices: Any) -> Json:
        self.has_planned = True
        level = await run_sync(self._level, draft, level_index)
        plan = await make_plan(choose_settings(self._presets, **choices), level)
        return {"plan": self._plans.put(plan), "forecast": plan.forecast}

    def _level(self, draft: str | None, level_index: int | None) -> Level:
        if (draft is None) == (level_index is None):
            raise MazeError("Name either a maze or an ice level.")
        return self._levels.level(level_index) if draft is None else self._drafts.find(draft).level()

    async def _start(self, plan: str, confirmed: bool = False, pace: float = 0) -> Json:
        """Takes no settings of its own, so what runs is what was forecast, and runs once."""
        if not (chosen := self._plans.take(plan)):
            raise MazeError("This forecast has been used or is too old. Start again.")
        if chosen.forecast and not confirmed:
            raise MazeError("This run may cost money, and its forecast has not been confirmed.")
        model = await run_sync(open_model, chosen.settings.model, chosen.settings.model_options())
        folder = RunFolder.create(new_run_path(self._presets.runs))
        flight = _Flight(Paced(model, pace) if isinstance(model, ScriptedModel) else model)
        self._tasks.start_soon(self._fly, flight, chosen, folder)
        await flight.began.wait()
        if flight.state is None:
            with suppress(OSError):
                folder.path.rmdir()  # Only if it is empty.
            raise MazeError(flight.failure)
        return {"run": folder.path.name}

    async def _fly(self, flight: _Flight, plan: PendingRun, folder: RunFolder) -> None:
        self._flights[folder.path.name] = flight
        try:
            try:
                with flight.scope:
                    await CheckedRun(plan.settings, plan.level, flight.model).play(folder, (flight.notice, RunLog()))
            finally:
                del self._flights[folder.path.name]
                if flight.state:
                    with anyio.CancelScope(shield=True):
                        await run_sync(write_pictures, folder, flight.state)
        except Exception as error:  # One run's failure must not end the others.
            flight.failure = redact(str(error))
            logger.error("{}: {}", folder.path, flight.failure)
        finally:
            flight.began.set()

    async def _stop(self, run: str) -> Json:
        if flight := self._flights.get(run):
            flight.scope.cancel()
        return {"stopped": flight is not None}

    async def _set_pace(self, run: str, pace: float = 0) -> Json:
        if (flight := self._flights.get(run)) and isinstance(flight.model, Paced):
            flight.model.pace = pace
        return {"controls": self.controls(run)}
