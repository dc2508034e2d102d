"""`rollout` and `rollout-gif`, with the flags and defaults of the OpenEnv ice environment's commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from maze_mcp.errors import MazeError
from runner.cli import options
from runner.cli.output import EXIT_FAILED, EXIT_INTERRUPTED, say, show, show_json

if TYPE_CHECKING:
    from runner.models.base import Model

FrameDuration = Annotated[int, typer.Option(help="How long the GIF shows each step.", min=10, max=60_000)]
_PLACES = "{uuid} stands for the rollout's id, and a name without a suffix is a folder."
_REPLY_TOKENS = 500
"""For the forecast: a short thought, and some hidden reasoning."""


def rollout(
    base_url: Annotated[str | None, typer.Option(help="An OpenEnv server. By default ours, in this process.")] = None,
    level_index: options.LevelIndex = None,
    model: Annotated[str, typer.Option(help="An OpenAI model, or PROVIDER/NAME.")] = "gpt-5.4-mini",
    output: Annotated[str, typer.Option(help=f"The rollout file. {_PLACES}")] = "outputs/rollout_{uuid}.jsonl",
    gif_output: Annotated[str, typer.Option(help="The GIF, as --output; '' for none.")] = "outputs/rollout_{uuid}.gif",
    frame_duration_ms: FrameDuration = 700,
    levels: options.LevelsFile = None,
    max_steps: options.MaxSteps = None,
    reward: options.Reward = None,
    model_url: options.BaseUrl = None,
    max_tokens: options.MaxTokens = 8192,
    max_cost: options.MaxCost = 5.0,
    price: options.PriceText = None,
    yes: options.Yes = False,
    as_json: options.Json = False,
) -> None:
    """Have a model play an ice level with one fresh request a step, and draw it as a GIF."""
    from uuid import uuid4

    from maze_mcp.games.ice.pack import load_levels
    from runner.agent.asking import Asker
    from runner.models import open_model
    from runner.models.base import ModelError, ModelOptions
    from runner.models.budget import Budget
    from runner.models.pricing import parse_price
    from runner.rollout.environments import ServerFailed, local_environment, remote_environment
    from runner.rollout.job import RolloutJob, full_model_name, output_path
    from runner.rollout.render import render_rollout

    if base_url and levels:
        raise MazeError("A server plays its own levels. Leave out --levels or --base-url.")
    rollout_id, rates = str(uuid4()), parse_price(price) if price else None
    player = open_model(full_model_name(model), ModelOptions(base_url=model_url))
    reset = {"level_index": level_index, "max_steps": max_steps, "reward": reward}
    job = RolloutJob(
        Asker(player, Budget(max_cost), price=rates, on_failure=lambda failed: _announce_retry(failed.retry_in)),
        remote_environment(base_url) if base_url else local_environment(load_levels(levels)),
        reset={name: value for name, value in reset.items() if value is not None},
        metadata={"rollout_id": rollout_id, "model": model},
        output=output_path(output, rollout_id, ".jsonl"),
        max_tokens=max_tokens,
        approve=lambda first: _approve(player, first, rates, max_cost, yes),
        tell=say,
    )
    try:
        result = job.run()
    except (ModelError, ServerFailed) as error:
        say(f"Error: {error}")
        raise typer.Exit(EXIT_FAILED) from None
    gif = output_path(gif_output, rollout_id, ".gif") if gif_output else None
    result |= {"output": str(job.output), "gif_output": gif and str(gif)}
    if not as_json:
        show(_summary(result))
    if gif:
        render_rollout(job.output, gif, frame_duration_ms=frame_duration_ms)
        say(f"Saved {gif}")
    if as_json:
        show_json(result)
    raise typer.Exit({"error": EXIT_FAILED, "cancelled": EXIT_INTERRUPTED}.get(result["outcome"], 0))


def _announce_retry(seconds: float | None) -> None:
    if seconds is not None:
        say(f"The request failed. Trying again in {seconds:.0f} s.")


def _approve(model: "Model", first: dict[str, Any], rates: tuple[float, ...] | None, limit: float, yes: bool) -> None:
    from runner.cli.consent import get_consent, may_cost_money
    from runner.messages import Usage, estimate_tokens
    from runner.models.pricing import dollars, find_price

    say(first["board"])
    if model.scripted:
        say(f"{model.name} is a script, not a model.")
    if may_cost_money(model, rates):
        price, steps = find_price(model.name, rates), first["max_steps"]
        step = Usage(input=estimate_tokens(first["system_prompt"]) + steps, output=_REPLY_TOKENS)
        outlook = f"up to {steps:,} steps" + (f", about {dollars(price(step) * steps)}" if price else "")
        get_consent([model], outlook, price=rates, max_cost=limit, named=True, yes=yes)


def _summary(result: dict[str, Any]) -> str:
    from runner.models.pricing import dollars

    optimum, dead_end = result["optimal_steps"], result.get("unsolvable_at_step")
    facts = [
        f"{result['steps']} steps" + (f" (the optimum is {optimum})" if optimum else ""),
        f"total reward {result['total_reward']:g}",
        *([] if dead_end is None else [f"unsolvable from step {dead_end}"]),
        *([f"unreadable replies: {result['unreadable_replies']}"] if result["unreadable_replies"] else []),
        *([] if result["cost_usd"] is None else [dollars(result["cost_usd"])]),
    ]
    return f"{result['outcome']}: {result['detail']}\n{', '.join(facts)}\nSaved {result['output']}"


def rollout_gif(
    source: Annotated[Path, typer.Option("--input", help="A rollout file.")] = Path("rollout_observations.jsonl"),
    output: Annotated[Path, typer.Option(help="The GIF to write.")] = Path("rollout.gif"),
    frame_duration_ms: FrameDuration = 700,
    cell_size: Annotated[int, typer.Option(help="Pixels a cell.")] = 48,
    level_index: Annotated[int | None, typer.Option(help="Draw only the steps on this level.")] = None,
) -> None:
    """Draw a rollout file as a GIF."""
    from runner.rollout.render import render_rollout

    render_rollout(source, output, frame_duration_ms=frame_duration_ms, cell_size=cell_size, level_index=level_index)
    show(f"Saved {output}")
