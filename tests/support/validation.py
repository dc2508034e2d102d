"""The simulator's strictness with no server, for testing what a strategy sends."""

import json

from runner.messages import ProviderBlock, Request
from runner.models.claude.requests import RequestEncoder, betas_for
from runner.simulator.messages import shapes
from runner.simulator.messages.edits import read_edits
from runner.simulator.messages.reading import read_turn
from runner.simulator.messages.rules import check_settings, read_prompt
from runner.simulator.refusals import Refused, parse
from runner.simulator.signatures import sign
from runner.simulator.transcript import Reader
from runner.wire.replies.messages import API

__all__ = ["Refused", "signed_thinking", "validate_request"]


def validate_request(request: Request) -> None:
    """Raises Refused where the Messages API would turn down what the Claude adapter makes of this request."""
    body = parse(shapes.Create, json.loads(RequestEncoder("claude", cache=True).encode(request)))
    headers = {"anthropic-beta": ",".join(betas_for(request))}
    check_settings(body, headers)
    read_edits(body, headers)
    read_prompt(body, headers, Reader(read_turn))


def signed_thinking(thought: str) -> ProviderBlock:
    """A thinking block that is accepted, unaltered, in any conversation."""
    return ProviderBlock(API, {"type": "thinking", "thinking": thought, "signature": sign(thought)})
