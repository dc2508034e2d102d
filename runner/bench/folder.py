"""A benchmark's folder: the plan, a run folder for each episode, and the reports."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter

from maze_mcp.errors import MazeError, newer_format
from maze_mcp.games import level_type
from maze_mcp.params import read_arguments
from maze_mcp.textfiles import read_text, write_atomically
from runner.bench.plan import PLAN_FORMAT, Job, Plan, differences
from runner.env_vars import redact
from runner.trace.events import Event
from runner.trace.file import read_trace
from runner.trace.folder import TRACE, RunFolder

PLAN, EPISODES, LOCK = "bench.json", "episodes", ".lock"
RESULTS_JSON, RESULTS_CSV, HEAT_MAP, PAGE = "results.json", "results.csv", "heatmap.png", "report.html"
_LARGEST_PLAN = 2**30


def is_benchmark(path: Path) -> bool:
    return (path / PLAN).is_file()


@dataclass(frozen=True)
class BenchFolder:
    path: Path

    def read_plan(self) -> Plan:
        return _decode(read_text(self.path / PLAN, _LARGEST_PLAN), self.path / PLAN)

    def write_plan(self, plan: Plan) -> None:
        write_atomically(self.path / PLAN, _encode(plan))

    def require_fit(self, plan: Plan) -> None:
        """Raises MazeError unless the folder is free, or holds this very benchmark."""
        if not is_benchmark(self.path):
            for name in (TRACE, EPISODES, RESULTS_JSON, RESULTS_CSV, HEAT_MAP, PAGE):
                if (self.path / name).exists():
                    raise MazeError(f"{self.path} already holds another run's {name}. Choose another --out.")
        elif (self.path / EPISODES).exists():
            as_stored = _decode(_encode(plan), self.path / PLAN)
            if found := differences(self.read_plan(), as_stored):
                raise MazeError(
                    f"{self.path} holds a benchmark with other settings: {'; '.join(found)}. "
                    f"Choose another --out, or go on with that one: maze-runner resume {self.path}"
                )

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Two processes would pay for each episode twice. SQLite's lock works everywhere, and ends with its holder."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock = sqlite3.connect(self.path / LOCK, timeout=0, isolation_level=None, check_same_thread=False)
        except (OSError, sqlite3.Error) as error:
            why = "it is a file" if isinstance(error, FileExistsError) else getattr(error, "strerror", error)
            raise MazeError(f"Cannot write to the folder {self.path}: {why}.") from None
        try:
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            # Any other error is that of a file system with no locks.
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                lock.close()
                raise MazeError(f"The benchmark in {self.path} is still going on in another process.") from None
        try:
            yield
        finally:
            lock.close()
            if not is_benchmark(self.path):
                with suppress(OSError):
                    (self.path / LOCK).unlink()
                    self.path.rmdir()  # Only if it is empty.

    def episode(self, job: Job) -> RunFolder:
        return RunFolder(self.path / EPISODES / job.arm.slug / job.name)


def past_events(folder: RunFolder) -> list[Event]:
    """Empty where the episode has not begun, or a crash tore its very first line."""
    try:
        with folder.trace.open("rb") as file:
            first_line = file.readline()
    except FileNotFoundError:
        return []
    except OSError as error:
        raise MazeError(f"Cannot read {folder.trace}: {error.strerror}.") from None
    return read_trace(folder.trace) if first_line.endswith(b"\n") else []


def _encode(plan: Plan) -> str:
    fields = asdict(replace(plan, settings=plan.settings.for_storing()))
    return redact(json.dumps({"format": plan.format} | fields, indent=1)) + "\n"


def _decode(text: str, path: Path) -> Plan:

    try:
        fields = json.loads(text)
        if fields["format"] <= PLAN_FORMAT:
            return _checked(TypeAdapter(Plan).validate_python(fields))
    except (ValueError, LookupError, TypeError, RecursionError):
        raise MazeError(f"{path} is damaged, or is not the plan of a benchmark.") from None
    raise newer_format(str(path), fields["format"], PLAN_FORMAT)


def _checked(plan: Plan) -> Plan:
    if not (plan.arms and plan.cases and plan.repeats > 0 and plan.concurrency > 0):
        raise ValueError
    for case in plan.cases:
        arguments = dict(case.level)
        read_arguments(level_type(arguments.pop("game")).params, arguments, "A case")
    return plan
