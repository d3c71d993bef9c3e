"""Registers coding: its domain, verifier, roles and prompts."""

from ..log.prompts import prompts_beside
from ..log.registry import Registry
from ..phrases import phrase
from ..sandbox.commands.sandbox import CommandSandbox
from ..sandbox.sandbox import Sandbox
from ..verifiers.commands.runner import CommandRunner
from ..verifiers.project import ProjectVerifier
from ..verifiers.python.examining.examiner import Examiner
from ..verifiers.python.verifier import PythonVerifier
from ..workspace.project.snapshots import Snapshots
from .domain import Coding
from .jobs import BUILT_IN
from .roles.coder import coder_turn
from .roles.critic import critic_turn, tester_turn
from .roles.explain import explain_turn
from .roles.findings import findings_turn
from .roles.reflexion import attempt_turn, rate_turn, reflect_turn, reflexion
from .roles.report import report_turn
from .roles.reviewer import reviewer_turn
from .roles.timing import timing_turn


def coding_plugin(
    sandbox: Sandbox, commands: CommandSandbox, snapshots: Snapshots, registry: Registry
) -> None:
    verifier = ProjectVerifier(snapshots, CommandRunner(commands), PythonVerifier(sandbox), Examiner(sandbox))
    registry.domain = Coding(sandbox, snapshots)
    registry.prompts |= prompts_beside(__file__)
    registry.verifiers.add(BUILT_IN, verifier, phrase("editor.python"))
    registry.policies.add("reflexion", reflexion, phrase("editor.reflexion"))
    role = registry.roles.add
    role("coder", coder_turn, phrase("editor.coder"))
    role("critic", critic_turn, phrase("editor.critic"))
    role("tester", tester_turn, phrase("editor.tester"))
    role("reviewer", reviewer_turn, phrase("editor.reviewer"))
    role("test", critic_turn, None)
    role("findings", findings_turn, None)
    role("explain", explain_turn, None)
    role("timing", timing_turn, None)
    role("report", report_turn, None)
    role("attempt", attempt_turn, None)
    role("rate", rate_turn, None)
    role("reflect", reflect_turn, None)
