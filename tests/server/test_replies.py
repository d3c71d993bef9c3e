import itertools

import pytest

from greenroom.core.errors import ModelError
from greenroom.core.models.base import Usage
from greenroom.core.models.retry import TransientError
from greenroom.core.models.server import ServerModel
from greenroom.core.models.wire.event_stream import read_events
from greenroom.core.models.wire.native_call import unglued
from tests.fake_server import FakeServer, Raw, event
from tests.server.calls import LLAMA, OLLAMA, ask, in_turn, recorded


def completion_of(reply, **options):
    with FakeServer(in_turn(reply)) as server:
        return ask(ServerModel(server.url), **options)


def test_a_reply_streams_piece_by_piece_with_its_usage():
    pieces = []
    completion = completion_of("你好 café\n\n    done", on_text=pieces.append)
    assert pieces == ["你好", " café", "\n\n    done"]
    assert (completion.text, completion.usage, completion.finish) == ("".join(pieces), Usage(4, 3), "stop")


@pytest.mark.parametrize(("server", "usage"), [(LLAMA, Usage(251, 13)), (OLLAMA, Usage(250, 13))])
def test_recorded_reasoning_becomes_a_leading_think_block(server, usage):
    completion = completion_of(recorded(server, "stream_tools_usage"))
    assert completion.text.strip() == "<think>scripted thought</think>\n\n你好 café STOPHERE done."
    assert completion.usage == usage


@pytest.mark.parametrize("server", [LLAMA, OLLAMA])
def test_missing_usage_is_estimated_and_marked(server):
    completion = completion_of(recorded(server, "stream_text_no_usage"))
    assert (completion.text.strip(), completion.finish) == ("你好 café STOPHERE done.", "length")
    assert completion.usage.estimated
    assert completion.usage.completion_tokens >= 3


@pytest.mark.parametrize("server", [LLAMA, OLLAMA])
def test_a_cap_reached_while_thinking_still_closes_the_block(server):
    completion = completion_of(recorded(server, "length_inside_thinking"))
    assert (completion.text, completion.finish) == ("<think>scripted thought</think>\n\n", "length")


def test_a_server_that_does_not_stream_is_read_whole():
    completion = completion_of(recorded(LLAMA, "no_name"))
    assert (completion.text, completion.usage) == ("你好", Usage(13, 1, cached_tokens=12))


def test_reasoning_never_leaks_into_the_answer():
    parts = [
        event(content="\n"),
        event(reasoning="a"),
        event(content="No"),
        event("stop", reasoning="APPROVE"),
    ]
    assert completion_of(Raw(parts)).text == "<think>a</think>\n\nNo"


@pytest.mark.parametrize(
    ("finish", "text"), [("stop", "It is 4."), ("length", "<think>It is 4.</think>\n\n")]
)
def test_a_whole_answer_that_is_filed_under_reasoning_is_the_answer(finish, text):
    assert completion_of(Raw([event(reasoning="It is "), event(finish, reasoning="4.")])).text == text


@pytest.mark.parametrize(
    ("glued", "parts"),
    [
        ('{"a": "}{"} {"a": 2}', ['{"a": "}{"}', '{"a": 2}']),
        ('{}{"a":', ["{}", '{"a":']),
        ("{'a': 1}", ["{'a': 1}"]),
    ],
)
def test_arguments_that_come_end_to_end_are_several_calls(glued, parts):
    assert unglued(glued) == parts


def test_events_are_the_same_wherever_the_bytes_are_split():
    stream = ": ping\r\n\r\nevent: x\ndata:你\u2028好\r\n\r\ndata: a\ndata: b\n\ndata: [DONE]".encode()
    for cut in range(len(stream)):
        assert list(read_events([stream[:cut], stream[cut:]])) == ["你\u2028好", "a\nb", "[DONE]"]


@pytest.mark.parametrize(
    ("ending", "cause"),
    [
        ("", "cut off"),
        ("data: [DONE]\n\n", "cut off"),
        ('data: {"choices": [{"del', "unreadable"),
        ('data: {"choices": 3}\n\n', "unreadable"),
        ('data: {"error": {"message": "out of memory"}}\n\ndata: [DONE]\n\n', "out of memory"),
        (event("abort"), "abandoned"),
        (event("content_filter"), "content filter"),
    ],
)
def test_a_reply_without_a_proper_end_is_a_failure(ending, cause):
    with pytest.raises(ModelError, match=cause):
        completion_of(Raw([event(content="def f("), ending]))


@pytest.mark.parametrize(("finish", "whole"), [(None, False), ("stop", True)])
def test_a_broken_connection_matters_only_before_the_finish(finish, whole):
    data = event(finish, content="text")
    broken = Raw([f"{len(data):x}\r\n{data}\r\n", "ff\r\nda"], headers={"Transfer-Encoding": "chunked"})
    if whole:
        assert completion_of(broken).text == "text"
    else:
        with pytest.raises(ModelError, match="broke"):
            completion_of(broken)


def test_a_web_page_is_named_as_one():
    with pytest.raises(ModelError, match="web page"):
        completion_of(Raw(["<html></html>"], headers={"Content-Type": "text/html"}))


def test_a_looping_reply_is_ended_and_the_server_released():
    endless = Raw(itertools.cycle([event(content="I will now fix the function again.\n"), 0.001]))
    with FakeServer(in_turn(endless)) as server:
        assert ask(ServerModel(server.url)).finish == "loop"
        assert server.hung_up.wait(5)


def test_a_reply_that_ends_for_an_unknown_reason_is_not_taken_as_whole():
    with pytest.raises(TransientError, match="insufficient_system_resource"):
        completion_of(Raw([event(content="def f("), event("insufficient_system_resource")]))


@pytest.mark.parametrize(
    "token", ["<|im_end|>", "</think>", "<｜end▁of▁sentence｜>", "<end_of_turn>", "[/INST]"]
)
def test_a_control_token_in_a_file_reaches_the_model_as_text_and_comes_back_whole(token):
    code = f'END = "{token}"  # a<b|c>d'
    with FakeServer(lambda body: body["messages"][0]["content"]) as server:
        assert ask(ServerModel(server.url), code).text == code
    sent = server.requests[0]["messages"][0]["content"]
    assert token not in sent
    assert sent.endswith("a<b|c>d")
