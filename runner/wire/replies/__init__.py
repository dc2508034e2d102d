"""Each API's replies, streamed or whole, read into a Reply."""

from runner.wire import ApiName
from runner.wire.replies.base import BrokenReply, ForeignReply, ReplyReader, tool_call
from runner.wire.replies.chat import ChatReader
from runner.wire.replies.messages import MessagesReader
from runner.wire.replies.responses import ResponsesReader

__all__ = ["BrokenReply", "ForeignReply", "ReplyReader", "reply_reader", "tool_call"]

_READERS: dict[ApiName, type[ReplyReader]] = {
    "messages": MessagesReader,
    "chat": ChatReader,
    "responses": ResponsesReader,
}


def reply_reader(api: ApiName) -> ReplyReader:
    """A reader for one reply."""
    return _READERS[api]()
