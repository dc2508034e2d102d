"""`maze-runner bench`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from maze_mcp.errors import MazeError
from runner.bench import DEFAULT_CONCURRENCY
from runner.cli import options as o
from runner.settings import (
    DEFAULT_AGENT_TIMEOUT,
    DEFAULT_MAX_COST,
    DEFAULT_MAX_TOKENS,
    DEFAULT_MAX_TURNS,
    DEFAULT_REQUEST_TIMEOUT,
    RunSettings,
)

MazeSizes = Annotated[str | None, Option(help="Such as 3x3,4x4.", metavar="WxH,...")]
MazesPerSize = Annotated[
    int | None, Option(help="10 by default. Of a data set or level file, the first so many of each level.", min=1)
]
Seed = Annotated[int | None, Option(help="Draws the seeds of the mazes. 42 by default.")]
Dataset = Annotated[str | None, Option(help="builtin, hf:NAME, or a JSONL, CSV or Parquet file.")]
Load = Annotated[float | None, Option(help="explore: pick mazes that take about this many of the smallest window.")]
Repeats = Annotated[int, Option(help="Play each maze this many times.", min=1)]
Models = Annotated[list[str] | None, Option("--model", help="PROVIDER/NAME. Repeat it to compare models.")]
Strategies = Annotated[list[str] | None, Option("--strategy", help=f"{o.STRATEGY_HELP} Repeat it to compare.")]
Windows = Annotated[list[int] | None, Option("--context-window", help="Tokens. Repeat it to compare.", min=1)]
Concurrency = Annotated[int, Option(help="Requests at once; fewer under rate limits.", min=1)]
BatchSize = Annotated[int | None, Option(help="hf, vllm: prompts in one batch. By default --concurrency.", min=1)]
CacheDir = Annotated[Path | None, Option(help="The reply cache. By default MAZE_MCP_CACHE, or your cache folder.")]
NoCache = Annotated[bool, Option("--no-cache", help="Neither read nor write the reply cache.")]
RayAddress = Annotated[str | None, Option(help="Spread the episodes over this Ray cluster.", metavar="ADDRESS")]
DryRun = Annotated[bool, Option("--dry-run", help="Forecast turns and cost, and play nothing.")]
Plot = Annotated[bool, Option("--plot", help="Show the heat map.")]
PlotSave = Annotated[Path | None, Option(help="Also save the heat map here.", metavar="FILE", dir_okay=False)]
Verbose = Annotated[bool, Option("--verbose", "-v", help="Show each task, last reply and verdict.")]
Expect = Annotated[str | None, Option(help="Exit with status 3 unless each episode ends so.", metavar="OUTCOME")]


def bench(
    game: o.Game = None,
    maze_sizes: MazeSizes = None,
    mazes_per_size: MazesPerSize = None,
    seed: Seed = None,
    dataset: Dataset = None,
    load: Load = None,
    repeats: Repeats = 1,
    width: o.Width = None,
    height: o.Height = None,
    maze: o.MazeFile = None,
    algorithm: o.Algorithm = None,
    loops: o.Loops = None,
    discovery: o.Discovery = None,
    reply: o.ReplyForm = None,
    pad_tokens: o.PadTokens = None,
    levels: o.LevelsFile = None,
    level_index: o.LevelIndex = None,
    max_steps: o.MaxSteps = None,
    reward: o.Reward = None,
    directional_mode: o.DirectionalMode = False,
    model: Models = None,
    base_url: o.BaseUrl = None,
    temperature: o.Temperature = None,
    thinking: o.Thinking = False,
    prompt_cache: o.PromptCache = True,
    batch_size: BatchSize = None,
    tensor_parallel_size: o.TensorParallelSize = 1,
    prompt_file: o.PromptFile = None,
    context_window: Windows = None,
    context_tool: o.ContextTool = False,
    strategy: Strategies = None,
    trigger: o.Trigger = None,
    keep: o.Keep = None,
    max_tokens: o.MaxTokens = DEFAULT_MAX_TOKENS,
    max_turns: o.MaxTurns = DEFAULT_MAX_TURNS,
    max_cost: o.MaxCost = DEFAULT_MAX_COST,
    price: o.PriceText = None,
    request_timeout: o.RequestTimeout = DEFAULT_REQUEST_TIMEOUT,
    concurrency: Concurrency = DEFAULT_CONCURRENCY,
    cache_dir: CacheDir = None,
    no_cache: NoCache = False,
    ray: RayAddress = None,
    server: o.ServerUrl = None,
    agent: o.AgentCommand = None,
    agent_timeout: o.AgentTimeout = DEFAULT_AGENT_TIMEOUT,
    out: o.Out = None,
    dry_run: DryRun = False,
    plot: Plot = False,
    plot_save: PlotSave = None,
    log_file: o.LogFile = None,
    expect: Expect = None,
    verbose: Verbose = False,
    yes: o.Yes = False,
    as_json: o.Json = False,
) -> None:
    """Play many mazes with one or more models, and report. The same --out again resumes."""
    from maze_mcp.textfiles import read_text
    from runner.bench.cache import default_folder
    from runner.bench.cases import MazeSelection
    from runner.bench.harness import ExecutionOptions
    from runner.bench.planning import make_plan
    from runner.cli.benching import OutputOptions, open_models, run_plan, show_forecast
    from runner.models.pricing import parse_price

    if agent and (model or server or strategy or context_window or ray or dry_run):
        raise MazeError(
            "An outside agent brings its own model and loop: "
            "leave out --model, --server, --strategy, --context-window, --ray and --dry-run."
        )
    output = OutputOptions(bool(model), yes, as_json, verbose, log_file, expect, plot, plot_save)
    settings = RunSettings(
        level={},
        model="",
        base_url=base_url,
        trigger=trigger,
        keep=keep,
        max_tokens=max_tokens,
        max_turns=max_turns,
        max_cost=max_cost,
        price=parse_price(price) if price else None,
        temperature=temperature,
        prompt_cache=prompt_cache,
        thinking=thinking,
        request_timeout=request_timeout,
        system=read_text(prompt_file).strip() if prompt_file else None,
        context_tool=context_tool,
        server=server,
        agent=agent,
        agent_timeout=agent_timeout,
    )
    options = {
        "width": width,
        "height": height,
        "algorithm": algorithm,
        "loops": loops,
        "discovery": discovery,
        "reply": reply,
        "pad_tokens": pad_tokens,
        "level_index": level_index,
        "max_steps": max_steps,
        "reward": reward,
        "directional_mode": directional_mode,
    }
    selection = MazeSelection(game, maze_sizes, mazes_per_size, seed, dataset, maze, levels, load, options)
    model_options = replace(
        settings.model_options(), batch_size=batch_size or concurrency, tensor_parallel_size=tensor_parallel_size
    )
    models = {} if agent else open_models(model or (), model_options, only_to_forecast=dry_run)
    plan = make_plan(selection, settings, models, strategy or (), context_window or (), repeats)
    cache = None if no_cache else cache_dir or default_folder()
    execution = ExecutionOptions(concurrency, cache, ray=ray, model_options=model_options)
    if dry_run:
        show_forecast(plan, models, out, as_json=as_json)
    else:
        run_plan(plan, models, out, execution, output)
