"""What a request wants of a script. Its shape decides; its words count only while a play tool is still on offer."""

import re
from itertools import takewhile
from typing import Literal

from maze_mcp.games.explore import ExploreLevel
from maze_mcp.games.ice import IceLevel
from runner.baselines.memo import memos_in
from runner.baselines.reading import find_tool
from runner.baselines.replies import plain, replies_in
from runner.context import wording
from runner.messages import Request

Purpose = Literal["play", "summary", "unsure"]

_ASKS_FOR_SUMMARY = re.compile(
    r"summar|recap|condens|compact|hand.?off|r[eé]sum(?:é|en|o|ir)|zusammen|riass|samenvat|sammanfatt|podsum|özet"
    r"|резюм|кратк|总结|總結|摘要|要約|まとめ|요약|सारांश|لخص",
    re.IGNORECASE,
)


def purpose_of(request: Request) -> Purpose:
    """`summary` stands for any request on the side. With `unsure`, new words interrupt play and may be a reminder."""
    if not (find_tool(request, ExploreLevel.play_tool) or find_tool(request, IceLevel.play_tool)):
        return "summary"
    if request.forbid_tools:
        return "summary"
    messages = request.messages
    if not messages or messages[-1].role != "user" or not (words := messages[-1].text):
        return "play"
    if wording.SUMMARY_REQUEST in words:
        return "summary"
    asks = _ASKS_FOR_SUMMARY.search(words)
    if replies_in(plain(words)):  # The history is flattened into it.
        return "unsure" if asks else "play"
    last_turn = list(takewhile(lambda message: message.role == "user", reversed(messages)))
    earlier = messages[: -len(last_turn)]
    if (
        not any(message.results for message in reversed(messages))
        or words.startswith((wording.SUMMARY_HEADING, wording.NOTES_HEADING))
        or any(message.text == words for message in earlier)
    ):
        return "play"
    if any(memos_in(plain(message.text)) for message in last_turn):
        return "unsure" if asks and not memos_in(plain(words)) else "play"
    if asks:
        return "summary"
    return "unsure" if any(message.results for message in last_turn) else "play"


def wants_notes(request: Request) -> bool:
    last = request.messages[-1:]
    return any(message.role == "user" and wording.NOTES_ALARM in message.text for message in last)
