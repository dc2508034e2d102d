import pytest
from hypothesis import given
from hypothesis import strategies as st

from runner.models.local.chat_calls import split_calls

CALL = '{"name": "Look", "arguments": {"x": 1}}'


@pytest.mark.parametrize(
    ("text", "rest", "count"),
    [
        (f"Two.\n<tool_call>\n{CALL}\n</tool_call>\n<tool_call>\n{CALL}\n</tool_call>", "Two.", 2),
        (f"<tool_call>{CALL}", "", 1),
        ("<tool_call>\n<function=Look>\n<parameter=x>\n1\n</parameter>\n</function>\n</tool_call>", "", 1),
        ('{"name": "Look", "parameters": {"x": 1}}', "", 1),
        ('<|python_tag|>{"name": "Look", "parameters": {"x": 1}}<|eom_id|>', "", 1),
        (f"[TOOL_CALLS] [{CALL}, {CALL}]", "", 2),
        ('[TOOL_CALLS]Look[ARGS]{"x": 1}[TOOL_CALLS]Look[ARGS]{"x": 1}', "", 2),
        (f"<think>Hm.</think><tool_call>{CALL}</tool_call>", "<think>Hm.</think>", 1),
    ],
)
def test_the_forms_of_common_templates(text, rest, count):
    said, calls = split_calls(text)
    assert said == rest
    assert [(call.name, call.arguments) for call in calls] == [("Look", {"x": 1})] * count
    assert len({call.id for call in calls}) == count


@pytest.mark.parametrize(
    "text", [f"<think><tool_call>{CALL}</tool_call></think>S2", f"<think><tool_call>{CALL}", '{"x": 1, "y": 0}']
)
def test_a_thought_or_an_answer_is_no_call(text):
    assert split_calls(text) == (text, [])


def test_a_broken_call_is_kept_so_that_the_model_can_be_told():
    [call] = split_calls('<tool_call>{"name": "Look", "arguments": {x: 1}}</tool_call>')[1]
    assert (call.name, call.arguments) == ("Look", {})
    assert "{x: 1}" in call.unreadable


PIECES = ["<tool_call>", "</tool_call>", "[TOOL_CALLS]", "[ARGS]", "<function=a>", CALL, '{"name":', "[", "]", "1", "a"]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_text_gives_calls_that_can_be_answered(text):
    assert all(call.id and call.name and isinstance(call.arguments, dict) for call in split_calls(text)[1])
