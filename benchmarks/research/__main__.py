"""python -m benchmarks.research FOLDER [--only NAME]... [--search-down]

Drives the Compare tab in Chromium, and saves each comparison's JSON and a screenshot in FOLDER. One that is
already there is not run again. The model comes from the GREENROOM_* variables.
"""

import argparse
import shutil
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from greenroom.core.tools.search import search_tool, searxng
from greenroom.settings import Settings
from greenroom.storage.database import Database
from greenroom.ui.server.serving import running
from greenroom.wiring import build_service

from .search import local_browse, serving

SORTING = (
    "Compare the performance of quicksort and merge sort. Implement both algorithms in Python, run a "
    "benchmark, and write a technical report."
)
TASKS = {
    "sorting-zh": "对比快速排序和归并排序的性能，用 Python 实现两种算法并运行基准测试，生成技术报告",
    "sorting": SORTING,
    "fibonacci": "Compare recursive and iterative Fibonacci. Implement both in Python, time them, "
    "and write a report.",
    "duplicates": "Is a list or a set faster for removing duplicates? Implement both ways in Python, "
    "measure them, and write a report.",
}


def begin(page: Page, address: str, task: str) -> str:
    """Returns the comparison's address."""
    page.goto(f"{address}/#compare")
    page.fill("#comparison-form [name=text]", task)
    page.select_option("[name=left]", "react")
    page.select_option("[name=right]", "research")
    page.get_by_role("button", name="Run both").click()
    page.wait_for_selector("#halt")
    return page.url


def save(page: Page, comparison: str, file: Path) -> None:
    page.goto("about:blank")
    page.goto(comparison)
    page.wait_for_selector("#save-json")
    page.wait_for_selector("#halt", state="detached", timeout=0)
    page.screenshot(path=file.with_suffix(".png"), full_page=True)
    with page.expect_download() as saving:
        page.click("#save-json")
    saving.value.save_as(file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", action="append", choices=TASKS)
    parser.add_argument("--search-down", action="store_true", help="the search server answers 503")
    options = parser.parse_args()
    files = {name: options.folder / f"{name}.json" for name in options.only or TASKS}
    with serving(down=options.search_down) as search, sync_playwright() as playwright:
        settings = Settings.load(search="off", data_dir=options.folder, no_memory=True)
        database = Database(settings.database)
        service = build_service(settings, database, [search_tool(searxng(search)), local_browse()])
        with running(service, database, "127.0.0.1", 0, public=False) as address:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(reduced_motion="reduce")
            page.set_default_timeout(120_000)
            # A page that is out of sight looks less often, which leaves the CPU to the model.
            page.add_init_script("Object.defineProperty(document, 'hidden', {value: true})")
            begun = {name: begin(page, address, TASKS[name]) for name in files if not files[name].exists()}
            for name, comparison in begun.items():
                save(page, comparison, files[name])
                print(files[name], flush=True)


if __name__ == "__main__":
    main()
