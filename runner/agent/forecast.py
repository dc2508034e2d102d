"""What a run is likely to take, if the model plays as the reference player does: one call a turn, and no waste."""

from dataclasses import dataclass
from itertools import islice

from maze_mcp.games.base import Level
from runner.agent.overflow import choose_window
from runner.messages import Usage, estimate_tokens
from runner.models.base import Model
from runner.models.pricing import dollars, find_price
from runner.settings import RunSettings

FIXED_TOKENS = 600
"""The system prompt, the tool's schema and what the provider adds to them."""
CALL_TOKENS = 70
"""A tool call and a few words."""
RESULT_FRAME_TOKENS = 12
ANSWER_TOKENS = 2_000
"""A final answer, with some reasoning."""
SHARE_AFTER_CUT, SHARE_BEFORE_CUT = 0.2, 0.8


@dataclass(frozen=True)
class Forecast:
    turns: int
    tokens: Usage
    cost: float | None
    overflows: bool

    def describe(self) -> str:
        end = ", until the context overflows" if self.overflows else ""
        cost = "at a price that is not known" if self.cost is None else f"about {dollars(self.cost)}"
        return f"about {self.turns:,} turns{end}; {self.tokens.total:,} tokens, {cost}"


def reference_load(level: Level, most_calls: int) -> tuple[int, int]:
    """The reference player's calls, up to `most_calls`, and the tokens that each adds to the context."""
    actions = list(islice(level.reference_actions(), most_calls))
    if not actions:
        return 0, 0
    play, sample = level.start(), actions[:50]
    reply_tokens = sum(estimate_tokens(play.act(action)) for action in sample) // len(sample)
    return len(actions), reply_tokens + CALL_TOKENS + RESULT_FRAME_TOKENS


def forecast(settings: RunSettings, model: Model, level: Level) -> Forecast:
    window = choose_window(settings.context_window, model)
    calls, growth = reference_load(level, settings.max_turns - 1)
    prompt = first_prompt = FIXED_TOKENS + estimate_tokens(settings.task or level.prompt())
    cached = turns = read = written = 0
    overflows = False
    while turns <= calls and not overflows:
        if settings.strategy != "none" and prompt > SHARE_BEFORE_CUT * window:
            prompt, cached = first_prompt + int(SHARE_AFTER_CUT * window), 0
        turns, read, written = turns + 1, read + cached, written + prompt - cached
        overflows = prompt > window
        cached, prompt = prompt, prompt + growth
    output = (turns - 1) * CALL_TOKENS + (CALL_TOKENS if overflows else min(ANSWER_TOKENS, settings.max_tokens))
    caches = settings.prompt_cache and calls > 0
    tokens = Usage(0, read, written, output) if caches else Usage(read + written, output=output)
    # Priced by the mean turn, since some prices rise with the size of a single request.
    mean = Usage(tokens.input // turns, tokens.cache_read // turns, tokens.cache_write // turns, output // turns)
    price = find_price(model.name, settings.price)
    return Forecast(turns, tokens, price(mean) * turns if price else None, overflows)
