"""Where the tests fail because of the sandbox, or cannot start, the user is told the cause and the cure."""

import pytest

from greenroom import InputError
from tests.commands.projects import CALC, RIGHT, UNITTEST, is_verified, write

pytestmark = pytest.mark.slow


def calc_with(statement):
    """A project in which one test passes, and the other fails at the statement."""
    return CALC | {"calc.py": f"def add(a, b):\n    if b:\n        {statement}\n    return a + b\n"}


@pytest.mark.parametrize(
    ("statement", "cause", "cure"),
    [
        ("open('{outside}/rates.csv')", "rates.csv, outside the project", "Copy it into the project"),
        ("import os; os.environ['SHOP_REGION']", "none of your variables", "SHOP_REGION=... python"),
        ("import subprocess; subprocess.run('stamp')", "start stamp", "stamp --version; python"),
        ("raise OSError('Network is unreachable')", "neither the network", "leaves such tests out"),
        ("raise OSError('Read-only file system')", "Read-only file system", "write elsewhere|ubblewrap"),
    ],
)
def test_a_failure_that_may_be_the_sandboxs_doing_gets_a_note(
    project, tmp_path, monkeypatch, statement, cause, cure
):
    write(outside := tmp_path / "outside", {"rates.csv": "", "stamp": "#!/bin/sh"})
    (outside / "stamp").chmod(0o755)
    monkeypatch.setenv("PATH", str(outside), prepend=":")
    monkeypatch.setenv("SHOP_REGION", "north")
    (note,) = project(calc_with(statement.format(outside=outside)), UNITTEST)().notes
    assert cause in note and any(words in note for words in cure.split("|"))


def test_a_step_after_the_tests_that_needs_a_download_is_named_once_the_tests_pass(project):
    run = project(CALC, f"{UNITTEST} && echo npm error code ENOTCACHED && exit 1")
    assert run().notes == ()
    assert "without that step" in run({"calc.py": RIGHT}).notes[0]


def test_an_ordinary_failure_gets_no_note(project):
    assert project(calc_with("open('/no/such/file')"), UNITTEST)().notes == ()


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"calc.py": "open('{outside}/rates.csv')"}, "could not start: The tests reach for"),
        ({"calc.py": "import yaml", "requirements.txt": "PyYAML>=6"}, "dependency PyYAML is not installed"),
        ({"calc.py": "import shop", "src/shop/__init__.py": ""}, "PYTHONPATH=src python"),
    ],
)
def test_tests_that_cannot_load_for_a_reason_outside_the_code_are_refused(project, tmp_path, files, words):
    write(outside := tmp_path / "outside", {"rates.csv": ""})
    files = {path: text.format(outside=outside) for path, text in files.items()}
    with pytest.raises(InputError, match=words):
        project(CALC | files, UNITTEST)()


def test_a_change_to_a_compiled_module_counts_only_if_the_command_builds_it(project):
    run = project(CALC | {"fast.c": ""}, UNITTEST, {"fast.so": "old"})
    both = {"calc.py": RIGHT, "fast.c": "broken"}
    assert is_verified(run({"calc.py": RIGHT}))
    assert "fast.c is untested" in run(both).error
    assert is_verified(run(both, f"cp fast.c fast.so && {UNITTEST}"))
