"""The test command that a project's own developers would type."""

from ...workspace.languages import LANGUAGES
from ...workspace.languages.environment import Environment
from ...workspace.languages.tree import Tree
from .environment import workspace_top
from .locked import is_test
from .scripts import has_target


def usual_command(tree: Tree) -> str | None:
    """In a project of several languages, the command for the one with the most test files."""
    environment = Environment(tree, workspace_top(tree.root.resolve()))
    tests = sorted(filter(is_test, tree.paths))
    own_tests = {each: [path for path in tests if path.endswith(each.suffixes)] for each in LANGUAGES}
    for language in sorted(LANGUAGES, key=lambda each: -len(own_tests[each])):
        if command := language.usual_command(environment, own_tests[language]):
            return command
    return next((f"make {target}" for target in ("test", "check") if has_target(tree, target)), None)
