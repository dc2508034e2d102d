import json
import shlex
import sys
from pathlib import Path

import anyio
import psutil
import pytest

from maze_mcp import MazeError, make_level
from runner.outside import check_command, run, run_outside_agent
from runner.outside.command import fill_in
from runner.settings import RunSettings
from runner.trace.events import Called
from runner.trace.file import read_trace
from runner.trace.folder import RunFolder
from runner.trace.result import result_of
from runner.trace.state import RunState
from tests.support.needs import ROOT
from tests.support.servers import CORRIDOR, CORRIDOR_ANSWER, CORRIDOR_CELLS, ONE_SLIDE

PUPPET = Path(__file__).with_name("puppet.py")
EXPLORE = make_level(maze=CORRIDOR)
WALK = [f"act:{json.dumps({'x': x, 'y': y})}" for x, y in CORRIDOR_CELLS]


async def play(level, *orders, listeners=(), **options):
    command = shlex.join([sys.executable, str(PUPPET), "{mcp_config}", *orders])
    folder = RunFolder.create(Path("run"))
    await run_outside_agent(RunSettings(level.spec(), "", agent=command, **options), folder, listeners)
    return json.loads(folder.result.read_text(encoding="utf-8"))


def test_the_example_agent_gets_a_verdict_and_pictures(cli):
    command = shlex.join([sys.executable, str(ROOT / "docs/examples/search_agent.py")]) + " {mcp_config} {prompt}"
    result = cli("solve", "--width", 9, "--height", 9, "--agent", command, "--out", "run", "--json").json
    assert (result["outcome"], result["calls"]["new"]) == ("solved", result["tool_calls"])
    assert set(result["tokens"].values()) == {None} and result["context"]["used"] is result["cost_usd"] is None
    assert {"maze.png", "solve.gif", "trace.jsonl", "agent.log"} <= {path.name for path in Path("run").iterdir()}


@pytest.mark.anyio
async def test_the_journal_becomes_a_trace_that_gives_the_same_result():
    mistakes = ['act:{"x":3,"y":3}', 'act:{"x":"one"}', "answer:S1"]
    result = await play(EXPLORE, *mistakes, *WALK, WALK[0], f"answer:{CORRIDOR_ANSWER}", WALK[0], "exit:3")
    assert (result["outcome"], result["verdict"]["length"]) == ("solved", 6)
    assert result["calls"] == {"new": 6, "repeat_in_context": 0, "repeat_evicted": 0, "repeat_unknown": 1, "illegal": 2}
    events = read_trace(Path("run/trace.jsonl"))
    assert result_of(RunState.from_events(events), Path("run")) == result
    refusals = [event.result.text for event in events if isinstance(event, Called) and event.result.is_error]
    assert Path("run/agent.log").read_text(encoding="utf-8").splitlines()[:2] == refusals


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("level", "orders", "outcome"),
    [
        (EXPLORE, ["say:I solved it!", f"say:{CORRIDOR_ANSWER}"], "gave_up"),
        (EXPLORE, [*WALK, "answer:S4"], "exit_found"),
        (make_level("ice", board=ONE_SLIDE), ['act:{"direction":"right"}'], "solved"),
        (make_level("tokens", seed=1), ["answer:no idea", "exit:1"], "wrong_answer"),
    ],
)
async def test_only_the_rules_decide(level, orders, outcome):
    assert (await play(level, *orders))["outcome"] == outcome


@pytest.mark.anyio
async def test_a_crash_is_an_error_and_its_key_is_kept_out(monkeypatch):
    monkeypatch.setenv("PUPPET_API_KEY", "dummy-key-of-the-puppet")
    result = await play(EXPLORE, "say:PUPPET_API_KEY", "exit:7")
    assert (result["outcome"], result["detail"]) == ("error", "The agent exited with status 7. [key]")
    assert all("dummy-key" not in path.read_text(encoding="utf-8") for path in Path("run").iterdir())


@pytest.mark.anyio
async def test_the_time_limit_is_a_limit_and_no_failure():
    result = await play(EXPLORE, "hang", agent_timeout=0.2)
    assert result["outcome"] == "step_limit" and "0.2 s" in result["detail"]


@pytest.mark.anyio
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets us adopt an orphan")
@pytest.mark.parametrize("ending", ["gave_up", "cancelled", "solved"])
async def test_no_process_is_left_behind(ending, monkeypatch):
    monkeypatch.setattr(run, "LAST_WORDS_SECONDS", 0)
    orders = {"gave_up": [], "cancelled": [WALK[0], "hang"], "solved": [*WALK, f"answer:{CORRIDOR_ANSWER}", "hang"]}
    with anyio.CancelScope() as scope:

        def interrupt(event, state):
            if ending == "cancelled" and state.steps:
                scope.cancel()

        await play(EXPLORE, "daemon:pids", *orders[ending], listeners=[interrupt])
    assert json.loads(Path("run/result.json").read_text(encoding="utf-8"))["outcome"] == ending
    assert [psutil.pid_exists(int(pid)) for pid in Path("pids").read_text(encoding="utf-8").split()] == [False, False]


def test_a_prompt_stays_one_word_whatever_it_holds():
    words = check_command(f"{shlex.quote(sys.executable)} --config={{mcp_config}} '{{\"a\": 1}}' #1 {{prompt}}")
    prompt = "it's $(two) lines;\n{mcp_config} \\1"
    assert fill_in(words, mcp_config="a b", prompt=prompt)[1:] == ["--config=a b", '{"a": 1}', "#1", prompt]


@pytest.mark.parametrize(
    ("command", "cause"), [(" ", "empty"), ("a 'b", "quotation"), ("no-such-agent x", "not found")]
)
def test_a_command_that_cannot_start_is_refused(command, cause):
    with pytest.raises(MazeError, match=cause):
        check_command(command)
