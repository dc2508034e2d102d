"""What tokens cost. With no price the cost is None, never a guess."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from maze_mcp.errors import MazeError
from runner.messages import Reply, Usage

_CATALOGUES = {
    "anthropic": "anthropic",
    "foundry": "anthropic",
    "bedrock": "aws",
    "vertex": "google",
    "openai": "openai",
    "openrouter": "openrouter",
}
_UNBILLED = ("scripted", "hf", "vllm", "ollama")
_CLAUDE_HOSTS = ("anthropic", "foundry", "bedrock", "vertex")
_CLAUDE_CACHE_READ, _CLAUDE_CACHE_WRITE = 0.1, 1.25

Price = Callable[[Usage], float]
"""The dollars that one request costs."""


@dataclass(frozen=True)
class Listing:
    price: Price
    context_window: int | None


def parse_price(text: str) -> tuple[float, ...]:
    try:
        rates = tuple(float(part) for part in text.split(","))
    except ValueError:
        rates = ()
    if len(rates) not in (2, 4) or not all(0 <= rate < float("inf") for rate in rates):
        raise MazeError(
            f"--price is IN,OUT or IN,OUT,CACHE_READ,CACHE_WRITE in dollars a million tokens, such as 3,15, "
            f"not {text!r}."
        )
    return rates


def find_price(model: str, given: tuple[float, ...] | None = None, name_in_reply: str = "") -> Price | None:
    """The price that the user gave, else that of `PROVIDER/NAME`, else that of the name in its replies."""
    provider = model.partition("/")[0]
    listing = find_listing(model) or (find_listing(f"{provider}/{name_in_reply}") if name_in_reply else None)
    if given:
        return _given_price(given, _cache_shares(provider, listing))
    return listing.price if listing else None


def cost_of(reply: Reply, price: Price | None) -> float | None:
    """The provider's own compaction pass is a request apart, and some prices rise with a request's size."""
    return sum(price(usage) for usage in (reply.usage, reply.side_usage) if usage.total) if price else None


@cache
def _cache_shares(provider: str, listing: Listing | None) -> tuple[float, float]:
    """What reading and writing the cache cost, over the input rate. For a model that is not listed, the dearest."""
    if listing and (plain := listing.price(Usage(input=1000))):
        return listing.price(Usage(cache_read=1000)) / plain, listing.price(Usage(cache_write=1000)) / plain
    return (_CLAUDE_CACHE_READ, _CLAUDE_CACHE_WRITE) if provider in _CLAUDE_HOSTS else (1.0, 1.0)


def _given_price(rates: tuple[float, ...], cache_shares: tuple[float, float]) -> Price:
    given, output, *cached = rates
    read, write = cached or (given * share for share in cache_shares)
    return lambda used: (
        (used.input * given + used.cache_read * read + used.cache_write * write + used.output * output) / 1e6
    )


@cache
def find_listing(model: str) -> Listing | None:
    provider, _, name = model.partition("/")
    if provider in _UNBILLED or not name:
        return None
    import genai_prices  # Slow to import, and a script or a local model has no use for it.

    # An OpenAI-compatible endpoint may serve any maker's model.
    for catalogue in dict.fromkeys((_CATALOGUES.get(provider), None)):
        try:
            found = genai_prices.calc_price(genai_prices.Usage(input_tokens=1), name, provider_id=catalogue)
        except LookupError:
            continue
        break
    else:
        return None

    def price(used: Usage) -> float:
        counts = genai_prices.Usage(
            input_tokens=used.prompt,
            cache_read_tokens=used.cache_read,
            cache_write_tokens=used.cache_write,
            output_tokens=used.output,
        )
        return float(found.model_price.calc_price(counts)["total_price"])

    return Listing(price, found.model.context_window)


def dollars(cost: float | None) -> str:
    if cost is None:
        return "no price"
    return f"${cost:,.2f}" if cost >= 0.1 or cost == 0 else f"${cost:.4f}"
