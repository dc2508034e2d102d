"""Tells a reply that went wrong on its way from a model's last words."""

from runner.messages import Reply, Request, is_final

_CALL_MARKS = ("<tool_call>", "<function=", "[TOOL_CALLS]", "<|tool_call")


def find_glitch(request: Request, reply: Reply) -> str | None:
    """Why the same request is worth sending again; None where the reply is the model's own doing."""
    if not is_final(reply):
        return None
    if reply.glitch:
        return f"The provider could not deliver the model's reply ({reply.glitch})."
    if not request.tools or request.forbid_tools:
        return None  # Asked a plain question, a model that says nothing has answered wrongly.
    said, opened, thought = reply.message.text.rpartition("</think>")[2].partition("<think>")
    if opened and any(mark in thought for mark in _CALL_MARKS):
        return "The model's tool call was left inside thinking that never ended."
    return None if said.strip() else "The reply held neither words nor a tool call."
