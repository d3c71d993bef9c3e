import io
import random
import stat
import struct
import tracemalloc
import zipfile

import pytest

from greenroom.core.errors import InputError
from greenroom.core.workspace.project import uploads
from greenroom.core.workspace.project.uploads import tidy_upload, unzipped


def zipped(files, links=None, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
        for name, target in (links or {}).items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (stat.S_IFLNK | 0o777) << 16
            archive.writestr(entry, target)
    return buffer.getvalue()


def with_field(data, offset, layout, value):
    """Overwrites a field of the first entry in the zip's directory."""
    changed = bytearray(data)
    struct.pack_into(layout, changed, data.index(b"PK\x01\x02") + offset, value)
    return bytes(changed)


@pytest.fixture(params=["folder", "zip"])
def upload(request):
    return tidy_upload if request.param == "folder" else lambda files: unzipped("shop.zip", zipped(files))


def test_paths_are_kept_and_the_wrapper_and_the_clutter_go(upload):
    kept = {".gitignore": b"*.log\r\n", "shop/__init__.py": b"", "tests/test_a.py": b"\xff\r\n"}
    dropped = [
        ".git/HEAD",
        "env/pyvenv.cfg",
        "env/a.py",
        "node_modules/a/b.js",
        "shop/__pycache__/a.pyc",
        "a.log",
        "node_modules/a/.env",
    ]
    kept |= {".env": b""}  # until its values have been learned
    files = {f"shop-main/{path}": data for path, data in (kept | dict.fromkeys(dropped, b"")).items()}
    assert upload(files | {"__MACOSX/shop-main/._a": b"", ".DS_Store": b""}) == kept


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        (["shop/__init__.py", "shop/a.py"], ["shop/__init__.py", "shop/a.py"]),
        (["a.py"], ["a.py"]),
        (["top/src/a.py"], ["src/a.py"]),
        (["src/a.py", ".git/HEAD"], ["src/a.py"]),
        (["top\\src\\a.py", "top\\b.py"], ["b.py", "src/a.py"]),
        (["./a.py", "./b//c.py"], ["a.py", "b/c.py"]),
    ],
)
def test_only_one_true_wrapper_is_dropped(upload, given, kept):
    assert list(upload(dict.fromkeys(given, b""))) == kept


@pytest.mark.parametrize(
    "path", ["../a.py", "b/../../a.py", "/a.py", "C:\\a.py", "..\\a.py", "./a.py", "é" * 128]
)
def test_a_bad_path_is_refused_by_name(upload, path):
    with pytest.raises(InputError, match=r"refused.*(a\.py|éé)"):
        upload({"a.py": b"", path: b""})


@pytest.mark.parametrize("paths", [["a", "a/b/c"], ["a/b/c", "a"], ["x", "a/b", "a/b/c"]])
def test_a_file_and_a_folder_may_not_share_a_name(upload, paths):
    with pytest.raises(InputError, match="a file and a folder"):
        upload(dict.fromkeys(paths, b""))


def test_limits_count_what_is_kept(upload, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_FILES", 2)
    monkeypatch.setattr(uploads, "MAX_BYTES", 10)
    assert list(upload({"a": b"1" * 10, "node_modules/a": b"1" * 99, "node_modules/b": b""})) == ["a"]
    refused = {
        "2 files": dict.fromkeys("abc", b""),
        "11 bytes": {"a": b"1" * 11},
        "no files": {".DS_Store": b""},
    }
    for cause, files in (refused | {"gitignore": {".gitignore": b"a\n" * 200_000}}).items():
        with pytest.raises(InputError, match=cause):
            upload(files)


def test_a_gitignore_cannot_make_matching_explode(upload):
    rules = b"*a" * 40 + b"b\n" + b"**/a/" * 40 + b"b"
    assert len(upload({".gitignore": rules, "a" * 200: b"", "a/" * 200 + "c": b""})) == 3


def test_a_link_inside_becomes_a_copy():
    links = {
        "docs/read": "../README",
        "again": "docs/read",
        "lib": "src",
        ".venv/bin/python": "/usr/bin/python3",
    }
    files = unzipped("a.zip", zipped({"README": b"r", "src/a.py": b"a", "src2/b.py": b"b"}, links))
    assert files == {"README": b"r", "docs/read": b"r", "again": b"r", "src2/b.py": b"b"} | dict.fromkeys(
        ["src/a.py", "lib/a.py"], b"a"
    )


@pytest.mark.parametrize("target", ["/elsewhere", "../elsewhere", "b/../../elsewhere"])
def test_a_link_that_leaves_is_refused_by_name(target):
    with pytest.raises(InputError, match="'out' is a link that leaves"):
        unzipped("a.zip", zipped({"top/a.py": b""}, {"top/out": target}))


def test_a_name_in_utf8_is_read_without_its_flag():
    data = zipped({"aaa.py": b""}).replace(b"aaa.py", "行.py".encode())
    assert list(unzipped("a.zip", data)) == ["行.py"]


def test_a_password_and_an_unusual_compression_are_named():
    with pytest.raises(InputError, match=r"a\.zip needs a password"):
        unzipped("a.zip", with_field(zipped({"a": b"a"}), 8, "<H", 1))
    with pytest.raises(InputError, match="unusual compression"):
        unzipped("a.zip", zipped({"a": b"a"}, method=zipfile.ZIP_BZIP2))


@pytest.mark.parametrize(("claimed", "cause"), [(10, "damaged"), (2**31, "unpacks to")])
def test_a_bomb_is_not_unpacked_whatever_size_it_claims(claimed, cause):
    data = with_field(zipped({"a": bytes(20_000_000)}), 24, "<I", claimed)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=cause):
            unzipped("a.zip", data)
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()


def test_damage_is_refused_and_never_read_as_other_content():
    files = {"a.py": b"print(1)\n" * 9, "b/c.py": b"c"}
    whole, chance, refused = zipped(files), random.Random(0), 0
    for _ in range(1500):
        data = bytearray(whole)
        data[chance.randrange(len(data))] = chance.randrange(256)
        try:
            assert unzipped("a.zip", bytes(data[: chance.choice((None, None, None, -30))])) == files
        except InputError:
            refused += 1
    assert refused > 500
