"""Runs Python checks on a version as it stands, with none of a run's screening."""

from collections.abc import Sequence
from threading import Event

from greenroom import Check, Report, Workspace
from greenroom.core.sandbox.sandbox import Sandbox
from greenroom.core.verifiers.python.codebase import Codebase
from greenroom.core.verifiers.python.verifier import PythonVerifier
from greenroom.core.verifiers.screening.files import Files
from greenroom.core.workspace.workspace import Version


def verify(
    sandbox: Sandbox,
    workspace: Workspace,
    version: Version,
    checks: Sequence[Check],
    cancel: Event | None = None,
) -> Report:
    given = Files(workspace.files, lambda path: workspace.data(path, workspace.files[path].text))
    changes = {path: None if text is None else workspace.data(path, text) for path, text in version.items()}
    code = Codebase(given, changes, target=workspace.target)
    return PythonVerifier(sandbox).verify(code, checks, cancel or Event())
