"""Registers coding: its domain, verifier, roles and prompts."""

from ..log.prompts import prompts_beside
from ..log.registry import Registry
from ..phrases import phrase
from ..sandbox.commands.sandbox import CommandSandbox
from ..sandbox.sandbox import Sandbox
from ..verifiers.commands.runner import CommandRunner
from ..verifiers.project import ProjectVerifier
from ..workspace.project.snapshots import Snapshots
from .domain import Coding
from .jobs import BUILT_IN
from .roles import mode_inference
from .roles.coder import coder_turn
from .roles.critic import critic_turn, tester_turn
from .roles.explain import explain_turn
from .roles.findings import findings_turn
from .roles.reflexion import attempt_turn, rate_turn, reflect_turn, reflexion
from .roles.report import report_turn
from .roles.reviewer import reviewer_turn
from .roles.timing import timing_turn
from .talk import speaking
from .talk.agreement import SUM_UP, sum_up_turn
from .talk.order import TALK


def coding_plugin(
    sandbox: Sandbox, commands: CommandSandbox, snapshots: Snapshots, registry: Registry
) -> None:
    verifier = ProjectVerifier(snapshots, CommandRunner(commands), sandbox)
    registry.domain = Coding(sandbox, snapshots)
    registry.notices.append(lambda: sandbox.status.warning)
    for module in __file__, mode_inference.__file__, speaking.__file__:
        registry.prompts |= prompts_beside(module)
    registry.verifiers.add(BUILT_IN, verifier, phrase("editor.python"))
    registry.policies.add("reflexion", reflexion, phrase("editor.reflexion"), scripted=True, team_size=3)
    role = registry.roles.add
    role("coder", coder_turn, phrase("editor.coder"), writes=True)
    role("critic", critic_turn, phrase("editor.critic"), comments=True, tests=True)
    role("tester", tester_turn, phrase("editor.tester"), judges=True, tests=True)
    role("reviewer", reviewer_turn, phrase("editor.reviewer"), judges=True)
    role("test", critic_turn, None, comments=True)
    role("findings", findings_turn, None)
    role("explain", explain_turn, None)
    role(TALK, speaking.talk_turn, None, comments=True)
    role(SUM_UP, sum_up_turn, None, comments=True)
    role("timing", timing_turn, None, comments=True)
    role("report", report_turn, None, concludes=True)
    role("attempt", attempt_turn, None)
    role("rate", rate_turn, None, comments=True)
    role("reflect", reflect_turn, None, comments=True)
