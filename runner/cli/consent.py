"""The forecast, and the yes, before money is spent."""

import sys

from maze_mcp.errors import MazeError
from runner.cli.output import say
from runner.models.base import Model
from runner.models.pricing import dollars, find_price


def announce_script(model: Model, *, named: bool) -> None:
    why = "" if named else "No Claude key is set (ANTHROPIC_API_KEY). "
    say(f"{why}{model.name} is a script, not a model: it is free, and its token counts are estimates.")


def may_cost_money(model: Model, price: tuple[float, ...] | None, name_in_replies: str = "") -> bool:
    return not model.scripted and (not model.local or find_price(model.name, price, name_in_replies) is not None)


def get_consent(
    models: list[Model],
    outlook: str,
    *,
    price: tuple[float, ...] | None,
    max_cost: float,
    named: bool,
    yes: bool,
    name_in_replies: str = "",
) -> None:
    """Shows the `outlook`, and asks where it must. `named` is whether the user chose the models. Raises MazeError."""
    unpriced = [model for model in models if not find_price(model.name, price, name_in_replies)]
    say(f"Forecast: {outlook}.")
    if unpriced:
        names = ", ".join(model.name for model in unpriced)
        say(f"No price is known for {names}, so --max-cost cannot hold. --price IN,OUT gives one.")
    else:
        say(f"The spend is capped at {dollars(max_cost)} (--max-cost).")
    if yes:
        return
    if sys.stdin and sys.stdin.isatty():
        print("Go ahead? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise MazeError("Not started, and nothing was spent.")
    elif not named or any(not model.local for model in unpriced):
        raise MazeError("This would spend money, and there is no terminal to ask on. Add --yes to go ahead.")
