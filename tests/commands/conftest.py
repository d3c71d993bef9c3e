import threading

import pytest

from greenroom.core.verifiers.commands.runner import CommandRunner
from tests.commands.projects import Tree, encoded, sandbox_of, write


@pytest.fixture
def sandbox():
    return sandbox_of("bubblewrap", "landlock")


@pytest.fixture(params=["bubblewrap", "landlock"])
def each_sandbox(request):
    return sandbox_of(request.param)


@pytest.fixture
def tree_of(tmp_path, venv):
    """`ignored` files are in the user's folder, but not in the snapshot."""

    def tree_of(files, ignored=()):
        root, folder = tmp_path / "root", tmp_path / "snapshot"
        write(root, {".gitignore": "\n".join(ignored)} | files | dict(ignored))
        write(folder, files)
        if any(name.endswith(".py") for name in files) and not (root / ".venv").exists():
            (root / ".venv").symlink_to(venv)
        return Tree(root, folder, tmp_path.name, list(files))

    return tree_of


@pytest.fixture
def project(tree_of, sandbox):
    """Gives a function from changed texts to a report."""

    def project(files, command, ignored=(), sandbox=sandbox):
        tree, runner = tree_of(files, ignored), CommandRunner(sandbox)

        def run(changed=(), command=command, cancel=None, accepted=()):
            return runner.run(tree, encoded(changed), command, cancel or threading.Event(), encoded(accepted))

        run.tree = tree
        return run

    return project
