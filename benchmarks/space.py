"""Rehearses a Space: the builder's pip command in an empty environment, then the committed files, then
`python app.py` as an unprivileged user, and a run through the page before and after the disk is lost.

Run it as root: python -m benchmarks.space FOLDER [--python PATH] [--model NAME] [--pin torch==2.13.0]
With --resolve it only asks pip whether the builder's command can be met, which any user may do.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import requests
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parent.parent
USER = 1000
URL = "http://127.0.0.1:7871"
TASK = "Write a Python function double(n) that returns twice n.\nassert double(2) == 4"
PASSED_ON = "HF_HUB_", "HF_ENDPOINT", "SSL_CERT_", "OMP_NUM_THREADS"


def install(folder: Path, python: str, options: list[str]) -> None:
    """Runs the builder's one command, in which its own packages must agree with ours."""
    sdk = re.findall(r"^sdk_version: (\S+)", (ROOT / "README.md").read_text(), re.MULTILINE)[0]
    added = f"gradio[oauth,mcp]=={sdk}", "uvicorn>=0.14.0", "websockets>=10.4", "spaces"
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(ROOT / "requirements.txt", folder)
    subprocess.run([python, "-m", "venv", folder / "venv"], check=True)
    command = [folder / "venv/bin/pip", "install", "-r", "requirements.txt", *added, *options]
    subprocess.run(command, cwd=folder, check=True)


def copy_in(folder: Path) -> None:
    for name in ("app", "home", "bucket"):
        shutil.rmtree(folder / name, ignore_errors=True)
    subprocess.run(["git", "archive", "-o", folder / "app.tar", "HEAD"], cwd=ROOT, check=True)
    shutil.unpack_archive(folder / "app.tar", folder / "app")
    for name in ("home", "bucket"):
        (folder / name).mkdir()
        os.chown(folder / name, USER, USER)


@contextmanager
def started(folder: Path, model: str) -> Iterator[dict]:
    """Yields the options with which another command runs in the same place."""
    variables = {name: value for name, value in os.environ.items() if name.startswith(PASSED_ON)} | {
        "HOME": str(folder / "home"),
        "PATH": f"{folder}/venv/bin:/usr/bin:/bin",
        "SYSTEM": "spaces",
        "SPACE_ID": "someone/greenroom",
        "SPACE_HOST": "someone-greenroom.hf.space",
        "GRADIO_SERVER_NAME": "127.0.0.1",  # so SPACE_ID alone has to turn public mode on
        "GRADIO_SERVER_PORT": URL.rpartition(":")[2],
        "GREENROOM_MODEL": model,
        "GREENROOM_MIRROR": str(folder / "bucket/greenroom.db"),
    }
    place = {"cwd": folder / "app", "env": variables, "user": USER, "group": USER, "extra_groups": []}
    with subprocess.Popen(["python", "app.py"], stdout=subprocess.PIPE, text=True, **place) as app:
        try:
            assert f"Greenroom is at {URL} (public mode)\n" in app.stdout
            yield place
        finally:
            app.terminate()
    assert app.returncode == 0, app.returncode


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--python", default=sys.executable, help="one that any user may run")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--pin", action="append", default=[], help="one more requirement; may repeat")
    parser.add_argument("--resolve", action="store_true", help="install nothing, and start nothing")
    options = parser.parse_args()
    folder = options.folder.resolve()
    install(folder, options.python, [*options.pin, *(["--dry-run"] if options.resolve else [])])
    if options.resolve:
        return
    copy_in(folder)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        with started(folder, options.model) as place:
            page.goto(URL, timeout=120_000)
            page.locator("#task").fill(TASK)
            page.locator("#send").click()
            expect(page.locator("#result")).to_be_visible(timeout=1_200_000)
            print(result := page.locator("#result").inner_text())
            page.screenshot(path=folder / "run.png")
            assert not requests.get(f"{URL}/metrics", timeout=10).ok
            subprocess.run(["python", "-m", "greenroom", "doctor"], check=True, **place)
        shutil.rmtree(folder / "home/.local")
        with started(folder, options.model):
            page.reload(timeout=120_000)
            expect(page.locator("#result")).to_have_text(result, use_inner_text=True, timeout=60_000)
    print("The chat came back from the mirror.")


if __name__ == "__main__":
    main()
