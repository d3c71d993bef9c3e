import errno
import itertools
import os
import shutil
from contextlib import suppress
from threading import Thread

import pytest

from greenroom.core.errors import GreenroomError, InputError
from greenroom.core.workspace.project.applying import ProjectFolder
from greenroom.core.workspace.project.paths import STAGING
from tests.projects.folders import contents, killed_at, write

BEFORE = {".gitignore": b"*.log", "run.sh": b"old", "old/gone.py": b"gone", "z.py": b"z"}
CHANGE = {"run.sh": b"new", "old/gone.py": None, "new/deep/made.py": b"made", "z.py": b""}
AFTER = {".gitignore": b"*.log", "run.sh": b"new", "new": True, "new/deep": True}
AFTER |= {"new/deep/made.py": b"made", "z.py": b""}


@pytest.fixture
def snapshot(snapshots, root):
    return snapshots.take(write(root, BEFORE))


def folder(snapshot, chat="chat"):
    return ProjectFolder(snapshot.root, snapshot.home, chat)


def apply(snapshot, changes):
    with (real := folder(snapshot)).locked():
        return real.apply(snapshot, changes)


def test_it_writes_creates_and_deletes_and_may_be_repeated(snapshot, root):
    (root / "run.sh").chmod(0o750)
    os.utime(root / "run.sh", (0, 0))
    for _ in range(2):
        apply(snapshot, CHANGE)
        assert contents(root) == AFTER
    assert (root / "run.sh").stat().st_mode & 0o777 == 0o750
    assert (root / "run.sh").stat().st_mtime > 0
    assert snapshot.read("run.sh") == b"old"


def test_the_users_work_on_other_files_is_kept(snapshot, root):
    apply(snapshot, {"run.sh": b"new"})
    write(root, {"z.py": "mine"})
    apply(snapshot, {"old/gone.py": b"back"})
    assert (root / "z.py").read_text() == "mine"


@pytest.mark.parametrize(
    ("meanwhile", "cause"),
    [
        (lambda root: write(root, {"z.py": "y"}), "'z.py' has changed"),
        (lambda root: write(root, {"old/gone.py": "mine"}), "'old/gone.py' has changed"),
        (lambda root: (root / "z.py").unlink(), "'z.py' has changed"),
        (lambda root: write(root, {"new/deep/made.py": "mine"}), "did not see it"),
        (lambda root: write(root, {"new": "a file"}), "Not a directory"),
        (lambda root: (root / "new/deep/made.py").mkdir(parents=True), "not a plain file"),
        (lambda root: (root / "z.py").chmod(0o444), "read-only"),
        (lambda root: (root / "new").symlink_to(root.parent), "link"),
        (lambda root: (root / "z.py").symlink_to((root / "z.py").rename(root.parent / "z.py")), "link"),
    ],
)
def test_it_refuses_whole_where_the_folder_has_moved_on(snapshot, root, meanwhile, cause):
    meanwhile(root)
    before = contents(root.parent)
    with pytest.raises(InputError, match=cause):
        apply(snapshot, CHANGE)
    assert contents(root.parent) == before


@pytest.mark.parametrize("data", [b"new", None])
def test_an_ignored_file_is_never_replaced_or_deleted(snapshots, root, data):
    snapshot = snapshots.take(write(root, BEFORE | {"notes.log": b"mine"}))
    with pytest.raises(InputError, match="did not see it"):
        apply(snapshot, {"notes.log": data})
    assert (root / "notes.log").read_bytes() == b"mine"


@pytest.mark.parametrize(
    "path",
    ["../a", "{}/a", "a/../../a", "", "a//b", "./z.py", ".git/hooks/a", "a/.GIT/b", "a\0", "a" * 300, "new"],
)
def test_a_path_that_is_not_the_projects_is_refused(snapshot, root, path):
    before = contents(root.parent)
    with pytest.raises(InputError, match="Nothing was applied"):
        apply(snapshot, CHANGE | {path.format(root.parent): b"x"})
    assert contents(root.parent) == before


def test_a_file_saved_while_the_change_is_staged_is_kept(snapshot, root, monkeypatch):
    before = contents(root)
    monkeypatch.setattr(os, "fsync", lambda _: write(root, {"z.py": "mine"}))
    with pytest.raises(InputError, match="has changed"):
        apply(snapshot, CHANGE)
    assert contents(root) == before | {"z.py": b"mine"}


@pytest.mark.parametrize(("call", "count"), [("fsync", 4), ("replace", 5)])
def test_an_error_at_any_step_undoes_all(snapshot, root, monkeypatch, call, count):
    before, real = contents(root), getattr(os, call)
    for failing in range(count):
        calls = itertools.count(-failing)

        def full_disk(*arguments, calls=calls):
            if next(calls) == 0:
                raise OSError(errno.ENOSPC, "No space left on device")
            return real(*arguments)

        monkeypatch.setattr(os, call, full_disk)
        with pytest.raises(GreenroomError, match=r"undone.*No space"):
            apply(snapshot, CHANGE)
        assert contents(root) == before


def test_ctrl_c_between_two_renames_leaves_nothing(snapshot, root, monkeypatch):
    before, real, calls = contents(root), os.replace, itertools.count()

    def interrupted(*arguments):
        real(*arguments)
        if next(calls) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(os, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        apply(snapshot, CHANGE)
    assert contents(root) == before


@pytest.mark.parametrize(("killed", "then"), [("apply", "apply"), ("apply", "undo"), ("undo", "undo")])
def test_a_kill_at_any_step_leaves_whole_files_and_the_next_call_ends_it(
    snapshot, root, monkeypatch, killed, then
):
    monkeypatch.setattr(os, "fsync", lambda _: None)  # slow, and only a power cut needs it
    before, states = contents(root), set()
    calls = {"apply": lambda: apply(snapshot, CHANGE), "undo": folder(snapshot).undo}
    for step in itertools.count():
        shutil.rmtree(root)
        shutil.rmtree(snapshot.home / "applied", ignore_errors=True)
        write(root, BEFORE)
        if killed == "undo":
            apply(snapshot, CHANGE)
        was_killed = killed_at(step, calls[killed])
        files = {path: data for path, data in contents(root).items() if data is not True}
        for path in {*files, *BEFORE}:
            assert path.startswith(STAGING) or files.get(path) in (BEFORE.get(path), AFTER.get(path))
        states.add(tuple(files.get(path) for path in CHANGE))
        with suppress(InputError):  # there may be nothing to undo
            calls[then]()
        files = contents(root)
        assert files == (AFTER if then == "apply" else before) or files == AFTER | {"old": True}
        if not was_killed:
            break
    assert len(states) == len(CHANGE) + 1


def test_undo_takes_back_one_apply_after_another(snapshots, root):
    (write(root, BEFORE) / "old/gone.py").chmod(0o750)
    first, snapshot = contents(root), snapshots.take(root)
    apply(snapshot, CHANGE)
    apply(snapshots.take(root), {"z.py": b"later"})
    for expected in (AFTER, first):
        folder(snapshot).undo()
        assert contents(root) == expected
    assert (root / "old/gone.py").stat().st_mode & 0o777 == 0o750
    with pytest.raises(InputError, match="no apply to undo"):
        folder(snapshot).undo()


@pytest.mark.parametrize("path", CHANGE)
def test_undo_refuses_whole_and_names_a_file_that_has_changed(snapshot, root, path):
    apply(snapshot, CHANGE)
    before = contents(write(root, {path: "mine"}))
    with pytest.raises(InputError, match=f"{path}' has changed"):
        folder(snapshot).undo()
    assert contents(root) == before


def test_it_knows_every_path_in_which_the_folder_has_moved_on(snapshot, root):
    write(root, {"ignored.log": ""})
    assert folder(snapshot).changed_since(snapshot) == set()
    write(root, {"z.py": "y", "more.py": ""})
    (root / "old/gone.py").unlink()
    assert folder(snapshot).changed_since(snapshot) == {"z.py", "more.py", "old/gone.py"}


def test_a_second_apply_waits_for_the_first(snapshot, root):
    with folder(snapshot, "another").locked():
        (second := Thread(target=apply, args=(snapshot, CHANGE))).start()
        second.join(0.2)
        assert (root / "run.sh").read_bytes() == b"old"
    second.join()
    assert contents(root) == AFTER


def test_the_records_go_with_the_chat(snapshots, snapshot):
    apply(snapshot, CHANGE)
    assert folder(snapshot).last_applied().after == CHANGE
    snapshots.release("chat")
    assert folder(snapshot).last_applied() is None
