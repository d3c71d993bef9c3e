"""What we ask pip for, and what happens where it had to give less."""

from importlib.metadata import requires
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version

LINES = (Path(__file__).parents[1] / "requirements.txt").read_text().splitlines()
OURS = {each.name: each for each in map(Requirement, filter(None, (x.split("#")[0].strip() for x in LINES)))}


def test_our_ranges_overlap_with_those_of_the_extras_that_a_space_installs():
    shared = [each for each in map(Requirement, requires("gradio")) if each.name in OURS]
    assert "mcp" in [each.name for each in shared]
    for theirs in shared:
        both = theirs.specifier & OURS[theirs.name].specifier
        assert not both or any(Version(bound.version) in both for bound in both), theirs


def test_with_the_mcp_package_of_a_space_a_run_works_and_says_why_mcp_is_off(greenroom, monkeypatch):
    monkeypatch.setattr("greenroom.core.tools.mcp.sdk.version", lambda name: "1.28.0")
    assert "1.28.0 is installed" in greenroom("mcp", status=1).err
    done = greenroom("run", "Say hello.", "--team", "react", "--mcp-config", "mcp.json")
    assert "MCP is off" in done.out


def test_the_workflow_installs_the_slim_package_and_a_sandbox_that_ubuntu_lets_run():
    workflow = (Path(__file__).parents[1] / "examples/fix.yml").read_text()
    before_the_run, _ = workflow.split("greenroom run")
    for step in "install -y bubblewrap", "apparmor_restrict_unprivileged_userns=0", "#subdirectory=slim":
        assert step in before_the_run
