"""`maze-runner solve`."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Option

from runner.cli import options as o
from runner.settings import (
    DEFAULT_AGENT_TIMEOUT,
    DEFAULT_MAX_COST,
    DEFAULT_MAX_TOKENS,
    DEFAULT_MAX_TURNS,
    DEFAULT_REQUEST_TIMEOUT,
    RunSettings,
)

if TYPE_CHECKING:
    from maze_mcp.games.base import Level
    from runner.models.base import Model


def solve(
    game: o.Game = None,
    width: o.Width = None,
    height: o.Height = None,
    seed: o.Seed = None,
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
    model: o.ModelName = None,
    base_url: o.BaseUrl = None,
    temperature: o.Temperature = None,
    thinking: o.Thinking = False,
    prompt_cache: o.PromptCache = True,
    tensor_parallel_size: o.TensorParallelSize = 1,
    prompt_file: o.PromptFile = None,
    context_window: o.ContextWindow = None,
    context_tool: o.ContextTool = False,
    strategy: o.StrategyName = "none",
    trigger: o.Trigger = None,
    keep: o.Keep = None,
    max_tokens: o.MaxTokens = DEFAULT_MAX_TOKENS,
    max_turns: o.MaxTurns = DEFAULT_MAX_TURNS,
    max_cost: o.MaxCost = DEFAULT_MAX_COST,
    price: o.PriceText = None,
    request_timeout: o.RequestTimeout = DEFAULT_REQUEST_TIMEOUT,
    server: o.ServerUrl = None,
    agent: o.AgentCommand = None,
    agent_timeout: o.AgentTimeout = DEFAULT_AGENT_TIMEOUT,
    out: o.Out = None,
    log_file: o.LogFile = None,
    expect: o.Expect = None,
    verbose: o.Verbose = False,
    yes: o.Yes = False,
    as_json: o.Json = False,
    test_connection: Annotated[bool, Option("--test-connection", help="The same as `check`.")] = False,
    changes_nothing: Annotated[bool, Option("--cli", "--auto-solve", hidden=True)] = False,
) -> None:
    """Play one episode, and leave its trace, result and pictures."""
    from maze_mcp.errors import MazeError
    from maze_mcp.textfiles import read_text
    from runner.agent.run import play_once
    from runner.cli.levels import level_from_flags
    from runner.cli.playing import check_expectation, play_and_report
    from runner.models.pricing import parse_price
    from runner.outside import check_command, run_outside_agent
    from runner.trace.folder import RunFolder

    if test_connection:
        from runner.cli.check import run_check

        run_check(model, base_url, server, as_json=as_json)
        return
    check_expectation(expect)
    if agent and (model or server or strategy != "none"):
        raise MazeError("An outside agent brings its own model and loop: leave out --model, --server and --strategy.")
    level = level_from_flags(
        game,
        maze,
        levels,
        width=width,
        height=height,
        seed=seed,
        algorithm=algorithm,
        loops=loops,
        discovery=discovery,
        reply=reply,
        pad_tokens=pad_tokens,
        level_index=level_index,
        max_steps=max_steps,
        reward=reward,
        directional_mode=directional_mode,
    )
    level.require_solvable()
    settings = RunSettings(
        level=level.spec(),
        model=model or "",
        base_url=base_url,
        strategy=strategy,
        trigger=trigger,
        keep=keep,
        context_window=context_window,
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
    if agent:
        check_command(agent)
        play = partial(run_outside_agent, settings, level=level)
    else:
        play = partial(play_once, settings, _choose_model(settings, level, tensor_parallel_size, yes), level=level)
    folder = RunFolder.create(out)
    play_and_report(partial(play, folder), folder, log_file=log_file, verbose=verbose, as_json=as_json, expect=expect)


def _choose_model(settings: RunSettings, level: "Level", tensor_parallel_size: int, yes: bool) -> "Model":
    from runner.agent.forecast import forecast
    from runner.cli.consent import announce_script, get_consent, may_cost_money
    from runner.context import open_strategy
    from runner.models import default_model_name, open_model

    open_strategy(settings.strategy, settings.trigger, settings.keep)
    named = bool(settings.model)
    options = replace(settings.model_options(), tensor_parallel_size=tensor_parallel_size)
    model = open_model(settings.model or default_model_name(settings.base_url), options)
    if model.scripted:
        announce_script(model, named=named)
    elif may_cost_money(model, settings.price) or not named:
        outlook = f"{model.name} would take {forecast(settings, model, level).describe()}, if it wastes no call"
        get_consent([model], outlook, price=settings.price, max_cost=settings.max_cost, named=named, yes=yes)
    return model
