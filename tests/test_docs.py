"""The manual's examples run, and its lists are whole."""

import re
from pathlib import Path

import gradio
import pytest
from huggingface_hub import SpaceCard

import greenroom
from greenroom.cli import parser
from greenroom.core.teams.files import preset_names, read_team
from tests.fake_server import FakeServer
from tests.scripted import RIGHT, call, happy_team

ROOT = Path(__file__).parent.parent


def text(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", text(page), re.DOTALL)


@pytest.fixture
def output_of(monkeypatch, tmp_path, capsys):
    def output_of(example, reply):
        with FakeServer(reply) as server:
            monkeypatch.setenv("GREENROOM_BASE_URL", server.url)
            monkeypatch.setenv("GREENROOM_DATA_DIR", str(tmp_path))
            exec(example, {})
        return capsys.readouterr().out

    return output_of


def test_a_tool_and_a_speaker_policy_take_under_30_lines(output_of):
    def reply(body):
        last = body["messages"][-1]["content"]
        if "tools" not in body:
            return "Rain falls on the long grey roofs of the town."
        return (
            re.search(r"\d+", last)[0]
            if body["messages"][-1]["role"] == "tool"
            else call("count_words", text="a b c")
        )

    _, example = blocks("docs/api.md", "python")
    assert len(example.splitlines()) < 30
    assert output_of(example, reply).splitlines()[2:] == ["Counter 3", "Counter 3"]


@pytest.mark.parametrize("page", ["README.md", "docs/api.md"])
def test_the_python_examples_run(page, output_of):
    printed = output_of(blocks(page, "python")[0], happy_team)
    assert "verified" in printed
    assert RIGHT in printed


def test_the_example_team_files_load():
    examples = blocks("docs/team-files.md", "json")
    assert [read_team("example", example.encode()).name for example in examples] == ["lesson", "essay"]


def test_every_public_name_preset_and_flag_is_documented():
    commands = parser()._subparsers._group_actions[0].choices.values()
    flags = {flag for command in commands for flag in re.findall(r"--[a-z-]+", command.format_usage())}
    assert [flag for flag in flags if flag not in text("docs/commands.md")] == []
    assert [name for name in greenroom.__all__ if f"`{name}" not in text("docs/api.md")] == []
    assert [name for name in preset_names() if f"`{name}`" not in text("docs/teams.md")] == []


def test_links_between_pages_lead_to_a_file_and_a_heading():
    for page in [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")]:
        for name, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text(page)):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name} links to {name}"
            if heading:
                headings = re.findall(r"(?m)^#+ (.*)", text(target).lower())
                assert heading in [re.sub(r"[^\w ]", "", each).replace(" ", "-") for each in headings], (
                    page.name
                )


def test_the_readme_leads_to_every_page_of_the_manual():
    pages = [f"docs/{page.name}" for page in (ROOT / "docs").glob("*.md")]
    assert [page for page in pages if f"({page})" not in text("README.md")] == []


def test_the_front_matter_gives_a_space_the_tested_gradio_and_a_python_that_is_new_enough():
    card = SpaceCard(text("README.md")).data
    assert (card.sdk, card.sdk_version, card.python_version) == ("gradio", gradio.__version__, "3.12")
    assert (ROOT / card.app_file).is_file()
    assert len(card.short_description) <= 60
