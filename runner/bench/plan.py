"""A benchmark's plan: which players meet which mazes. With the traces, it is all that resuming takes."""

import hashlib
import json
import re
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from runner.settings import DEFAULT_CONCURRENCY, RunSettings, flag_name

PLAN_FORMAT = 1
FREE_SETTINGS = ("max_cost", "request_timeout", "server", "agent_timeout")
"""They shape no verdict, so a benchmark may go on with others."""

_LONGEST_SHOWN = 80


@dataclass(frozen=True)
class Case:
    level: dict[str, Any]
    """`Level.spec()`."""
    group: str
    """The size or grade under which it is reported."""


@dataclass(frozen=True)
class Arm:
    model: str
    strategy: str = "none"
    context_window: int | None = None

    @cached_property
    def slug(self) -> str:
        """A file name that is safe everywhere, and differs between arms even where letter case does not count."""
        words = f"{self.model} {self.strategy} {self.context_window or ''}"
        return f"{file_name(words)}-{hashlib.sha256(words.encode()).hexdigest()[:6]}"


@dataclass(frozen=True)
class Job:
    """One episode."""

    arm: Arm
    name: str
    settings: RunSettings
    group: str
    copy: int
    """How often the plan has this very maze before: a draw of seeds, or a data set, may hold one twice."""
    repeat: int


@dataclass(frozen=True)
class Plan:
    settings: RunSettings
    """What all episodes share. The arm and the case fill in the rest."""
    arms: tuple[Arm, ...]
    cases: tuple[Case, ...]
    repeats: int = 1
    chosen_by: dict[str, Any] = field(default_factory=dict)
    """The flags that picked the cases."""
    endpoints: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    concurrency: int = DEFAULT_CONCURRENCY
    """As it was last played, for `resume` to go on alike; so is `cache`."""
    cache: str | None = None
    format: int = PLAN_FORMAT

    def jobs(self) -> list[Job]:
        """Maze by maze, so that a benchmark that stops early leaves its arms level."""
        jobs, copies = [], Counter[str]()
        for number, case in enumerate(self.cases, 1):
            maze = json.dumps(case.level, sort_keys=True)
            for repeat in range(self.repeats):
                name = f"{number:04}-{repeat + 1}" if repeat else f"{number:04}"
                jobs += [
                    Job(arm, name, self._settings(arm, case), case.group, copies[maze], repeat) for arm in self.arms
                ]
            copies[maze] += 1
        return jobs

    def _settings(self, arm: Arm, case: Case) -> RunSettings:
        return replace(
            self.settings, level=case.level, model=arm.model, strategy=arm.strategy, context_window=arm.context_window
        )


def file_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.]+", "-", text)[-60:].strip("-.")


def differences(old: Plan, new: Plan) -> list[str]:
    """Why the results of one plan are no part of the other's."""
    found = _changes(_terms(old), _terms(new))
    if old.cases != new.cases:
        found += _changes(old.chosen_by, new.chosen_by) or ["the mazes themselves have changed"]
    moved = (name for name, url in old.endpoints.items() if new.endpoints.get(name, url) != url)
    return found or [f"{name} was at {old.endpoints[name]}, and is now at {new.endpoints[name]}" for name in moved]


def _terms(plan: Plan) -> dict[str, Any]:
    terms = {name: value for name, value in vars(plan.settings).items() if name not in FREE_SETTINGS}
    for name in ("model", "strategy", "context_window"):
        terms[name] = ", ".join(sorted({str(getattr(arm, name)) for arm in plan.arms if getattr(arm, name)})) or None
    return terms | {"repeats": plan.repeats}


def _changes(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    return [
        f"{flag_name(name)} was {_shown(old.get(name))}, and is now {_shown(new.get(name))}"
        for name in old | new
        if old.get(name) != new.get(name)
    ]


def _shown(value: Any) -> str:
    if value is None:
        return "not given"
    text = ("on" if value else "off") if isinstance(value, bool) else " ".join(str(value).split())
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}..."
