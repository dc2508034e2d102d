"""The `hf` back end and chat templates, with a real tokenizer and real weights."""

import asyncio
import copy
import importlib.util
import threading
from contextlib import aclosing

import pytest

from maze_mcp.errors import MazeError
from runner.messages import Request, ToolSpec, user_message
from runner.models import open_model
from runner.models.base import AccessDenied, ModelOptions
from runner.models.local.chat_template import ChatTemplate
from tests.support.real_models import real_model, small_model, small_model_with_tools

pytestmark = [pytest.mark.anyio, real_model]
HELLO = Request([user_message("Hello")], 9, system="Rules")
WITH_TOOLS = Request(HELLO.messages, 9, tools=[ToolSpec("Look", "Looks.", {"type": "object"})])


@pytest.fixture(scope="module")
def tokenizer():
    folder = small_model()
    from transformers import AutoTokenizer

    loaded = AutoTokenizer.from_pretrained(folder)
    loaded.add_tokens(["<|up|>", "<|left|>"], special_tokens=True)
    return loaded


def with_template(tokenizer, text):
    changed = copy.copy(tokenizer)
    changed.chat_template = text
    return ChatTemplate(changed)


def calls_written_as(form):
    return (
        "{{ tools | tojson }}{% for m in messages %}[{{ m.role }}]{{ m.content }}{% for c in m.tool_calls or [] %}"
        + form.replace("JSON", "{{ c.function | tojson }}")
        + "{% endfor %}[end]{% endfor %}[assistant]"
    )


@pytest.mark.parametrize(
    ("form", "readable"),
    [("<tool_call>JSON</tool_call>", True), ("JSON", True), ("[TOOL_CALLS][JSON]", True), ("<odd>JSON</odd>", False)],
)
def test_tools_count_as_supported_only_where_the_calls_can_be_read(tokenizer, form, readable):
    assert with_template(tokenizer, calls_written_as(form)).supports_tools == readable


def test_moves_in_special_tokens_stay_in_the_text(tokenizer):
    message = ChatTemplate(tokenizer).decode(HELLO, [], tokenizer.encode("<|up|><|left|>"), cut=False)
    assert message.text == "<|up|><|left|>"


def test_calls_are_read_where_tools_were_offered(tokenizer):
    output = tokenizer.encode('<tool_call>{"name": "Look", "arguments": {"x": 1}}</tool_call>')
    offered, plain = (ChatTemplate(tokenizer).decode(request, [], output, cut=False) for request in (WITH_TOOLS, HELLO))
    assert (offered.text, offered.calls[0].arguments, plain.calls) == ("", {"x": 1}, [])


@pytest.mark.parametrize(("cut", "text"), [(True, "<think>\nup up"), (False, "up up")])
def test_thinking_that_the_template_opened_is_no_answer_when_cut(tokenizer, cut, text):
    template = with_template(tokenizer, "{{ messages[-1].content }}<think>\n")
    assert template.decode(HELLO, template.encode(HELLO), tokenizer.encode("up up"), cut=cut).text == text


@pytest.mark.parametrize(
    "template",
    [None, "{% if messages[0].role == 'system' %}{{ raise_exception('no') }}{% endif %}{{ messages[0].content }}"],
)
def test_the_system_prompt_reaches_a_model_that_has_no_place_for_it(tokenizer, template):
    assert tokenizer.decode(with_template(tokenizer, template).encode(HELLO)).strip() == "Rules\n\nHello"


async def test_requests_share_forward_passes_off_the_event_loop(tmp_path):
    folder = small_model_with_tools(tmp_path, window=40)
    import torch

    passes = []

    def note(module, inputs):
        if isinstance(module, torch.nn.Embedding):
            passes.append((len(inputs[0]), threading.current_thread() is threading.main_thread()))

    stories = ["Tell a story.", "Tell me a very long story about a tall red house by the sea.", "Tell a tale."]
    requests = [
        Request([user_message(text)], limit, temperature=0) for text, limit in zip(stories, (3, 99, 6), strict=True)
    ]
    async with aclosing(open_model(f"hf/{folder}", ModelOptions(batch_size=3))) as model:
        await model.prepare()
        with torch.nn.modules.module.register_module_forward_pre_hook(note):
            short, full, medium = await asyncio.gather(*map(model.complete, requests))
    assert (short.stop, short.usage.output, medium.usage.output) == ("max_tokens", 3, 6)
    assert (full.stop, full.usage.total) == ("context_window", 40)
    assert passes == [(3, False)] * full.usage.output


async def test_a_model_with_no_tools_in_its_template_says_so():
    async with aclosing(open_model(f"hf/{small_model()}")) as model:
        with pytest.raises(AccessDenied, match="no chat template with tool calls"):
            await model.complete(WITH_TOOLS)


async def test_a_folder_that_holds_no_model(tmp_path):
    small_model()
    with pytest.raises(MazeError, match="no model folder"):
        open_model(f"hf/{tmp_path / 'absent'}")
    with pytest.raises(AccessDenied, match=r"^Cannot load hf/[^\n]+$"):
        await open_model(f"hf/{tmp_path}").prepare()


@pytest.mark.parametrize("provider", ["hf", "vllm"])
def test_a_missing_extra_is_one_line(provider, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(MazeError, match=rf'pip install "\.\[{provider}\]"'):
        open_model(f"{provider}/a/b")
