"""What `bench`, its aliases and `resume` share: the forecast, the yes, the play, the report and the exit status."""

import atexit
import gc
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import typer

from maze_mcp.errors import MazeError
from runner.agent.mcp_client import ServerError
from runner.bench.cache import default_folder
from runner.bench.executors import close_models
from runner.bench.folder import BenchFolder
from runner.bench.harness import ExecutionOptions, Harness, is_script
from runner.bench.plan import Plan
from runner.bench.planning import outlooks
from runner.bench.report.exports import write_report
from runner.bench.report.summary import Report, episodes
from runner.bench.report.tables import Table
from runner.cli.bench_display import Progress, arm_labels, check_picture_name, show_plot, show_report, show_table
from runner.cli.consent import get_consent, may_cost_money
from runner.cli.output import EXIT_FAILED, EXIT_INTERRUPTED, EXIT_UNEXPECTED_OUTCOME, say, show, show_json
from runner.cli.playing import check_expectation, on_interrupt, run_interruptibly
from runner.models import default_model_name, open_model
from runner.models.base import Model, ModelOptions
from runner.models.pricing import dollars
from runner.trace.folder import new_run_path
from runner.trace.logs import logging_to

_FORECAST_BASIS = "if no call is wasted, and nothing comes from the reply cache"


@dataclass(frozen=True)
class OutputOptions:
    """What the user wants asked and shown."""

    named: bool = True
    """Whether the user chose the models."""
    yes: bool = False
    as_json: bool = False
    verbose: bool = False
    log_file: Path | None = None
    expect: str | None = None
    plot: bool = False
    plot_save: Path | None = None

    def __post_init__(self) -> None:
        check_expectation(self.expect)
        check_picture_name(self.plot_save)


def open_models(names: Sequence[str], options: ModelOptions, *, only_to_forecast: bool = False) -> dict[str, Model]:
    names = names or [default_model_name(options.base_url)]
    if only_to_forecast:
        options = replace(options, api_key="unused")  # A forecast sends nothing, so it should ask for no key.
    return {model.name: model for model in (open_model(name, options) for name in names)}


def resume_benchmark(
    path: Path, *, max_cost: float | None = None, base_url: str | None = None, yes: bool = False, as_json: bool = False
) -> None:
    """Goes on from the folder alone. `base_url` is where the same models are now."""
    folder = BenchFolder(path)
    plan = folder.read_plan()
    limit = plan.settings.max_cost if max_cost is None else max_cost
    settings = replace(plan.settings, max_cost=limit, base_url=base_url or plan.settings.base_url)
    models = {} if settings.agent else open_models(list(plan.endpoints), settings.model_options())
    plan = replace(plan, settings=settings, endpoints={name: model.endpoint for name, model in models.items()})
    if base_url:
        with folder.locked():
            folder.write_plan(plan)
    if settings.agent:
        _confirm_command(settings.agent, yes)
    # The folder may have moved here from another machine.
    cache = None if plan.cache is None else Path(plan.cache) if Path(plan.cache).is_dir() else default_folder()
    execution = ExecutionOptions(plan.concurrency, cache, model_options=settings.model_options())
    run_plan(plan, models, path, execution, OutputOptions(yes=yes, as_json=as_json))


def _confirm_command(command: str, yes: bool) -> None:
    """The folder may have come from someone else."""
    if not yes:
        raise MazeError(f"Going on would run this command, from the folder's plan: {command}\nAdd --yes to run it.")


def run_plan(
    plan: Plan,
    models: Mapping[str, Model],
    out: Path | None,
    execution: ExecutionOptions,
    output: OutputOptions,
    also: Callable[[Report], None] = lambda report: None,
) -> None:
    """Plays what is left, reports, and exits with the benchmark's status. `also` writes files of the caller's."""
    folder = BenchFolder(out or new_run_path())
    with folder.locked():
        harness = Harness(plan, models, folder, execution)
        _announce(harness, output)
        interrupted = _play(harness, output)
        report = harness.report()
        with on_interrupt(lambda: say("Finishing the report first.")):
            write_report(report, folder.path)
            also(report)
    show_report(report, folder.path, as_json=output.as_json)
    show_plot(report, output.plot_save, on_screen=output.plot and not interrupted)
    if report.whole.errors or report.whole.unfinished:
        over_budget = any(score.outcome == "budget_exceeded" for score in harness.scores)
        say(f"To go on: maze-runner resume {folder.path}{' --max-cost DOLLARS' if over_budget else ''}")
    atexit.register(gc.freeze)  # Collecting the SDKs' classes one by one would delay the exit, and frees nothing.
    _exit(report, output.expect, interrupted)


def _announce(harness: Harness, output: OutputOptions) -> None:
    settings, jobs = harness.plan.settings, [harness.jobs[index] for index in sorted(harness.pending())]
    done = len(harness.jobs) - len(jobs)
    say(f"{episodes(len(harness.jobs))} in {harness.folder.path}{f', {done:,} of them done before' if done else ''}.")
    for model in filter(is_script, harness.models.values()):
        why = "" if output.named else "No Claude key is set (ANTHROPIC_API_KEY). "
        say(f"{why}{model.name} is a script, not a model.")
    if settings.agent:
        say("An outside agent spends on its own account: --max-cost does not hold for it.")
    paid = {name: model for name, model in harness.models.items() if may_cost_money(model, settings.price)}
    if found := outlooks([job for job in jobs if job.arm.model in paid], paid).values():
        costs = [outlook.cost_usd for outlook in found if outlook.cost_usd is not None]
        cost = f", about {dollars(sum(costs))}{'' if len(costs) == len(found) else ' and more'}" if costs else ""
        turns, tokens = sum(outlook.turns for outlook in found), sum(outlook.tokens for outlook in found)
        outlook = f"about {turns:,} turns and {tokens:,} tokens{cost}, {_FORECAST_BASIS}"
        limit = settings.max_cost
        get_consent([*paid.values()], outlook, price=settings.price, max_cost=limit, named=output.named, yes=output.yes)


def _play(harness: Harness, output: OutputOptions) -> bool:
    """Gives whether it was interrupted."""
    progress = Progress(harness, verbose=output.verbose)

    async def play() -> None:
        try:
            await harness.play(progress)
        finally:
            await close_models(list(harness.models.values()))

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


def show_forecast(plan: Plan, models: Mapping[str, Model], out: Path | None, *, as_json: bool) -> None:
    """`--dry-run`, for what is left to play. Writes nothing and sends nothing."""
    harness = Harness(plan, models, BenchFolder(out or new_run_path()), ExecutionOptions())
    found = outlooks([harness.jobs[index] for index in sorted(harness.pending())], models)
    costs = [outlook.cost_usd for outlook in found.values() if outlook.cost_usd is not None]
    total, limit = sum(costs) if costs else None, plan.settings.max_cost
    sizes = list(dict.fromkeys(case.group for case in plan.cases))
    if as_json:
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
    show("\n".join((f"{len(plan.cases):,} mazes ({', '.join(sizes)}), {_FORECAST_BASIS}.", *plan.notes)))
    if total is not None:
        over = total + harness.budget.spent > limit
        show(f"About {dollars(total)} in all, {'which is past' if over else 'within'} --max-cost {dollars(limit)}.")
