"""The manual's examples run, and its lists are whole."""

import json
import re
from pathlib import Path

import pytest

import greenroom
from greenroom.cli import parser
from greenroom.core.engine.team import preset_names, read_team
from tests.fake_server import FakeServer
from tests.scripted import RIGHT, happy_team

ROOT = Path(__file__).parent.parent


def text(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", text(page), re.DOTALL)


@pytest.mark.parametrize("page", ["README.md", "docs/api.md"])
def test_the_python_examples_run(page, monkeypatch, tmp_path, capsys):
    with FakeServer(happy_team) as server:
        monkeypatch.setenv("GREENROOM_BASE_URL", server.url)
        monkeypatch.setenv("GREENROOM_DATA_DIR", str(tmp_path))
        exec("\n".join(blocks(page, "python")), {})
    printed = capsys.readouterr().out
    assert "verified" in printed
    assert RIGHT in printed


def test_the_example_team_file_loads():
    (example,) = blocks("docs/teams.md", "json")
    assert read_team("example", example.encode()).name == json.loads(example)["name"]


def test_every_public_name_preset_and_flag_is_documented():
    commands = parser()._subparsers._group_actions[0].choices.values()
    flags = {flag for command in commands for flag in re.findall(r"--[a-z-]+", command.format_usage())}
    assert [flag for flag in flags if flag not in text("docs/commands.md")] == []
    assert [name for name in greenroom.__all__ if f"`{name}" not in text("docs/api.md")] == []
    assert [name for name in preset_names() if f"`{name}`" not in text("docs/teams.md")] == []


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
