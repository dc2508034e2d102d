"""`maze-runner simulate`."""

from contextlib import suppress
from time import sleep
from typing import Annotated

import typer

from runner.baselines import scripted_model
from runner.cli.options import Port
from runner.cli.output import say, show
from runner.simulator.faults import NAMES
from runner.simulator.options import SimulatorOptions
from runner.simulator.server import serve


def simulate(
    port: Port = 8787,
    context_window: Annotated[int, typer.Option(min=1, help="The window, in tokens.")] = 200_000,
    player: Annotated[str, typer.Option(help="The script that plays: dfs, random, optimal or forgetful-N.")] = "dfs",
    api_key: Annotated[str | None, typer.Option(help="Refuse every key but this made-up one.")] = None,
    thinking: Annotated[bool, typer.Option("--thinking", help="Begin each reply with a thinking block.")] = False,
    parallel_calls: Annotated[int, typer.Option(min=1, help="The most tool calls in one reply.")] = 1,
    cache_minimum: Annotated[int, typer.Option(min=0, help="The fewest tokens that are cached.")] = 1024,
    reserve_output: Annotated[
        bool, typer.Option("--reserve-output", help="Count max_tokens against the window, as vLLM does.")
    ] = False,
    drop_history: Annotated[
        bool, typer.Option("--drop-history", help="Silently drop old turns that do not fit, as Ollama does.")
    ] = False,
    fault: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME[=VALUE][@N|@N-M|@N-|/N]",
            help="A fault or quirk for every request, or for request N, N to M, all from N, or every Nth. "
            f"Repeatable. NAME is an HTTP status, {', '.join(NAMES)}.",
        ),
    ] = None,
    retry_after: Annotated[float, typer.Option(min=0, max=3600, help="Seconds that a 429 asks to wait.")] = 1.0,
    latency: Annotated[float, typer.Option(min=0, max=3600, help="Seconds before each reply.")] = 0.0,
) -> None:
    """Serve a script as a strict Messages, Chat Completions and Responses API, to test an agent for free."""
    options = SimulatorOptions(
        context_window=context_window,
        api_key=api_key,
        thinking=thinking or None,
        cache_minimum=cache_minimum,
        reserve_output=reserve_output,
        drop_history=drop_history,
        faults=fault or (),
        retry_after=retry_after,
        latency=latency,
    )
    script = scripted_model(player.removeprefix("scripted/"), calls_per_turn=parallel_calls)
    with serve(script, options, port) as simulator, suppress(KeyboardInterrupt):
        show(simulator.url)
        say(f"{script.name} answers, a script and not a model, with a window of {context_window:,} tokens.")
        say(f"Try: maze-runner solve --model claude-sonnet-5-5 --base-url {simulator.url}")
        say(f"OpenAI clients take {simulator.url}/v1. Ctrl-C stops it.")
        while True:
            sleep(3600)
    counts, total = simulator.counts, simulator.counts.total
    say(f"Requests: {counts.replies:,} answered, {counts.refusals:,} refused, {counts.faults:,} failed on purpose.")
    say(
        f"Tokens: {total.input:,} input, {total.cache_read:,} cache read, "
        f"{total.cache_write:,} cache write, {total.output:,} output."
    )
