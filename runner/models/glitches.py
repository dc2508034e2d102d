"""Tells a reply that went wrong on its way from a model's last words."""

import re

from runner.messages import Reply, Request, is_final

_CALL_MARK = re.compile(r"<\|?tool_call|<function=|\[TOOL_CALLS\]|<\|python_tag\|>")


def find_glitch(request: Request, reply: Reply) -> str | None:
    """Why the same request is worth sending again; None where the reply is the model's own doing."""
    if reply.glitch:
        return f"The provider could not deliver the model's reply ({reply.glitch})."
    if is_final(reply) and not (reply.message.blocks or reply.usage.output or reply.estimated):
        return "The reply was empty, and the provider counted no token of the model's."
    if not is_final(reply) or not request.tools or request.forbid_tools:
        return None  # Asked a plain question, a model that says nothing has answered wrongly.
    said, open_thought = _split(reply)
    if _CALL_MARK.search(open_thought):
        return "The model's tool call was left inside thinking that never ended."
    return None if said else "The reply held neither words nor a tool call."


def words_of(reply: Reply) -> str:
    """What the model said, without its thinking. Nothing, where that is a tool call which no server read."""
    said, _ = _split(reply)
    return "" if _CALL_MARK.search(said) else said


def _split(reply: Reply) -> tuple[str, str]:
    """What follows the thinking, and any thinking that never ended."""
    said, _, open_thought = reply.message.text.rpartition("</think>")[2].partition("<think>")
    return said.strip(), open_thought
