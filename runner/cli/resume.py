"""`maze-runner resume`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from maze_mcp.errors import MazeError
from runner.cli import options as o
from runner.cli.output import say

if TYPE_CHECKING:
    from runner.models.base import Model
    from runner.settings import RunSettings
    from runner.trace.folder import RunFolder
    from runner.trace.state import RunState

_FORKING = {"strategy", "trigger", "keep", "context_window"}
"""To change one of these is another experiment, which gets a folder of its own."""
_FOR_BENCHMARKS = {"max_cost", "base_url"}


def resume(
    directory: Annotated[Path, Argument(help="The folder of a run or a benchmark.", metavar="DIR")],
    max_cost: Annotated[
        float | None, Option(help="A new cap in dollars, on the spend so far and to come.", min=0)
    ] = None,
    max_turns: Annotated[int | None, Option(help="A new limit, on the turns so far and to come.", min=1)] = None,
    max_tokens: Annotated[int | None, Option(help="A new limit on the length of a reply.", min=1)] = None,
    strategy: Annotated[str | None, Option(help=f"Fork the run with this strategy: {o.STRATEGY_HELP}")] = None,
    trigger: o.Trigger = None,
    keep: o.Keep = None,
    context_window: Annotated[int | None, Option(help="Fork the run with this window, in tokens.", min=1)] = None,
    out: Annotated[
        Path | None, Option(help="The fork's folder. By default a new one under runs/.", metavar="DIR")
    ] = None,
    base_url: o.BaseUrl = None,
    server: o.ServerUrl = None,
    price: o.PriceText = None,
    request_timeout: Annotated[float | None, Option(help="Seconds that one request may take.", min=0.001)] = None,
    tensor_parallel_size: o.TensorParallelSize = 1,
    log_file: o.LogFile = None,
    expect: o.Expect = None,
    verbose: o.Verbose = False,
    yes: o.Yes = False,
    as_json: o.Json = False,
) -> None:
    """Go on with an interrupted run or benchmark, or fork a run with another strategy."""
    from runner.agent.run import play_once
    from runner.bench.folder import is_benchmark
    from runner.cli.playing import check_expectation, play_and_report, report
    from runner.models.pricing import parse_price
    from runner.trace import resuming
    from runner.trace.result import write_result

    changes = _given(
        max_cost=max_cost,
        max_turns=max_turns,
        max_tokens=max_tokens,
        strategy=strategy,
        trigger=trigger,
        keep=keep,
        context_window=context_window,
        base_url=base_url,
        server=server,
        price=parse_price(price) if price else None,
        request_timeout=request_timeout,
    )
    if is_benchmark(directory):
        _resume_benchmark(directory, changes | _given(out=out, expect=expect), yes, as_json)
        return
    check_expectation(expect)
    folder = resuming.find_run(directory)
    past, state = resuming.load_run(folder)
    forks = bool(changes.keys() & _FORKING)
    _check(state, folder, forks, out)
    if not forks and (why := _why_it_stays_ended(state, folder, changes)):
        say(why)
        write_result(folder, state)  # A crash may have come between the trace's last line and this.
        report(state, folder, as_json=as_json, expect=expect)
        return
    settings = resuming.changed_settings(state.started.settings, changes)
    model = _open_model(settings, state, tensor_parallel_size, yes)
    if forks:
        folder, past = resuming.fork(folder, past, replace(state.started, settings=settings), out)
        say(f"Forked into {folder.path}, with the strategy {settings.strategy}.")
    play_and_report(
        lambda listeners: play_once(settings, model, folder, listeners, past=past, level=state.level),
        folder,
        log_file=log_file,
        verbose=verbose,
        as_json=as_json,
        expect=expect,
    )


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _resume_benchmark(directory: Path, changes: dict[str, Any], yes: bool, as_json: bool) -> None:
    from runner.cli.benching import resume_benchmark

    if refused := sorted(changes.keys() - _FOR_BENCHMARKS):
        raise MazeError(
            f"{directory} is a benchmark, and --{refused[0].replace('_', '-')} is for one run. "
            "A benchmark goes on as it began, but for --max-cost and --base-url."
        )
    resume_benchmark(directory, yes=yes, as_json=as_json, **changes)


def _check(state: "RunState", folder: "RunFolder", forks: bool, out: Path | None) -> None:
    from runner.trace.resuming import FINAL_OUTCOMES

    if state.started.settings.agent is not None:
        raise MazeError(
            f"An outside agent played {folder.path}. Its conversation is not in the trace, so it cannot go on."
        )
    if out and not forks:
        raise MazeError("A run goes on in its own folder. --out is for a fork, which --strategy makes.")
    if forks and state.status in FINAL_OUTCOMES:
        raise MazeError(f"The run in {folder.path} has ended as {state.status}, so there is nothing left to fork.")


def _why_it_stays_ended(state: "RunState", folder: "RunFolder", changes: dict[str, Any]) -> str | None:
    from runner.trace.resuming import FINAL_OUTCOMES

    command = f"maze-runner resume {folder.path}"
    if state.status in FINAL_OUTCOMES or (state.ended and not state.episode.live):
        return f"This run has already ended as {state.status}."
    if state.status == "context_overflow":
        return f"This run has overflowed. To fork it from its last good turn: {command} --strategy compact"
    if state.status == "step_limit" and state.turns >= changes.get("max_turns", state.started.settings.max_turns):
        return f"This run has had its {state.turns:,} turns. To go on: {command} --max-turns {2 * state.turns}"
    return None


def _open_model(settings: "RunSettings", state: "RunState", tensor_parallel_size: int, yes: bool) -> "Model":
    """Checks the settings and gets the yes, before anything is written."""
    from runner.agent.run import Run
    from runner.cli.consent import announce_script, get_consent, may_cost_money
    from runner.models import open_model
    from runner.models.pricing import dollars

    model = open_model(settings.model, replace(settings.model_options(), tensor_parallel_size=tensor_parallel_size))
    Run(settings, model, level=state.level)
    if model.scripted:
        announce_script(model, named=True)
    elif may_cost_money(model, settings.price, state.name_in_replies):
        where = f" at {model.endpoint}" if model.endpoint else ""
        spent = "" if state.cost is None else f" and {dollars(state.cost)}, which counts towards the cap"
        outlook = f"{model.name}{where} would go on after {state.turns:,} turns{spent}"
        get_consent(
            [model],
            outlook,
            price=settings.price,
            max_cost=settings.max_cost,
            named=True,
            yes=yes,
            name_in_replies=state.name_in_replies,
        )
    return model
