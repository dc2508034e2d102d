import pytest

from tests.support.simulator import simulator


@pytest.mark.parametrize("strategy", ["none", "compact"])
def test_explore_is_solved_by_a_model_that_reasons_and_takes_no_tools_on_chat(cli, strategy):
    window = 200_000 if strategy == "none" else 3000
    with simulator(thinking=True, faults=["no_chat_tools"]) as sim:
        model = ["--model", "openai/gpt-6", "--base-url", sim.url, "--api", "responses", "--effort", "low"]
        maze = ["--width", 11, "--height", 11, "--seed", 7, "--strategy", strategy, "--context-window", window]
        result = cli("solve", *model, *maze, "--json").json
    assert (result["outcome"], result["scripted"], sim.counts.refusals) == ("solved", True, 0)
    assert bool(result["cuts"]) == (strategy == "compact")
    assert result["tokens"]["output"] == sim.counts.total.output
    assert any(item.get("encrypted_content") for item in sim.last_body["input"])
