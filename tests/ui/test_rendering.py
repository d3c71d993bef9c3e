import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import pytest

from greenroom.core.checks.base import Check, File, Outcome, Report
from greenroom.core.checks.run import SandboxStatus
from greenroom.core.engine.events import Draft, Failed, Noted, Result, Said, Started, Stopped, Turn
from greenroom.core.engine.team import preset
from greenroom.core.engine.terminations import MaxTurns, TokenBudget
from greenroom.core.models.base import ModelStatus, Usage
from greenroom.storage.transcripts import Transcript
from greenroom.ui.events import render_event
from greenroom.ui.export import to_html
from greenroom.ui.markup import render
from greenroom.ui.options import Options, adjusted, options_of
from greenroom.ui.text import code_block, prose, readable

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
    drafts = (Draft(EVIL, Report(error=EVIL)),)
    text = f"{EVIL}\n```{EVIL}\n{EVIL}\n```"
    return [
        Started(preset("single").replace(name=EVIL), (File(EVIL, ""),)),
        Said("user", EVIL, checks=(Check(EVIL),)),
        Turn("turn1", EVIL, "selector"),
        Said(EVIL, text, reasoning=EVIL, report=report, drafts=drafts, probes=(outcome,), notes=(EVIL,)),
        Failed("key", EVIL, EVIL, EVIL),
        Noted(EVIL),
        Stopped(EVIL, "failed"),
        Stopped(EVIL, result=Result("failing", EVIL, report, EVIL, (EVIL,), (EVIL,))),
    ]


@pytest.mark.parametrize("event", evil_events(), ids=lambda event: type(event).__name__)
def test_every_field_of_an_event_stays_text(event):
    parsed = Parsed(render_event(event))
    assert EVIL in parsed.text
    assert "blink" not in parsed.tags
    assert "onx" not in parsed.attributes


def test_an_exported_transcript_runs_and_fetches_nothing():
    html = to_html(Transcript("id", EVIL, [], None, "ended", Result("none"), Usage(), evil_events()))
    parsed = Parsed(html)
    assert not parsed.tags & {"blink", "script", "link", "img"}
    assert not parsed.attributes & {"src", "href"}
    assert "url(" not in html


def test_exporting_does_not_import_gradio():
    program = "import sys, greenroom.ui.export; sys.exit('gradio' in sys.modules)"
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
