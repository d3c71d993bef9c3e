"""The toolchains and installed packages that a project's tests need, and nothing else of the user's."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from .tree import Tree

# In a variable's value: the command's home, its folder for builds, and the folder of our recorders.
HOME, CACHE, TOOLS = "{home}", "{cache}", "{tools}"
OWN_PROGRAMS = ".local/bin"  # in the command's home, and on its PATH
SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
_VERSION_MANAGERS = ("asdf", "mise", "pyenv", "nodenv", "goenv", "jenv", "rbenv")
_TOOLCHAIN_FOLDERS = ("bin", "lib", "lib64", "libexec", "include", "ssl/openssl.cnf", "pyvenv.cfg")


class Environment:
    """What a test command may read and run. Each language adds its part."""

    def __init__(self, tree: Tree, top: Path, script: str = "") -> None:
        """`top` is the project's folder, or the repository or workspace that it is a part of."""
        self.tree, self.root, self.top, self.script = tree, tree.root.resolve(), top, script
        self.folders = [folder for folder in (self.root, *self.root.parents) if folder.is_relative_to(top)]
        self.path: list[str] = []
        self.variables: dict[str, str] = {}
        self.readable: list[Path] = []
        self.home: dict[str, Path | str] = {}  # in the command's home: a link to a path, or a file's text
        self.linked_packages: list[Path] = []  # source folders, which may lie outside `top`
        self.build_folders: list[str] = []  # of the project; each leads to the folder of its name in CACHE
        self.venv = ""  # the name of the virtual environment, if it lies in the project
        self.stops_early = False  # a failing test may keep the command from running later ones
        self.found: list[str] = []  # for `doctor` to print

    def add_program(self, program: str | Path) -> None:
        """Put it on the PATH, and let it be read with the libraries beside it."""
        program = Path(program)
        if program.is_symlink() and program.parent.name != "bin":  # mounted alone, it would be a link no more
            self.home[f"{OWN_PROGRAMS}/{program.name}"] = program.resolve()
            program = program.resolve()
        else:
            self.path.append(str(program.parent))
        self._add_installation(program)

    def _add_installation(self, program: Path) -> None:
        """Let the program be read, with each link on the way to it and a script's interpreter."""
        if not program.is_file():
            return
        self.readable.append(program)
        if program.parent.name == "bin":
            prefix = program.parent.parent
            self.readable += [prefix / name for name in _TOOLCHAIN_FOLDERS]
            if (prefix / "conda-meta").is_dir():  # its packages keep data there, as tzdata does
                self.readable.append(prefix / "share")
        if program.is_symlink():
            self._add_installation(Path(os.path.normpath(program.parent.resolve() / program.readlink())))
        elif not program.is_relative_to(self.top) and os.access(program, os.R_OK):
            with program.open("rb") as file:
                first_line = re.match(rb"#! *(/\S+)", file.readline(1000))
            if first_line and (interpreter := Path(os.fsdecode(first_line[1]))) not in self.readable:
                self._add_installation(interpreter)

    def add_to_home(self, name: str, real: Path | None = None) -> None:
        """Show `real`, by default the same name in the user's home, at that name in the command's home."""
        if (real := real or Path.home() / name).exists():
            self.home[name] = real
            self.readable.append(real)

    def which(self, name: str) -> Path | None:
        """Find a program on the user's PATH. A version manager's shim cannot work in the sandbox."""
        if not (found := shutil.which(name)):
            return None
        program = Path(found).absolute()
        manager = program.parent.parent.name.lstrip(".")
        if program.parent.name == "shims" and manager in _VERSION_MANAGERS:
            return next(map(Path, ask(self.root, manager, "which", name)), program)
        return program

    def site_packages(self) -> list[Path]:
        libraries = [path for path in self.readable if path.name == "lib"]
        return [folder for library in libraries for folder in library.glob("python3*/*-packages")]


def folder_named_by(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default)


def settings_text(file: Path) -> str:
    """Return the file's text, or "" if it is not there or cannot be read."""
    try:
        return file.read_text("utf-8-sig", "replace") if file.is_file() else ""
    except OSError:
        return ""


def without_login(text: str) -> str:
    """Take the user's name, password and query out of any URL."""
    return re.sub(r"(://)(?:[^/\s]*@)?([^?\s]*)\S*", r"\1\2", text)


def ask(folder: Path, program: str, *arguments: str, **variables: str) -> list[str]:
    """Return the lines that a program of the user's own prints. It must run nothing of the project's."""
    if not (found := shutil.which(program)):
        return []
    try:
        done = subprocess.run(
            [str(Path(found).absolute()), *arguments],
            cwd=folder,
            env=os.environ | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=20,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return []
    return os.fsdecode(done.stdout).splitlines()
