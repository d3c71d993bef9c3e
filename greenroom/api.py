"""Greenroom from Python."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self

from .benchmarking import EVERYDAY, chosen_tasks, started_benchmark
from .core.bench.benchmarks import DEFAULT_ARMS
from .core.bench.report import BenchmarkReport, report
from .core.coding.accepting import accept_tests
from .core.coding.applying import apply_change, require_folder, undo_change
from .core.coding.delivery import chat_patch, real_files
from .core.coding.events import AcceptLevel, ModeName
from .core.coding.talk.agreement import start_work
from .core.coding.trust.answering import answer
from .core.engine.chat import Chat
from .core.engine.store import LOCAL, ChatInfo
from .core.errors import GreenroomError, InputError
from .core.log.events import Stopped
from .core.log.registry import Plugin
from .core.log.team import Team
from .core.phrases import english, with_texts
from .core.tools.base import Tool
from .files import attachments, chosen_team, read_bytes
from .plugins import tools_plugin
from .settings import Settings
from .storage.database import Database
from .storage.importing import Restored
from .storage.restoring import restore
from .storage.search import search
from .storage.transcripts import Transcript, is_applicable, transcript
from .wiring import build_service

_LOG = logging.getLogger("greenroom")


class NotVerifiedError(GreenroomError):
    def __init__(self, transcript: Transcript) -> None:
        super().__init__(f"The result is {transcript.result.status}. {transcript.result.summary}")
        self.transcript = transcript


class Greenroom:
    """A model, a sandbox and a database of chats. Takes the settings of docs/commands.md as keywords."""

    def __init__(
        self,
        *,
        tools: Iterable[Tool] = (),
        functions: Iterable[Callable[..., Any]] = (),
        plugins: Iterable[Plugin] = (),
        **settings: Any,
    ) -> None:
        self._settings = chosen = Settings.load(**settings)
        self._database = Database(chosen.database)
        self._service = build_service(chosen, self._database, [tools_plugin(tools), *plugins], functions)
        self._started: dict[str, Chat] = {}

    def run(
        self, task: str, *, apply: bool = False, require_verified: bool = False, **options: Any
    ) -> Transcript:
        """`start`, then `wait`. With `apply`, a verified change is written to the project's folder."""
        project, chat = options.get("project"), options.get("chat")
        if apply:
            require_folder(project, self._service.chat(chat) if chat else None)
        done = self.wait(self.start(task, **options))
        if isinstance(ending := done.events[-1], Stopped) and ending.refused and project:
            raise InputError(ending.reason)
        done = self._apply_verified(done) if apply else done
        if require_verified and done.result.status != "verified":
            raise NotVerifiedError(done)
        return done

    def accept(self, chat: str, *, apply: bool = False) -> Transcript:
        """Make the result's proposed tests your own, and judge it again with no model call."""
        if apply:
            require_folder(None, self._service.chat(chat))
        accept_tests(self._hold(chat))
        return self._apply_verified(self.wait(chat)) if apply else self.wait(chat)

    def apply(self, chat: str) -> list[str]:
        """Write the chat's change to its project's folder, whatever its status. Returns the paths."""
        return apply_change(self._service.chat(chat), tell=_LOG.warning)

    def undo(self, chat: str) -> list[str]:
        """Take back the chat's last apply. Returns the paths, or raises InputError if one has changed."""
        return undo_change(self._service.chat(chat))

    def start_work(self, chat: str) -> Transcript:
        """Make what the agents agreed in talk the task, and wait."""
        start_work(self._hold(chat))
        return self.wait(chat)

    def answer(self, chat: str, values: Mapping[str, str], *, confirm_rest: bool = False) -> Transcript:
        """Answer the result's questions, as in `{"f(0)": "1"}`, and wait. The answers become checks."""
        answer(self._hold(chat), values, confirm_rest=confirm_rest)
        return self.wait(chat)

    def start(
        self,
        task: str,
        *,
        team: Team | str | Path | None = None,
        checks: Sequence[str] = (),
        files: Sequence[str | Path] = (),
        chat: str | None = None,
        mode: ModeName | None = None,
        project: str | Path | None = None,
        test: str | None = None,
        accept: AcceptLevel | None = None,
        since: str | None = None,
    ) -> str:
        """Begin in the background and return the chat's id. With `chat`, follow up or join its run."""
        target = self._service.chat(chat) if chat else self._service.new_chat(task)
        target.send(
            task,
            checks=checks if isinstance(checks, str) else "\n".join(checks),
            files=attachments(files),
            mode=mode,
            project=project,
            test=test,
            accept=accept,
            since=since,
            team=chosen_team(team, None if chat else project),
        )
        self._started[target.id] = target
        return target.id

    def wait(self, chat: str) -> Transcript:
        """Wait for the run, and return its transcript. A failed run's `state` is "failed"."""
        target = self._started.pop(chat, None) or self._service.chat(chat)
        target.wait()
        if target.error:
            raise target.error
        return with_texts(transcript(target), english)

    def stop(self, chat: str, *, after_turn: bool = False) -> None:
        """Pause at once; or, with `after_turn`, fire the team's `ExternalStop`."""
        target = self._service.chat(chat)
        if after_turn:
            target.request_stop()
        else:
            target.pause()

    def resume(self, chat: str, *, choose: str | None = None) -> None:
        """Take up a run in the background. `choose` is an option of the question that it waits at."""
        self._hold(chat).resume(choose)

    def workspace(self, chat: str) -> dict[str, bytes]:
        """Return the chat's attachments, and the files that its tools wrote."""
        log = self._service.chat(chat).log
        with log.lock:
            return real_files(log)

    def chats(self) -> list[ChatInfo]:
        """List the data folder's chats, newest first."""
        return self._service.store.recent()

    def search(self, words: str) -> list[ChatInfo]:
        """List the chats that have all of the words, newest first."""
        return [found.chat for found in search(self._database, words)]

    def rename(self, chat: str, title: str) -> None:
        self._service.rename(chat, title)

    def delete(self, chat: str) -> None:
        """Delete the chat for good."""
        self._service.delete(chat)
        self._started.pop(chat, None)
        self._database.scrub()

    def import_file(self, file: str | Path) -> Restored:
        """Import a JSON transcript, comparison or memory, or a backup's zip."""
        from .ui.render.export import importer  # the highlighter is slow to import

        return restore(importer(self._service, self._database, [LOCAL]), Path(file).name, read_bytes(file))

    def bench(
        self,
        suite: str | Path = EVERYDAY,
        *,
        task: str | None = None,
        checks: Sequence[str] = (),
        hidden: Sequence[str] = (),
        project: str | Path | None = None,
        test: str | None = None,
        arms: Sequence[Team | str | Path] = DEFAULT_ARMS,
        skip: int = 0,
        limit: int | None = None,
        answers: int = 0,
    ) -> BenchmarkReport:
        """Measure teams on a suite or on one task, and wait. The same call resumes an interrupted one."""
        title, tasks = chosen_tasks(suite, task, checks, hidden, project, test)
        tasks = tasks[skip:][:limit]
        with started_benchmark(self._service, self._database, title, tasks, arms, answers) as benchmark:
            benchmark.wait()
        if benchmark.error:
            raise benchmark.error
        return with_texts(report(benchmark), english)

    def serve(
        self, host: str = "127.0.0.1", port: int = 7860, *, projects: Sequence[str | Path] = ()
    ) -> None:
        """Open the page, with this program's tools and plugins, until Ctrl-C."""
        from .serving import serve_own

        arguments = [f"--host={host}", f"--port={port}", *(f"--project={each}" for each in projects)]
        serve_own(self._service, self._database, self._settings, arguments)

    def export(self, chat: str, format: Literal["md", "json", "html", "patch"] = "md") -> str:
        """Return the transcript or the patch. A patch's bytes are `text.encode(errors="surrogateescape")`."""
        from .ui.render.export import FORMATS  # the highlighter is slow to import

        if format == "patch":
            return chat_patch(self._service.chat(chat).log.run).decode(errors="surrogateescape")
        if format not in FORMATS:
            raise InputError(f"Unknown format {format!r}. The formats are: {', '.join(FORMATS)}, patch.")
        return FORMATS[format](transcript(self._service.chat(chat)))

    def close(self) -> None:
        """Pause what is running and let go of the database."""
        self._service.close()
        self._database.close()

    def _hold(self, id: str) -> Chat:
        """Open a chat, and keep it open until it is waited for, so that a failure is not lost."""
        return self._started.setdefault(id, self._service.chat(id))

    def _apply_verified(self, done: Transcript) -> Transcript:
        if not is_applicable(done):
            return done
        applied = apply_change(self._service.chat(done.id), only_verified=True, tell=_LOG.warning)
        done = self.wait(done.id)  # the tests may have run again
        if not applied and is_applicable(done):
            raise InputError("Nothing was applied, as the folder keeps changing.")
        return done

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
