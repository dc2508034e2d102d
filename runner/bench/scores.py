"""What a report needs of one episode, judged afresh from its events."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from maze_mcp.scene import Scene
from runner.bench.folder import BenchFolder
from runner.bench.plan import Job
from runner.messages import Usage
from runner.pictures.play_summary import PlaySummary
from runner.settings import RunSettings
from runner.trace.events import Cause
from runner.trace.folder import RunFolder
from runner.trace.outcomes import ending_by_verdict
from runner.trace.result import result_of
from runner.trace.state import RunState

NOT_STARTED = "not_started"
FILL_BANDS = 10
_BY_VERDICT = ("solved", "exit_found", "wrong_answer", "gave_up")
_JUDGED = (*_BY_VERDICT, "context_overflow", "step_limit")


@dataclass(frozen=True)
class Score:
    settings: RunSettings
    group: str
    maze: str
    """Equal for the episodes that were played on one maze."""
    folder: Path
    repeat: int = 0
    outcome: str = NOT_STARTED
    scripted: bool = False
    result: dict[str, Any] = field(default_factory=dict)
    """As `result.json`."""
    tokens: Usage = Usage()  # noqa: RUF009
    cost: float | None = None
    paid: float = 0.0
    """`cost`, less the replies that came from the reply cache."""
    replayed: bool = False
    prompt: str = ""
    answer: str = ""
    calls_by_fill: Counter[tuple[int, Cause]] = field(default_factory=Counter)
    """Calls by the tenth of the window that was full, and by cause."""
    scene: Scene | None = None
    changed: bool = False
    """Whether today's rules overturn the stored outcome."""

    @property
    def judged(self) -> bool:
        """An error, a spent budget and an interruption say nothing of the player."""
        return self.outcome in _JUDGED

    @property
    def correct(self) -> bool:
        return self.outcome == "solved"

    @property
    def verdict(self) -> dict[str, Any]:
        return self.result.get("verdict") or {}

    @property
    def reason(self) -> str:
        """Why it ended as it did: for a single answer, the verdict's own reason."""
        return str(self.verdict.get("reason", self.outcome)) if self.outcome == "wrong_answer" else self.outcome

    @property
    def detail(self) -> str:
        return str(self.result.get("detail", ""))

    @property
    def calls(self) -> int:
        return int(self.result.get("tool_calls", 0))


def stored_scores(jobs: Iterable[Job], folder: BenchFolder) -> list[Score]:
    scores = []
    for job in jobs:
        past = (episode := folder.episode(job)).past_events()
        scores.append(score_job(job, episode, RunState.from_events(past) if past else None))
    return scores


def score_job(job: Job, folder: RunFolder, state: RunState | None) -> Score:
    blank = Score(job.settings, job.group, maze_key(job.settings, job.copy), folder.path, job.repeat)
    return _filled(blank, state) if state else blank


def score_run(folder: RunFolder, state: RunState) -> Score:
    settings, level = state.started.settings, state.level
    return _filled(Score(settings, f"{level.width}x{level.height}", maze_key(settings), folder.path), state)


def maze_key(settings: RunSettings, copy: int = 0) -> str:
    return json.dumps([settings.level, copy], sort_keys=True)


def _filled(blank: Score, state: RunState) -> Score:
    changed = _judge_afresh(state)
    result, window = result_of(state, blank.folder), state.meter.window
    measured = state.steps if state.turns else ()
    return replace(
        blank,
        outcome=result["outcome"],
        scripted=state.started.scripted,
        result=result,
        tokens=state.tokens,
        cost=state.cost,
        paid=(state.cost or 0.0) - state.replayed_cost,
        replayed=bool(state.last_reply and state.last_reply.replayed),
        prompt=state.started.task,
        answer=state.judged.answer if state.judged else state.last_reply.message.text if state.last_reply else "",
        calls_by_fill=Counter((min(step.used * FILL_BANDS // window, FILL_BANDS - 1), step.cause) for step in measured),
        scene=PlaySummary.of_run(state).last_scene(),
        changed=changed,
    )


def _judge_afresh(state: RunState) -> bool:
    """Replaying the events has put the answer to today's rules. Gives whether they overturn the outcome."""
    episode = state.episode
    if not (state.ended and state.ended.outcome in _BY_VERDICT and episode.verdict):
        return False
    solved = episode.status == "solved"
    changed = solved != (state.ended.outcome == "solved")
    if changed or state.ended.outcome == "wrong_answer":
        state.ended = ending_by_verdict(episode, solved, episode.verdict.message)
    return changed
