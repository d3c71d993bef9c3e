"""Downloads from a hub on loopback."""

import hashlib
import random
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from huggingface_hub import constants, hf_hub_download

from greenroom.core.errors import ModelError
from greenroom.core.models.local import download

NAME, DATA = "m-Q4_K_M.gguf", random.Random(0).randbytes(40_000)


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self, start=0):
        self.send_response(206 if start else 200)
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", hashlib.sha256(DATA).hexdigest())
        self.send_header("Content-Length", len(DATA) - start)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(DATA) - 1}/{len(DATA)}")
        self.end_headers()

    def do_GET(self):
        start = int(self.headers.get("Range", "=0-").partition("=")[2].partition("-")[0])
        self.server.starts.append(start)
        self.do_HEAD(start)
        self.wfile.write(DATA[start:])

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        hub.starts = []
        Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{hub.server_port}" + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(constants, "DOWNLOAD_CHUNK_SIZE", 10_000)
        monkeypatch.setattr(
            download._Silent, "update", lambda bar, n: bar.display(setattr(bar, "n", bar.n + n))
        )
        monkeypatch.setattr(
            download, "_listed", lambda name, **_: [hf_hub_download(name, NAME, dry_run=True)]
        )
        yield hub
        hub.shutdown()


def interrupt():
    def at_half(done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        download.fetch("a/b:Q4_K_M", at_half)


def test_an_interrupted_download_goes_on_where_it_stopped(hub, tmp_path):
    interrupt()
    shown = []
    assert download.fetch("a/b:Q4_K_M", lambda done, total: shown.append(done)).read_bytes() == DATA
    assert (hub.starts, shown[0], shown[-1]) == ([0, 20_000], 20_000, 40_000)
    assert shown == sorted(shown)
    assert not list(tmp_path.rglob("*.incomplete"))


def test_a_damaged_part_is_not_taken_for_the_model(hub, tmp_path):
    interrupt()
    next(tmp_path.rglob("*.incomplete")).write_bytes(bytes(20_000))
    with pytest.raises(ModelError, match="damaged"):
        download.fetch("a/b:Q4_K_M", print)
    assert download.fetch("a/b:Q4_K_M", print).read_bytes() == DATA
