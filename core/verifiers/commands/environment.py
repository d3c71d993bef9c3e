"""Finds a project's workspace and its usual test command, and gathers what a test command needs."""

import os
import posixpath
import re
import shutil
import tempfile
from pathlib import Path

from ...workspace.languages import LANGUAGES, language_of
from ...workspace.languages.environment import SYSTEM_PATH, Environment, settings_text
from ...workspace.languages.tree import Tree
from .file_names import is_test
from .scripts import has_target, programs_in


def usual_command(tree: Tree) -> str | None:
    """Return the test command that the developers would type, in the language with the most test files."""
    environment = Environment(tree, workspace_top(tree.root.resolve()))
    tests = sorted(filter(is_test, tree.paths))
    own_tests = {each: [path for path in tests if path.endswith(each.suffixes)] for each in LANGUAGES}
    for language in sorted(LANGUAGES, key=lambda each: -len(own_tests[each])):
        if command := language.usual_command(environment, own_tests[language]):
            return command
    return next((f"make {target}" for target in ("test", "check") if has_target(tree, target)), None)


def find_environment(tree: Tree, script: str) -> Environment:
    """Return the toolchains of the project's languages, and the programs that the script names."""
    found = Environment(tree, workspace_top(tree.root.resolve()), script)
    used = set(map(language_of, tree.paths))
    names = set(map(posixpath.basename, tree.paths))
    if not tree.paths:  # a new project
        used = {each for each in LANGUAGES if re.search(each.runners, script)}
    needed = [each for each in LANGUAGES if each in used or names.intersection(each.manifests)]
    for add_toolchain in dict.fromkeys(language.add_toolchain for language in reversed(needed)):
        add_toolchain(found)
    for name in sorted(programs_in(script)):
        is_bare = "/" not in name
        if is_bare and shutil.which(name, path=os.pathsep.join(found.path)):
            continue
        program = found.which(name) if is_bare or name.startswith("/") else None
        if program and not program.resolve().is_relative_to(found.root):
            found.add_program(program)
    # The system's folders go last, or one toolchain's would hide another toolchain.
    found.path = [folder for folder in dict.fromkeys(found.path) if folder not in SYSTEM_PATH]
    found.path += SYSTEM_PATH
    return found


def workspace_top(root: Path) -> Path:
    """Return the repository or the workspace that the project is a part of, or else its own folder."""
    folders = [root, *(folder for folder in root.parents if not holds_more_than_projects(folder))]
    repository = next((folder for folder in folders if (folder / ".git").exists()), root)
    marks = {mark for language in LANGUAGES for mark in language.workspaces.items()}
    workspace = next(
        (folder for folder in folders for file, text in marks if text in settings_text(folder / file)), root
    )
    return min(repository, workspace, key=lambda folder: len(folder.parts))


def holds_more_than_projects(folder: Path) -> bool:
    """Whether it is or holds the home or the temporary folder, even if the user keeps it in git."""
    return any(each.resolve().is_relative_to(folder) for each in (Path.home(), Path(tempfile.gettempdir())))
