"""One streamed exchange on any API: reported while it arrives, and counted however it ends."""

from collections.abc import Awaitable, Callable

from runner.messages import Reply
from runner.models.base import AccessDenied, ModelError, TransientError, current_progress
from runner.models.failures import classify, error_line
from runner.wire import ApiName, Json
from runner.wire.replies import BrokenReply, ForeignReply, reply_reader

Receiver = Callable[[bytes | Json], None]
"""Takes the next bytes of a reply, or its next event."""

_TITLES = {"messages": "Messages", "chat": "Chat Completions", "responses": "Responses"}


async def streamed_reply(api: ApiName, endpoint: str, send: Callable[[Receiver], Awaitable[None]]) -> Reply:
    """Raises ModelError, with what may have been billed."""
    reader, progress = reply_reader(api), current_progress()
    progress.billed = lambda: reader.billed

    def receive(part: bytes | Json) -> None:
        progress.on_life()
        if isinstance(part, bytes):
            reader.feed(part)
        else:
            reader.add(part)

    try:
        await send(receive)
        return reader.reply()
    except ModelError as error:
        failure = error
    except ForeignReply as error:
        # A web page would answer every other request too.
        kind = ModelError if error.is_json or api == "messages" else AccessDenied
        failure = kind(f"{endpoint} answered with no reply and no stream of events. Is it a {_TITLES[api]} API?")
    except BrokenReply as error:
        failure = classify(None, {"error": error.error}) if error.error else TransientError(str(error))
    except Exception as error:  # Each HTTP library, and Amazon's, has its own errors for a stream that breaks.
        failure = TransientError(f"The reply from {endpoint} broke off: {error_line(error, 300)}")
    failure.billed = reader.billed
    failure.estimated = reader.estimated and failure.billed is not None
    raise failure
