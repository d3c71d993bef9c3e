"""Makes a scratch copy ready for a test command: what it is lent, its variables and our recorders."""

import os
import re
import shlex
import shutil
from pathlib import Path

from ...sandbox.commands.job import SYSTEM, CommandJob
from ...sandbox.commands.sandbox import CommandSandbox
from ...sandbox.commands.scratch import Link, Scratch
from ...workspace.languages.environment import CACHE, HOME, OWN_PROGRAMS, TOOLS, Environment
from .lending import Loan, entries, is_plain_folder

LENT = Path("/.lent")  # under a bubblewrap with no overlays: the workspace again, with its large folders
_RECORDERS = Path(__file__).parent / "recorders"
_RUNNERS_CACHES = (".cache", ".vite", ".vite-temp", ".tmp")
_GIT_SETTINGS = "[user]\n\tname = Greenroom\n\temail = greenroom@localhost\n"  # for tests that commit


class Stage:
    """A large folder appears as an overlay, whose writes stay in the copy, or else as a folder of links."""

    def __init__(self, environment: Environment, loan: Loan, sandbox: CommandSandbox) -> None:
        self._environment, self.loan, self.has_mounts = environment, loan, sandbox.has_mounts
        self.extras = dict(loan.extras)
        self._mounts: dict[Path, Path] = {}
        self._overlaid: list[str] = []
        self.readable = [*environment.readable, *loan.readable]
        if self.has_mounts:  # then the copy lies in the workspace's place, and has all of that
            self.readable = [path for path in self.readable if not path.is_relative_to(environment.top)]
        for path, real in loan.large.items():
            if not self.has_mounts:
                self.readable.append(real)
                self._add_links(path, real, real)
            elif not real.is_dir():
                self.extras[path], self._mounts[environment.top / path] = b"", real
            elif sandbox.has_overlays:
                self.extras[path] = real
                self._overlaid.append(path)
            else:
                self._mounts[LENT / path] = real
                self._add_links(path, real, LENT / path)
        self.fingerprint = hash((*self.extras.items(), *loan.modified))

    def _add_links(self, path: str, real: Path, seen_at: Path, depth: int = 0) -> None:
        """Add a writable folder of links to the real one's entries. Links to members lead into the copy."""
        is_scope = depth == 1 and any(map(Path.is_symlink, entries(real)))  # as node_modules/@shop
        if real.is_symlink():
            self.extras[path] = self.loan.link(real)
        elif is_plain_folder(real) and (depth == 0 or is_scope):
            self.extras[path] = real
            for entry in entries(real):
                if entry.name not in _RUNNERS_CACHES:
                    self._add_links(f"{path}/{entry.name}", entry, seen_at / entry.name, depth + 1)
        else:
            self.extras[path] = Link(str(seen_at))

    def shows(self, path: Path) -> bool:
        """Whether a command can read that path outside the workspace, or a part of it."""
        shown = [*map(Path, SYSTEM), *self.readable]
        return any(path.is_relative_to(each) or each.is_relative_to(path) for each in shown)

    def job(self, scratch: Scratch, command: str, seconds: float) -> CommandJob:
        environment, top = self._environment, self._environment.top
        for name in environment.build_folders:
            if not os.path.lexists(scratch.copy / name):
                (scratch.copy / name).symlink_to(scratch.cache / name)
        self._furnish(scratch.home)
        self._install_recorders(scratch.tools)
        overlays = {}
        for number, path in enumerate(self._overlaid):
            (work := scratch.work / str(number)).mkdir()
            overlays[top / path] = (self.loan.large[path], scratch.top / path, work)
        has_links = any(path.is_relative_to(LENT) for path in self._mounts)
        command = re.sub(
            r"\bPYTHONPATH=", lambda found: f"{found[0]}{shlex.quote(str(scratch.tools))}:", command
        )
        if self.loan.inside:
            command = f"cd {shlex.quote(f'./{self.loan.inside}')} || exit\n{command}"
        return CommandJob(
            command,
            scratch.top,
            top,
            scratch.temporary,
            seconds,
            self._variables(scratch),
            readable=[scratch.tools, *self.readable],
            writable=[scratch.home, scratch.cache, scratch.reports],
            mounts=self._mounts | ({LENT: scratch.top} if has_links else {}),
            listable=self.loan.listable,
            overlays=overlays,
        )

    def _furnish(self, home: Path) -> None:
        for name, content in {".gitconfig": _GIT_SETTINGS, **self._environment.home}.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, Path):
                (home / name).symlink_to(content)
            else:
                (home / name).write_text(content, "utf-8")

    def _variables(self, scratch: Scratch) -> dict[str, str]:
        environment = self._environment
        top = environment.top if self.has_mounts else scratch.top  # as the command sees it
        variables = {
            "PATH": os.pathsep.join(
                [str(scratch.tools / "bin"), str(scratch.home / OWN_PROGRAMS), *environment.path]
            ),
            "HOME": str(scratch.home),
            "TMPDIR": str(scratch.temporary),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",  # git gives up if it may not read that file
            "GIT_ATTR_NOSYSTEM": "1",
            "PYTHONPATH": str(scratch.tools),
            "GREENROOM_REPORTS": str(scratch.reports),
            "GREENROOM_PROJECT": str(top / self.loan.inside),
            "GREENROOM_COPY": str(top),
            "GREENROOM_ORIGINAL": str(environment.top),
        }
        variables |= {name: os.environ[name] for name in ("USER", "LOGNAME", "TZ") if name in os.environ}
        for name, value in environment.variables.items():
            for mark, folder in ((HOME, scratch.home), (CACHE, scratch.cache), (TOOLS, scratch.tools)):
                value = value.replace(mark, str(folder))
            variables[name] = value
        return variables

    def _install_recorders(self, tools: Path) -> None:
        for name in ("sitecustomize.py", "preload.cjs", "reporter.cjs"):
            shutil.copy(_RECORDERS / name, tools)
        # A Makefile that sets PYTHONPATH would lose Python's recorder, so these put it back.
        (tools / "bin").mkdir()
        for name in ("python", "python3", "pytest"):
            if program := shutil.which(name, path=os.pathsep.join(self._environment.path)):
                search_path = shlex.quote(str(tools)) + "${PYTHONPATH:+:$PYTHONPATH}"
                shim = f'#!/bin/sh\nPYTHONPATH={search_path} exec {shlex.quote(program)} "$@"\n'
                (tools / "bin" / name).write_text(shim)
                (tools / "bin" / name).chmod(0o755)
