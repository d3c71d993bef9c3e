"""python -m benchmarks.conversations FOLDER [NAME ...] [--model NAME] [--base-url URL] [--at-once N]

Holds the conversations of scripts.toml with a model, and writes each to FOLDER as Markdown and as JSON.
There is no score: read them for an agent who parrots another or answers in another's place, and for code
that does not follow what was agreed.
"""

import argparse
import tomllib
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from greenroom import Greenroom

SCRIPTS = tomllib.loads(Path(__file__).with_name("scripts.toml").read_text(encoding="utf-8"))


def converse(room: Greenroom, folder: Path, name: str) -> None:
    chat = None
    for message in SCRIPTS[name]:
        done = room.run(message, chat=chat)
        chat = done.id
        print(f"{name}: {message!r} ran as {done.result.mode}, {done.result.status}", flush=True)
        (folder / f"{name}.md").write_text(room.export(chat, "md"), encoding="utf-8")
        (folder / f"{name}.json").write_text(room.export(chat, "json"), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=list(SCRIPTS))
    parser.add_argument("--model")
    parser.add_argument("--base-url")
    parser.add_argument("--at-once", type=int, default=4)
    options = parser.parse_args()
    settings = {"model": options.model, "base_url": options.base_url, "data_dir": options.folder / "data"}
    with Greenroom(no_memory=True, **settings) as room, ThreadPoolExecutor(options.at_once) as pool:
        list(pool.map(partial(converse, room, options.folder), options.names))


if __name__ == "__main__":
    main()
