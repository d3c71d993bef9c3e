import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import pytest

from greenroom.core.coding.events import Draft, Posted, Result
from greenroom.core.log.events import (
    Failed,
    HandedOff,
    Item,
    Noted,
    Progress,
    Question,
    Reopened,
    Said,
    Started,
    Stopped,
    ToolCall,
    ToolDone,
    Turn,
)
from greenroom.core.log.graphs import Edge, Subtask
from greenroom.core.log.terminations import MaxTurns, TokenBudget
from greenroom.core.models.base import ModelStatus, Usage
from greenroom.core.models.structured import readable
from greenroom.core.sandbox.selftest import SandboxStatus
from greenroom.core.teams.files import preset
from greenroom.core.tools.base import Output, Source
from greenroom.core.tools.builtin import ONLINE, builtin_tools
from greenroom.core.tools.toolbox import Toolbox
from greenroom.core.verifiers.base import Check, Outcome, ProposedTest, Report
from greenroom.core.workspace.files import File
from greenroom.core.workspace.workspace import Project
from greenroom.storage.transcripts import Transcript
from greenroom.ui.render.events import render_record
from greenroom.ui.render.export import to_html
from greenroom.ui.render.markup import render
from greenroom.ui.render.team_options import Options, adjusted, options_of
from greenroom.ui.render.text import code_block, prose, spans
from greenroom.ui.tabs.team_menu import outreach

EVIL = '"></textarea></title><blink onx=1>'


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(str(html))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


def evil_events():
    outcome = Outcome(EVIL, False, EVIL, EVIL, EVIL)
    report = Report((outcome,), output=EVIL)
    drafts = (Draft({EVIL: EVIL, "b": ""}, Report(error=EVIL)),)
    text = f"{EVIL}\n```{EVIL}\n{EVIL}\n```"
    proposed = ProposedTest(EVIL, "failed", "failed", False, EVIL, EVIL, EVIL)
    step = Subtask(EVIL, EVIL, EVIL, (Edge(EVIL, EVIL, EVIL), Edge(EVIL, times=2)))
    return [
        Started(preset("single").replace(name=EVIL), detail=Project(attached=(File(EVIL, ""),))),
        Said("user", EVIL, detail=Posted(checks=(Check(EVIL),)), notes=(EVIL,)),
        Turn("turn1", EVIL, "selector"),
        Said(EVIL, text, reasoning=EVIL, detail=Posted(None, report, drafts, (outcome,)), notes=(EVIL,)),
        Failed("key", EVIL, EVIL, EVIL),
        Said("Agent", "", subtask=EVIL, failure=EVIL, sends_back=EVIL, sources=(Source(EVIL, EVIL, EVIL),)),
        ToolCall("key", EVIL, "turn1", EVIL, {EVIL: EVIL, "code": EVIL, "list": [EVIL] * 50}, EVIL),
        Progress((Item(step, "running"),)),
        HandedOff("key", EVIL, EVIL, EVIL),
        Noted(EVIL),
        Stopped(EVIL, "waiting", question=Question(EVIL, EVIL, (EVIL,))),
        Stopped(EVIL, "failed"),
        Stopped(EVIL, result=Result("failing", EVIL, report, EVIL, (EVIL,), (EVIL,), text)),
        Stopped(EVIL, result=Result("failing", objection=EVIL, before=report, proposed_tests=(proposed,))),
    ]


@pytest.mark.parametrize("event", evil_events(), ids=lambda event: type(event).__name__)
def test_every_field_of_an_event_stays_text(event):
    parsed = Parsed(render_record([event]))
    assert EVIL in parsed.text
    assert "blink" not in parsed.tags
    assert "onx" not in parsed.attributes


def test_an_exported_transcript_runs_and_fetches_nothing():
    html = to_html(Transcript("id", EVIL, [], None, "ended", Result("none"), Usage(), evil_events()))
    parsed = Parsed(html)
    assert not parsed.tags & {"blink", "script", "link", "img"}
    assert not parsed.attributes & {"src", "href"}
    assert "url(" not in html


@pytest.mark.parametrize(
    ("name", "data", "kind"),
    [
        (EVIL, b"\x89PNG\r\n\x1a\n", "png"),
        ("photo.png", b"\xff\xd8\xff\xe0", "jpeg"),
        ("chart.svg", b"<svg><blink/></svg>", None),
        ("chart.png", b"<html><blink>", None),
    ],
)
def test_a_file_is_shown_only_if_its_bytes_are_a_png_or_a_jpeg(name, data, kind):
    done = ToolDone("key", "Agent", "draw", Output(EVIL, files={name: data}), 1)
    html = render_record([ToolCall("key", "Agent", "turn1", "draw", {}), done])
    assert f'src="data:image/{kind};base64,' in html if kind else "<img" not in html
    assert name in Parsed(html).text
    assert "blink" not in Parsed(html).tags


@pytest.mark.parametrize(("mode", "is_folded"), [("talk", False), ("explain", True)])
def test_a_long_answer_is_folded_only_above_a_card_that_repeats_it(mode, is_folded):
    words = "A Counter is a dict that counts. " * 30
    events = Said("Coder", words), Stopped("", result=Result("answered", text=words, mode=mode))
    assert ("Wrote the result below" in render_record(events)) == is_folded


def test_steps_fold_under_their_own_turns_message_even_after_another_run():
    def call(key, path, **output):
        done = ToolDone(key, "Coder", "read_file", Output("", **output), 1)
        return ToolCall(key, "Coder", "turn1", "read_file", {"path": path}), done

    started = Started(preset("single"))
    stopped = [started, *call("a", "first.py", denied=True), Stopped("", "paused")]
    question = [started, *call("a", "other.py"), Said("Coder", "An answer.", "turn1")]
    resumed = [Reopened(0), *call("b", "second.py", failed=True), Said("Coder", "Done.", "turn1")]
    assert '<details class="call denied' in render_record(stopped)
    outside, answer, done = render_record([*stopped, *question, *resumed]).split("<article")
    assert (".py" in outside, "other.py" in answer, "first.py" in answer) == (False, True, False)
    assert all(words in done for words in ("2 steps", "1 failed", "1 denied", "first.py", "second.py"))


def test_an_old_rating_keeps_its_words_and_shows_no_scores():
    text = Parsed(render_record([Said("Evaluator", "Thin.", rubric={"correctness": 4})])).text
    assert "Thin." in text
    assert "4" not in text


def test_an_approval_hides_no_part_of_the_arguments():
    call = ToolCall("key", "Agent", "turn1", "send", {"text": "line\n" * 99 + "a\u202eb"})
    parsed = Parsed(render("steps.question", Question("key", EVIL, (EVIL,)), call, True))
    assert "line\n" * 99 + "a\\u202eb" in parsed.text
    assert not parsed.tags & {"details", "blink"}


def test_a_record_keeps_each_runs_last_checklist_with_its_loops_and_nothing_running():
    steps = preset("research").tasks[:2]
    lists = [Progress(tuple(Item(step, state) for step in steps)) for state in ("waiting", "running")]
    html = render_record([*lists, Started(preset("research")), *lists])
    assert html.count('class="checklist"') == 2
    assert html.count('data-state="stopped"') == html.count("<li ") == 4
    assert "again after review if it says “revise”, at most once" in html


def test_a_team_that_would_search_says_that_search_is_off(checker):
    offline = Toolbox(builtin_tools(checker, "off", allow_private=False), ONLINE)
    assert "search is off" in outreach(preset("auto"), offline)
    assert outreach(preset("code-review"), offline) == ""


@pytest.mark.parametrize("name", ["single", "mesh", "research", "auto"])
def test_a_speaker_mode_is_only_for_a_group_chat(name):
    assert adjusted(preset(name), Options(name, "selector")) == preset(name)
    assert Parsed(render_record([Started(preset(name))])).text.strip() == name


def test_exporting_does_not_import_gradio():
    program = "import sys, greenroom.ui.render.export; sys.exit('gradio' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], cwd=Path(__file__).parents[2]).returncode == 0


@pytest.mark.parametrize(
    "text",
    [
        "__init__ and 2*3*4",
        "2**3**4 and f(*args, **kwargs)",
        "if a<b and c>d",
        r"calls[0](x) matches \. or &amp;",
        "![cat](cat.png) and [a link](page.html)",
    ],
)
def test_code_in_prose_loses_no_character(text):
    parsed = Parsed(prose(text))
    assert (parsed.text.strip(), parsed.tags) == (text, {"p"})


def test_prose_keeps_bold_lists_and_highlighted_code():
    html = prose("**Note**: it is\n\n- short\n\n```python\ndef f(): pass\n```")
    assert {"strong", "li", "pre", "button"} <= Parsed(html).tags
    assert '<span class="k">def</span>' in html


@pytest.mark.parametrize("streaming", [False, True])
def test_highlighting_keeps_the_code_as_it_is(streaming):
    code = "\nif a<b:\n\n\tprint('中文 &amp;')  "
    assert Parsed(code_block(code, streaming=streaming)).text == "Copy" + code


@pytest.mark.parametrize(
    ("streamed", "shown"),
    [
        ('{"inpu', ""),
        ('{"inputs": ["f(1)", "f(\\"a', 'f(1)\nf("a'),
        ('```json\n{"verdict": "revise", "reason": "It fa', "revise\nIt fa"),
        ("No JSON at all", "No JSON at all"),
    ],
)
def test_a_structured_answer_streams_as_its_strings(streamed, shown):
    assert readable(streamed) == shown


def test_banners_tell_of_the_download_the_stand_in_and_the_sandbox():
    model = ModelStatus("small", "downloading", "1.2 of 3.4 GB", 0.35, "A stand-in is used.")
    html = render("page.banners", model, SandboxStatus("off", "no Landlock"))
    for news in ('value="0.35"', "1.2 of 3.4 GB", "A stand-in is used.", "Execution is off", "no Landlock"):
        assert news in html
    assert not render("page.banners", ModelStatus("small", "ready"), SandboxStatus("sandboxed", "")).strip()


def test_changing_a_limit_keeps_the_teams_other_conditions():
    team = preset("code-review")
    assert adjusted(team, options_of(team)) == team
    options = Options("code-review", "selector", turns=3, tokens=500, seconds=60)
    changed = adjusted(team, options)
    assert options_of(changed) == options
    assert list(map(type, changed.termination.of)) == list(map(type, team.termination.of))


def test_a_limit_that_the_team_lacks_is_added():
    team = preset("single").replace(termination=MaxTurns(1))
    changed = adjusted(team, Options("single", tokens=50))
    assert changed.termination == MaxTurns(1) | TokenBudget(completion=50)


def test_backticks_in_our_own_sentences_become_code_and_the_rest_stays_text():
    assert (
        spans("It passes with `n < 2` <b>too</b>.")
        == "It passes with <code>n &lt; 2</code> &lt;b&gt;too&lt;/b&gt;."
    )


def test_a_failure_among_many_tests_is_listed_first():
    outcomes = tuple(Outcome(f"test_{number}", number != 50) for number in range(215))
    shown, _, folded = render("evidence.checks", Report(outcomes), unfold=True).partition("The other 214")
    assert (shown.count("<li"), "test_50" in shown, folded.count("<li")) == (1, True, 214)
