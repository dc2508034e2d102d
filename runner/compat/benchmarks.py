"""`run-benchmark` of ascii-maze-benchmark, and `mazebench` of AlphaMaze: their flags, on our harness."""

import os
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from runner.bench import DEFAULT_CONCURRENCY
from runner.cli import bench as b
from runner.cli import options as o
from runner.cli.output import say
from runner.settings import DEFAULT_MAX_COST, DEFAULT_REQUEST_TIMEOUT, RunSettings

if TYPE_CHECKING:
    from runner.bench.report.summary import Report


def run_benchmark(
    model_ids: Annotated[list[str], Argument(help="Models as OpenRouter names them.", metavar="MODEL_ID...")],
    maze_sizes: b.MazeSizes = "3x3,4x4,5x5,6x6",
    mazes_per_size: Annotated[int, Option(min=1)] = 3,
    seed: Annotated[int, Option(help="Draws the seeds of the mazes.")] = 42,
    cache_dir: b.CacheDir = None,
    verbose: b.Verbose = False,
    directional_mode: o.DirectionalMode = False,
    parallel: Annotated[bool, Option("--parallel", help="Run the models side by side.")] = False,
    plot: b.Plot = False,
    plot_save: b.PlotSave = None,
    concurrency: b.Concurrency = DEFAULT_CONCURRENCY,
    no_cache: b.NoCache = False,
    base_url: o.BaseUrl = None,
    max_cost: o.MaxCost = DEFAULT_MAX_COST,
    price: o.PriceText = None,
    out: o.Out = None,
    yes: o.Yes = False,
    as_json: o.Json = False,
) -> None:
    """ascii-maze-benchmark's command: `bench --game ascii` through OpenRouter."""
    from runner.bench.cache import default_folder
    from runner.bench.cases import MazeSelection
    from runner.bench.harness import ExecutionOptions
    from runner.bench.planning import make_plan
    from runner.cli.benching import OutputOptions, open_models, run_plan
    from runner.models.pricing import parse_price

    output = OutputOptions(yes=yes, as_json=as_json, verbose=verbose, plot=plot, plot_save=plot_save)
    settings = RunSettings({}, "", base_url, max_cost=max_cost, price=parse_price(price) if price else None)
    models = open_models([f"openrouter/{name}" for name in model_ids], settings.model_options())
    selection = MazeSelection("ascii", maze_sizes, mazes_per_size, seed, options={"directional_mode": directional_mode})
    execution = ExecutionOptions(
        concurrency, None if no_cache else cache_dir or default_folder(), side_by_side=parallel
    )
    run_plan(make_plan(selection, settings, models), models, out, execution, output)


def mazebench(
    model_type: Annotated[Literal["hf", "vllm", "openai"], Option("--model-type", "--engine-type")],
    model_name: Annotated[str, Option(help="A name on the Hub or at the API, or a folder.")],
    batch_size: Annotated[int, Option(help="Prompts at once.", min=1)] = 8,
    temperature: Annotated[float, Option(min=0)] = 0.0,
    max_tokens: o.MaxTokens = 512,
    tensor_parallel_size: o.TensorParallelSize = 1,
    api_key: Annotated[str | None, Option(help="openai: by default OPENAI_API_KEY.")] = None,
    api_base: Annotated[str | None, Option(help="openai: any compatible endpoint.")] = None,
    organization: Annotated[str | None, Option(help="openai: the organization's ID.")] = None,
    request_timeout: o.RequestTimeout = DEFAULT_REQUEST_TIMEOUT,
    output_dir: Annotated[Path, Option(help="The folder for MazeBench's JSON.", file_okay=False)] = Path("results"),
    dataset: Annotated[str | None, Option(help="By default MazeBench's own. Or builtin, hf:NAME, a file.")] = None,
    no_cache: b.NoCache = False,
    max_cost: o.MaxCost = DEFAULT_MAX_COST,
    price: o.PriceText = None,
    out: o.Out = None,
    verbose: b.Verbose = False,
    yes: o.Yes = False,
    as_json: o.Json = False,
    instruction_type: Annotated[str | None, Option(hidden=True)] = None,
    retry_attempts: Annotated[int | None, Option(hidden=True)] = None,
    skip_auth: Annotated[bool, Option("--skip-auth", hidden=True)] = False,
) -> None:
    """AlphaMaze's MazeBench: `bench --game tokens` on its data set."""
    from dataclasses import replace

    from runner.bench.cache import default_folder
    from runner.bench.cases import MazeSelection
    from runner.bench.harness import ExecutionOptions
    from runner.bench.plan import file_name
    from runner.bench.planning import make_plan
    from runner.bench.report.exports import mazebench_json, write_json
    from runner.cli.benching import OutputOptions, open_models, run_plan
    from runner.datasets import MAZEBENCH
    from runner.models.endpoints import NO_KEY
    from runner.models.pricing import parse_price

    if instruction_type:
        say("--instruction-type changes nothing: a row's own prompt is sent, or ours around a bare maze.")
    if retry_attempts is not None:
        say("--retry-attempts changes nothing: a request is tried again three times, and then on resume.")
    if organization:
        os.environ["OPENAI_ORG_ID"] = organization
    settings = RunSettings(
        level={},
        model="",
        base_url=api_base,
        temperature=temperature,
        max_tokens=max_tokens,
        max_cost=max_cost,
        price=parse_price(price) if price else None,
        request_timeout=request_timeout,
    )
    options = replace(
        settings.model_options(),
        api_key=NO_KEY if skip_auth else api_key,
        batch_size=batch_size,
        tensor_parallel_size=tensor_parallel_size,
    )
    models = open_models([f"{model_type}/{model_name}"], options)
    plan = make_plan(MazeSelection("tokens", dataset=dataset or MAZEBENCH), settings, models)

    def write_their_file(report: "Report") -> None:
        path = output_dir / f"mazebench_{file_name(model_name)}_{datetime.now():%Y%m%d_%H%M%S}.json"
        write_json(path, mazebench_json(report.players[0]))
        say(f"MazeBench's JSON: {path}")

    execution = ExecutionOptions(batch_size, None if no_cache else default_folder())
    run_plan(plan, models, out, execution, OutputOptions(yes=yes, as_json=as_json, verbose=verbose), write_their_file)
