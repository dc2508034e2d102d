"""A script behind the Model interface. It plays whichever game the request shows."""

from dataclasses import replace

from maze_mcp.errors import MazeError
from maze_mcp.games.ice import IceLevel
from runner.baselines import explore, ice, one_answer
from runner.baselines.reading import Reading, Readings, find_tool, wants_notes, wants_summary
from runner.context import wording
from runner.messages import CHARACTERS_PER_TOKEN, Message, Reply, Request, Text, Usage, estimate_prompt
from runner.models.base import Model, ModelOptions

SCRIPTS = ("dfs", "random", "optimal")


def scripted_model(name: str, options: ModelOptions | None = None, *, calls_per_turn: int = 1) -> Model:
    if name not in SCRIPTS:
        raise MazeError(f"There is no script {name!r}. The scripts are: {', '.join(SCRIPTS)}.")
    return ScriptedModel(name, calls_per_turn)


class ScriptedModel(Model):
    """`dfs` and `optimal` are one player: it searches a hidden maze depth-first, and solves one in plain sight."""

    scripted = True

    def __init__(self, script: str, calls_per_turn: int = 1) -> None:
        self.name = f"scripted/{script}"
        self._at_random = script == "random"
        self._calls_per_turn = calls_per_turn
        self._readings = Readings()

    async def complete(self, request: Request) -> Reply:
        with self._readings.of(request) as reading:
            message = self._play(request, reading)
            prompt = estimate_prompt(replace(request, messages=())) + reading.tokens
        if message.estimated_tokens > request.max_tokens:
            start = message.text[: int(request.max_tokens * CHARACTERS_PER_TOKEN)]
            cut_off = Message("assistant", (Text(start),) if start else ())
            return Reply(cut_off, "max_tokens", Usage(prompt, output=request.max_tokens), True, self.name)
        usage = Usage(prompt, output=message.estimated_tokens)
        return Reply(message, "tool_use" if message.calls else "end_turn", usage, True, self.name)

    def _play(self, request: Request, reading: Reading) -> Message:
        if wants_summary(request):
            return reading.say(reading.memory())
        if wants_notes(request):
            return reading.call(wording.WRITE_NOTES, {"text": reading.memory()})
        if tool := find_tool(request, explore.PLAY_TOOL):
            return explore.move(request, reading, tool, self._at_random, self._calls_per_turn)
        if not find_tool(request, IceLevel.play_tool) and (answer := one_answer.answer(request, self._at_random)):
            return reading.say(answer)
        return ice.random_move(request) if self._at_random else ice.optimal_move(request)
