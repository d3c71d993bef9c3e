import errno
import itertools
import os
import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from greenroom.core.errors import GreenroomError, InputError
from greenroom.core.workspace.project import manifest
from greenroom.core.workspace.project import snapshots as store
from greenroom.core.workspace.project.snapshots import Snapshots
from greenroom.core.workspace.project.uploads import tidy_upload
from tests.projects.folders import contents, git, killed_at, repository, write

GENERATED = {
    "env/pyvenv.cfg": "",
    "env/lib/site.py": "",
    "web/node_modules/left/index.js": "",
    "__pycache__/a.pyc": "",
    "target/CACHEDIR.TAG": "",
}


def stored(snapshots):
    return {path.name for path in snapshots.home.iterdir() if (path / "files").is_dir()}


def test_it_holds_tracked_files_and_those_that_git_does_not_ignore(snapshots, root):
    repository(root, {".gitignore": "*.log\n", "a.py": "", "tracked.log": "", "deleted.py": ""})
    write(
        root, {"new.py": "", "ignored.log": "", "mine.txt": "", ".git/info/exclude": "mine.txt", **GENERATED}
    )
    (root / "deleted.py").unlink()
    snapshot = snapshots.take(root)
    assert list(snapshot.paths) == [".gitignore", "a.py", "new.py", "tracked.log"]
    assert set(contents(snapshot.folder)) == set(snapshot.paths)
    assert snapshot.notes == ()


def test_a_subfolder_follows_the_repository_around_it(snapshots, root):
    repository(root, {".gitignore": "*.log\n/build\n", "other.py": "", "part/a.py": ""})
    write(root, {"part/b.py": "", "part/c.log": "", "build/own.py": ""})
    assert list(snapshots.take(root / "part").paths) == ["a.py", "b.py"]
    assert list(snapshots.take(root / "build").paths) == ["own.py"]


def test_submodules_and_inner_repositories_follow_their_own_rules(snapshots, root, tmp_path):
    library = repository(tmp_path / "library", {".gitignore": "*.o", "lib.c": ""})
    git(repository(root, {"a.py": ""}), "submodule", "add", str(library), "vendor")
    repository(root / "inner", {"b.py": ""})
    write(root, {"vendor/lib.o": ""})
    expected = [".gitmodules", "a.py", "inner/b.py", "vendor/.gitignore", "vendor/lib.c"]
    assert list(snapshots.take(root).paths) == expected


def test_without_git_ignored_and_generated_files_and_secrets_stay_out(snapshots, root):
    files = {".gitignore": b"\xef\xbb\xbf*.log\r\n", "a.log": "", "sub/.gitignore": "!b.log", "sub/b.log": ""}
    write(root, {**files, ".env": "", "sub/.env.local": "", ".env.example": "", **GENERATED})
    assert list(snapshots.take(root).paths) == [".env.example", ".gitignore", "sub/.gitignore", "sub/b.log"]


def test_gitignore_rules_mean_what_they_mean_to_git(root):
    chance, names = random.Random(0), ["a", "b", "a.py", "b c", "#d", "[e]"]
    globs = [*names, "*", "**", "*.py", "?", "[a-b]", "[^a]", "\\#d", "\\[e]", "a ", "b\\ c"]
    files = {}
    for case in range(120):
        for folder in ("", "a/"):
            bodies = ("/".join(chance.choices(globs, k=chance.choice((1, 1, 2, 3)))) for _ in range(3))
            rules = (
                chance.choice(("", "", "!", "/")) + body + chance.choice(("", "", "/")) for body in bodies
            )
            files[f"{case}/{folder}.gitignore"] = "\n".join(rules).encode()
        for _ in range(6):
            folders = chance.choices(names[:2], k=chance.randrange(4))
            files["/".join([str(case), *folders, chance.choice(names[2:])])] = b""
    git(write(root, files), "init")
    kept = set(git(root, "ls-files", "-z", "--others", "--exclude-standard").split("\0")[:-1])
    assert 0.3 < len(kept) / len(files) < 0.9
    assert set(tidy_upload(files)) == kept


def test_the_projects_git_configuration_runs_no_command(snapshots, root, tmp_path):
    repository(root, {"a.py": "", ".gitattributes": "* filter=own"})
    write(root, {"a.py": "changed"})
    for key in ("core.fsmonitor", "filter.own.clean", "core.pager"):
        git(root, "config", key, f"touch {tmp_path}/ran; true")
    snapshots.take(root)
    assert not (tmp_path / "ran").exists()
    git(root, "status")
    assert (tmp_path / "ran").exists()


def test_a_repository_that_git_cannot_read_is_refused(snapshots, root):
    write(repository(root, {"a.py": ""}), {".git/index": "damaged"})
    with pytest.raises(InputError, match="Git cannot list"):
        snapshots.take(root)


def test_the_data_folder_is_never_copied(root):
    write(root, {"a.py": "", "data/greenroom.db": "chats"})
    snapshots = Snapshots(root / "data/snapshots")
    first = snapshots.take(root)
    assert list(first.paths) == ["a.py"]
    assert snapshots.take(root).digest == first.digest
    for own in (root / "data", first.folder):
        with pytest.raises(InputError, match="own data"):
            snapshots.take(own)


def test_links_inside_are_kept_and_none_leads_out_of_the_copy(snapshots, root, tmp_path):
    outside = write(tmp_path / "outside", {"b.py": "private"})
    repository(root, {"src/a.py": "a", "swapped/b.py": "b"})
    shutil.rmtree(root / "swapped")
    links = {"near": "src/a.py", "absolute": root / "src/a.py", "round": "../project/src", "loop": "loop"}
    leaving = {"out": "../outside/b.py", "swapped": outside, "config": ".git/config", "chain": "out"}
    for name, target in (links | leaving).items():
        (root / name).symlink_to(target)
    snapshot = snapshots.take(root)
    assert set(snapshot.paths) == {"src/a.py", *links}
    assert [str((snapshot.folder / name).readlink()) for name in links] == [
        "src/a.py",
        "src/a.py",
        "src",
        "loop",
    ]
    assert snapshot.read("near") == snapshot.read("round/a.py") == b"a"
    ends = {"near": "src/a.py", "round/new.py": "src/new.py", "loop/a": "loop/a", "src/a.py": "src/a.py"}
    assert {path: snapshot.target(path) for path in ends} == ends
    assert list(snapshot.texts) == ["src/a.py"]
    assert [note.split("'")[1] for note in snapshot.notes] == sorted(leaving)


def test_odd_names_are_carried_and_what_cannot_be_is_named(snapshots, root, monkeypatch):
    write(root, {"a b.py": "", "行.py": "", "two\nlines": "", os.fsdecode(b"caf\xe9"): "", "locked": ""})
    os.mkfifo(root / "pipe")
    really_open = os.open

    def refuse_one(path, *arguments, **options):  # no mode keeps root out
        if str(path).endswith("/locked"):
            raise PermissionError(errno.EACCES, "Permission denied")
        return really_open(path, *arguments, **options)

    monkeypatch.setattr(os, "open", refuse_one)
    snapshot = snapshots.take(root)
    assert list(snapshot.paths) == ["a b.py", "two\nlines", "行.py"]
    assert list(snapshot.texts) == ["a b.py", "行.py"]
    assert [note.split("'")[1] for note in snapshot.notes] == ["caf\\udce9", "locked", "pipe"]


def test_every_file_is_carried_and_only_text_is_shown(snapshots, root):
    shown = {"bom.js": b"\xef\xbb\xbf\xc3\xa9\r\n", "latin.py": b"# coding: latin-1\n\xe9\r"}
    hidden = {"a.png": b"\x89\0", "huge.csv": b"1\n" * 600_000, ".env": b"KEY=1", "latin.sql": b"\xe9"}
    snapshot = snapshots.take(repository(root, shown | hidden))
    assert {path: snapshot.read(path) for path in snapshot.paths} == shown | hidden
    assert dict(snapshot.texts) == {"bom.js": "é\n", "latin.py": "# coding: latin-1\né\n"}
    assert snapshot.notes == ("'latin.sql' is shown to no model, as it is not UTF-8 text.",)
    with pytest.raises(GreenroomError, match="has no file"):
        snapshot.read("../manifest.json")


def test_an_empty_folder_is_a_project(snapshots, root):
    digest = snapshots.take(write(root, {})).digest
    assert not snapshots.open(root, digest).paths


def test_what_is_no_project_is_refused(snapshots, root, monkeypatch):
    write(root, {"a": "12345", "b": "12345"})
    refused = {root / "gone": "not exist", root / "a": "is a file"}
    for folder, cause in (refused | {Path("/"): "home folder", Path.home(): "home folder"}).items():
        with pytest.raises(InputError, match=cause):
            snapshots.take(folder)
    for limit, value, cause in (("MAX_BYTES", 9, "9 bytes"), ("MAX_FILES", 1, "1 files")):
        monkeypatch.setattr(manifest, limit, value)
        with pytest.raises(InputError, match=cause):
            snapshots.take(root)
    assert not snapshots.home.exists()


def test_snapshots_share_unchanged_files_with_each_other_and_none_with_the_user(snapshots, root):
    write(root, {"same.sh": "same", "edited": "old", "mode": ""})
    (root / "same.sh").chmod(0o750)
    first = snapshots.take(root)
    assert stored(snapshots) == {snapshots.take(root).digest}
    write(root, {"edited": "new"})
    (root / "mode").chmod(0o700)
    second = snapshots.take(root)
    assert [snapshots.open(root, s.digest).read("edited") for s in (first, second)] == [b"old", b"new"]
    assert [path for path in first.paths if (first.folder / path).samefile(second.folder / path)] == [
        "same.sh"
    ]
    assert (root / "same.sh").stat().st_nlink == 1
    assert (second.folder / "same.sh").stat().st_mode & 0o777 == 0o750


def test_a_file_saved_during_the_copy_is_described_as_it_was_copied(snapshots, root, monkeypatch):
    monkeypatch.setattr(store, "scan", lambda *given: (manifest.scan(*given), write(root, {"a": "later"}))[0])
    digest = snapshots.take(write(root, {"a": "first"})).digest
    assert snapshots.open(root, digest).read("a") == b"later"


def test_a_damaged_copy_is_noticed_and_taken_again(snapshots, root):
    snapshot = snapshots.take(write(root, {"a": "whole"}))
    write(snapshot.folder, {"a": "wrong"})
    with pytest.raises(GreenroomError, match="damaged"):
        snapshot.read("a")
    assert snapshots.take(root).read("a") == b"whole"


@pytest.mark.parametrize("digest", ["0" * 64, "", "..", "../snapshots/{}", "{}\n", "{}/", "\0"])
def test_only_a_stored_digest_opens(snapshots, root, digest):
    real = snapshots.take(write(root, {"a": ""})).digest
    with pytest.raises(GreenroomError, match="is gone"):
        snapshots.open(root, digest.format(real))


def test_sweeping_spares_the_claimed_and_the_recent(snapshots, root):
    named, unused, retaken = (snapshots.take(write(root, {"a": text, "b": "b"})) for text in "123")
    for snapshot in (named, unused, retaken):
        os.utime(snapshot.folder.parent, (0, 0))
    snapshots.take(root)
    snapshots.claim("chat", named.digest)
    snapshots.sweep()
    assert stored(snapshots) == {named.digest, retaken.digest}
    assert named.read("b") == b"b"


def test_many_may_take_and_prune_at_once(snapshots, root):
    write(root, {f"{number}.py": str(number) for number in range(50)})

    def take(_):
        own = Snapshots(snapshots.home)
        own.sweep()
        return own.take(root)

    with ThreadPoolExecutor(6) as pool:
        taken = list(pool.map(take, range(12)))
    assert stored(snapshots) == {taken[0].digest}
    assert all(contents(snapshot.folder) == contents(root) for snapshot in taken)


def test_a_kill_at_any_step_leaves_nothing_that_passes_for_a_snapshot(snapshots, root):
    for step in itertools.count():
        write(root, {"a": str(step), "b/c": "same"})
        was_killed = killed_at(step, snapshots.take, root)
        for digest in stored(snapshots) - {"scratch"} if snapshots.home.exists() else ():
            assert snapshots.open(root, digest).read("b/c") == b"same"
        assert contents(snapshots.take(root).folder) == contents(root)
        assert "scratch" not in stored(snapshots)
        if not was_killed:
            break
    assert step > 5
