"""Whether the model and the MCP server can be reached, by one small exchange with each."""

import time
from dataclasses import dataclass

import anyio

from maze_mcp.games import make_level
from runner.agent.mcp_client import ServerError, connect
from runner.agent.overflow import own_window
from runner.env_vars import public_url
from runner.messages import Request, user_message
from runner.models.base import Model, ModelError
from runner.models.pricing import dollars, find_price

PATIENCE_SECONDS = 120.0
_QUESTION = Request([user_message("This is a test of the connection. Reply with the word OK.")], max_tokens=16)


@dataclass(frozen=True)
class Finding:
    ok: bool
    name: str
    detail: str


async def check_model(model: Model) -> Finding:
    """One attempt, so that a failure shows at once."""
    where = f" at {model.endpoint}" if model.endpoint else ""
    try:
        await model.prepare()
        started = time.monotonic()
        with anyio.fail_after(PATIENCE_SECONDS):
            reply = await model.complete(_QUESTION)
    except ModelError as error:
        return Finding(False, model.name, str(error))
    except TimeoutError:
        return Finding(False, model.name, f"No reply came{where} within {PATIENCE_SECONDS:g} s.")
    finally:
        await model.aclose()
    facts = [f"Answered{where} in {time.monotonic() - started:.1f} s."]
    if window := own_window(model):
        facts.append(f"Its window is {window:,} tokens.")
    if model.scripted:
        facts.append("It is a script, not a model.")
    elif price := find_price(model.name, name_in_reply=reply.model):
        facts.append(f"This test cost {dollars(price(reply.usage))}.")
    elif not model.local:
        facts.append("No price is known for it: give --price, or --max-cost cannot hold.")
    return Finding(True, model.name, " ".join(facts))


async def check_server(url: str | None) -> Finding:
    """Starts an episode too, since a server whose store is unwritable still lists its tools."""
    name = public_url(url) if url else "maze-mcp"
    try:
        with anyio.fail_after(PATIENCE_SECONDS):
            async with connect(url) as client:
                await client.start(make_level("explore", width=5, height=5, seed=0))
    except ServerError as error:
        return Finding(False, name, str(error))
    except TimeoutError:
        return Finding(False, name, f"No reply came within {PATIENCE_SECONDS:g} s.")
    return Finding(True, name, f"Listed {len(client.tools)} tools and started a maze.")
