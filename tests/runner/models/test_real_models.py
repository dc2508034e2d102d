"""Whole commands with real models. They are far too small to solve a maze, so these test all but the solving."""

import json
import os
import subprocess
from contextlib import aclosing

import pytest

from runner.messages import Request, user_message
from runner.models import open_model
from runner.models.base import ModelOptions
from tests.support.needs import ROOT, tool
from tests.support.real_models import llama_server, real_model, small_model

pytestmark = [real_model, pytest.mark.timeout(1200)]

CONTEXT = 768
"""Room for the prompt and two turns."""
BENCH = ["bench", "--game", "ascii", "--directional-mode", "--maze-sizes", "2x2", "--mazes-per-size", 2, "--seed", 1]
BENCH += ["--max-tokens", 8, "--temperature", 0, "--no-cache", "--out", "bench", "--json"]
VLLM_ON_A_SMALL_MACHINE = {
    "VLLM_CPU_KVCACHE_SPACE": "1",
    "VLLM_CPU_OMP_THREADS_BIND": "nobind",
    "OMP_NUM_THREADS": "1",
    "TORCH_COMPILE_DISABLE": "1",
    "TORCHDYNAMO_DISABLE": "1",
    "VLLM_HOST_IP": "127.0.0.1",
    "GLOO_SOCKET_IFNAME": "lo",
    "HF_HUB_OFFLINE": "1",
}


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    with llama_server(tmp_path_factory.mktemp("llama"), context=CONTEXT) as url:
        yield url


def events(trace, kind):
    lines = map(json.loads, trace.read_text(encoding="utf-8").splitlines())
    return [event for event in lines if event["event"] == kind]


@pytest.mark.parametrize("api", ["messages", "chat", "responses"])
def test_explores_through_the_mcp_server_until_the_window_is_full(cli, tmp_path, llama, api):
    model = ["--model", "anthropic/smollm2"] if api == "messages" else ["--model", "openai/smollm2", "--api", api]
    maze = ["--width", 11, "--height", 11, "--seed", 1, "--max-turns", 10]
    done = cli("solve", *maze, *model, "--base-url", llama, "--out", "run", "--json")
    result = done.json
    assert (done.status, result["outcome"], result["scripted"]) == (0, "context_overflow", False), done.err
    assert "provider" in result["detail"]
    assert CONTEXT / 2 < result["context"]["used"] <= CONTEXT
    assert not result["context"]["estimated"]

    calls = events(tmp_path / "run" / "trace.jsonl", "called")
    assert len(calls) == result["tool_calls"] > 0
    assert json.loads(calls[0]["result"]["text"])["position"] == calls[0]["call"]["arguments"]


@pytest.mark.anyio
async def test_a_response_that_was_cut_off_is_not_taken_for_a_whole_one(llama):
    async with aclosing(open_model("openai/smollm2", ModelOptions(base_url=llama, api="responses"))) as model:
        reply = await model.complete(Request([user_message("Tell a long story.")], 6))
    assert (reply.stop, reply.usage.output) == ("max_tokens", 6)


def assert_benchmarks(cli, tmp_path, model, *options):
    done = cli(*BENCH, "--model", model, *options)
    [row] = done.json["results"]
    assert (done.status, row["model"], row["total"], row["errors"]) == (0, model, 2, 0), done.err
    assert row["interval"][0] <= row["accuracy"] <= row["interval"][1]

    replies = [events(trace, "replied")[0]["reply"] for trace in (tmp_path / "bench").rglob("trace.jsonl")]
    assert len(replies) == 2
    for reply in replies:
        assert reply["message"]["blocks"][0]["text"]
        assert 0 < reply["usage"]["output"] <= 8 and not reply["estimated"]


def test_a_benchmark_through_chat_completions(cli, tmp_path, llama):
    assert_benchmarks(cli, tmp_path, "openai/smollm2", "--base-url", llama)


def test_a_benchmark_through_transformers(cli, tmp_path):
    assert_benchmarks(cli, tmp_path, f"hf/{small_model()}")


def test_vllm_keeps_the_contract(tmp_path):
    suite = [ROOT / "tests/runner/models/test_contract.py", "-k", "vllm", "-p", "no:cacheprovider"]
    command = [tool("vllm/bin/python"), "-m", "pytest", *suite, "--basetemp", tmp_path / "suite"]
    environment = os.environ | VLLM_ON_A_SMALL_MACHINE | {"PYTHONPATH": str(ROOT), "VLLM_CACHE_ROOT": str(tmp_path)}
    done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    assert " passed" in done.stdout and " skipped" not in done.stdout
