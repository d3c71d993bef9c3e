"""python -m benchmarks.conversations FOLDER [NAME ...] [--model NAME] [--base-url URL] [--at-once N]

Holds the conversations of scripts.toml with a model, and writes each to FOLDER as Markdown and as JSON.
There is no score: read them for an agent who parrots another or answers in another's place, and for code
that does not follow what was agreed. Run again on the same FOLDER, it goes on where it stopped.
"""

import argparse
import tomllib
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from greenroom import Greenroom

SCRIPTS = tomllib.loads(Path(__file__).with_name("scripts.toml").read_text(encoding="utf-8"))


def converse(room: Greenroom, folder: Path, name: str) -> None:
    script = SCRIPTS[name]
    chat = next((each.id for each in room.chats() if each.title == script[0]), None) or room.start(script[0])
    if room.wait(chat).state != "ended":
        room.resume(chat)
    while True:
        done = room.wait(chat)
        sent = sum(message.source == "user" for message in done.messages)
        print(f"{name}: {script[sent - 1]!r} ran as {done.result.mode}, {done.result.status}", flush=True)
        for kind in "md", "json":
            (folder / f"{name}.{kind}").write_text(room.export(chat, kind), encoding="utf-8")
        if sent == len(script):
            return
        room.start(script[sent], chat=chat)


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
