"""What the simulator needs of each API that it speaks, and what it lends to each."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from runner.messages import Reply, Request, Usage
from runner.simulator.cache import PromptCache
from runner.simulator.generation import Generation, generate
from runner.simulator.options import SimulatorOptions
from runner.simulator.refusals import Refused
from runner.simulator.transcript import Reader, ReadTurn, Transcript
from runner.wire import Json

Headers = Mapping[str, str]
"""With names in lower case."""
Play = Callable[[Request], Reply]

_UNCUT = 10**9  # The player says all that it has to say, and the simulator cuts it by its own count.


@dataclass(frozen=True)
class Answer:
    """A reply in both forms. Only the one that was asked for is built."""

    usage: Usage
    whole: Callable[[], Json]
    events: Callable[[], Iterator[bytes]]
    side_usage: Usage = field(default_factory=Usage)


class Api(ABC):
    def __init__(self, options: SimulatorOptions, play: Play, read_turn: ReadTurn) -> None:
        self.options = options
        self.play = play
        self.reader = Reader(read_turn)
        self.cache = PromptCache(options.cache_minimum)

    @abstractmethod
    def answer(self, body: Any, headers: Headers) -> Answer:
        """Raises Refused."""

    @abstractmethod
    def error_body(self, refusal: Refused) -> Json: ...

    @abstractmethod
    def error_event(self, refusal: Refused) -> bytes: ...

    @abstractmethod
    def model_card(self, name: str) -> Json: ...

    @abstractmethod
    def overflow(self, prompt_tokens: int, reserved: int) -> Refused: ...

    def fitted(self, transcript: Transcript, max_tokens: int) -> Transcript:
        """What the model gets to read. Raises Refused for a prompt that is too long."""
        window = self.options.context_window
        reserved = max_tokens if self.options.reserve_output else 0
        if transcript.tokens + reserved > window and self.options.drop_history:
            transcript = self._without_oldest(transcript, transcript.tokens + reserved - window)
        if transcript.tokens + reserved > window:
            raise self.overflow(transcript.tokens, reserved)
        return transcript

    def generation(self, transcript: Transcript, max_tokens: int, *, thinking: bool, tools: bool = True) -> Generation:
        head = transcript.head
        messages = [turn.message for turn in transcript.turns]
        reply = self.play(Request(messages, _UNCUT, head.system, head.tools if tools else ()))
        # A server that drops history also shifts its window while it writes.
        room = max_tokens if self.options.drop_history else self.options.context_window - transcript.tokens
        return generate(reply, thinking=thinking, max_tokens=max_tokens, room=room)

    def _without_oldest(self, transcript: Transcript, excess: int) -> Transcript:
        """Keeps the first message, which holds the task, and drops whole exchanges after it."""
        turns = transcript.turns
        start = turns[0].prefixes[-1].tokens
        for index in range(2, len(turns)):
            if turns[index].message.role == "assistant" and turns[index - 1].prefixes[-1].tokens - start >= excess:
                return self.reader.read(transcript.head, transcript.raw[:1] + transcript.raw[index:])
        return transcript
