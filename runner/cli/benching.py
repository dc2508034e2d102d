"""What `bench`, its aliases and `resume` share: the forecast, the yes, the play, the report and the exit status."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import typer

from maze_mcp.errors import MazeError
from runner.agent.mcp_client import ServerError
from runner.bench.folder import BenchFolder
from runner.bench.harness import Harness
from runner.bench.plan import Plan
from runner.bench.planning import FORECAST_BASIS, outlooks
from runner.bench.report.exports import write_report
from runner.bench.report.summary import Report, episodes
from runner.bench.report.tables import Table
from runner.cli.bench_display import Progress, arm_labels, show_plot, show_report, show_table
from runner.cli.consent import get_consent
from runner.cli.options import OutputOptions
from runner.cli.output import EXIT_FAILED, EXIT_INTERRUPTED, EXIT_UNEXPECTED_OUTCOME, say, show, show_json
from runner.cli.playing import on_interrupt, run_interruptibly
from runner.models.base import Model
from runner.models.pricing import dollars
from runner.settings import ExecutionOptions
from runner.start import close_models, open_models
from runner.trace.folder import new_run_path
from runner.trace.logs import logging_to


def resume_benchmark(path: Path, changes: dict[str, Any], execution: ExecutionOptions, output: OutputOptions) -> None:
    """Goes on from the folder alone. A changed `base_url` is where the same models are now."""
    folder = BenchFolder(path)
    plan = folder.read_plan()
    # The folder may have moved here from another machine.
    cache_dir = Path(plan.cache) if plan.cache and Path(plan.cache).is_dir() else None
    execution = replace(execution, concurrency=plan.concurrency, cache_dir=cache_dir, no_cache=plan.cache is None)
    settings = replace(plan.settings, **changes)
    models = open_models(plan.endpoints, settings, execution) if plan.endpoints else {}
    plan = replace(plan, settings=settings, endpoints={name: model.endpoint for name, model in models.items()})
    if "base_url" in changes:
        with folder.locked():
            folder.write_plan(plan)
    if settings.agent:
        _confirm_command(settings.agent, output.yes)
    run_plan(plan, models, execution, replace(output, out=path))


def _confirm_command(command: str, yes: bool) -> None:
    """The folder may have come from someone else."""
    if not yes:
        raise MazeError(f"Going on would run this command, from the folder's plan: {command}\nAdd --yes to run it.")


def run_plan(
    plan: Plan,
    models: Mapping[str, Model],
    execution: ExecutionOptions,
    output: OutputOptions,
    *,
    named: bool = True,
    also: Callable[[Report], None] = lambda report: None,
) -> None:
    """Plays what is left, reports, and exits with the benchmark's status. `also` writes files of the caller's."""
    folder = BenchFolder(output.out or new_run_path())
    with folder.locked():
        harness = Harness(plan, models, folder, execution)
        _announce(harness)
        get_consent(harness.quote(), yes=output.yes, named=named)
        interrupted = _play(harness, output)
        report = harness.report()
        with on_interrupt(lambda: say("Finishing the report first.")):
            write_report(report, folder.path)
            also(report)
    show_report(report, folder.path, as_json=output.json)
    show_plot(report, output.plot_save, on_screen=output.plot and not interrupted)
    if report.whole.errors or report.whole.unfinished:
        over_budget = any(score.outcome == "budget_exceeded" for score in harness.scores)
        say(f"To go on: maze-runner resume {folder.path}{' --max-cost DOLLARS' if over_budget else ''}")
    _exit(report, output.expect, interrupted)


def _announce(harness: Harness) -> None:
    done = len(harness.jobs) - len(harness.pending())
    say(f"{episodes(len(harness.jobs))} in {harness.folder.path}{f', {done:,} of them done before' if done else ''}.")
    if harness.plan.settings.agent:
        say("An outside agent spends on its own account: --max-cost does not hold for it.")


def _play(harness: Harness, output: OutputOptions) -> bool:
    """Gives whether it was interrupted."""
    progress = Progress(harness, verbose=output.verbose)

    async def play() -> None:
        try:
            await harness.play(progress)
        finally:
            await close_models(harness.models.values())

    try:
        with logging_to(lambda line: None, output.log_file), progress.live():
            return run_interruptibly(play)
    except ServerError as error:
        say(f"Error: {error}")
        raise typer.Exit(EXIT_FAILED) from None


def _exit(report: Report, expect: str | None, interrupted: bool) -> None:
    if interrupted:
        raise typer.Exit(EXIT_INTERRUPTED)
    if report.whole.errors and expect != "error":
        raise typer.Exit(EXIT_FAILED)
    if others := sum(score.outcome != expect for score in report.whole.scores if expect):
        say(f"Expected {expect}, and {episodes(others)} ended otherwise.")
        raise typer.Exit(EXIT_UNEXPECTED_OUTCOME)


def show_forecast(plan: Plan, models: Mapping[str, Model], output: OutputOptions) -> None:
    """`--dry-run`, for what is left to play. Writes nothing and sends nothing."""
    harness = Harness(plan, models, BenchFolder(output.out or new_run_path()), ExecutionOptions())
    found = outlooks(harness.jobs_left(), models)
    costs = [outlook.cost_usd for outlook in found.values() if outlook.cost_usd is not None]
    total, limit = sum(costs) if costs else None, plan.settings.max_cost
    sizes = list(dict.fromkeys(case.group for case in plan.cases))
    if output.json:
        arms = [asdict(arm) | {"scripted": models[arm.model].scripted} | asdict(it) for arm, it in found.items()]
        turns = sum(outlook.turns for outlook in found.values())
        show_json({"dry_run": True, "groups": sizes, "forecast": arms, "turns": turns, "cost_usd": total})
        return
    labels = arm_labels(plan, models)
    rows = [
        [
            labels[arm],
            *(f"{count:,}" for count in (it.episodes, it.turns, it.tokens, it.overflows)),
            dollars(it.cost_usd),
        ]
        for arm, it in found.items()
    ]
    show_table(Table("Forecast", ["Player", "Episodes", "Turns", "Tokens", "Overflows", "Cost"], rows))
    show("\n".join((f"{len(plan.cases):,} mazes ({', '.join(sizes)}), {FORECAST_BASIS}.", *plan.notes)))
    if total is not None:
        over = total + harness.budget.spent > limit
        show(f"About {dollars(total)} in all, {'which is past' if over else 'within'} --max-cost {dollars(limit)}.")
