"""A command with the paths that it may use, and how it ended."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from ..bubblewrap import Overlays

SYSTEM = [
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/sys/devices/system/cpu"),
    *("/etc/alternatives", "/etc/ld.so.cache", "/etc/ld.so.conf", "/etc/ld.so.conf.d", "/etc/os-release"),
    *("/etc/passwd", "/etc/group", "/etc/nsswitch.conf", "/etc/hosts", "/etc/services", "/etc/protocols"),
    *("/etc/localtime", "/etc/timezone", "/etc/mime.types", "/etc/fonts"),
    *("/etc/ssl/openssl.cnf", "/etc/ssl/certs", "/etc/pki/tls/openssl.cnf", "/etc/crypto-policies"),
]
_SYSTEM_SETTINGS = ["/usr/etc", "/usr/local/etc"]  # a global npmrc lives here


class CommandJob(Struct, frozen=True):
    command: str  # for /bin/sh
    copy: Path  # where it runs
    root: Path  # the folder that the copy stands for, which is hidden
    temporary: Path
    seconds: float
    environment: Mapping[str, str]
    readable: Sequence[Path] = ()  # besides the system's programs and libraries
    writable: Sequence[Path] = ()  # besides the copy and the temporary folder
    mounts: Mapping[Path, Path] = {}  # read-only, by where they appear; only where the sandbox `has_mounts`
    listable: Sequence[Path] = ()  # folders of which only some entries are readable
    overlays: Overlays = {}  # only where the sandbox `has_overlays`

    @property
    def all_writable(self) -> list[Path]:
        return [self.copy, self.temporary, *self.writable]

    @property
    def all_readable(self) -> list[Path]:
        """The paths to read, without the project and the home folder, even if they lie inside one."""
        hidden = [self.root, Path.home().resolve(), *map(Path, _SYSTEM_SETTINGS)]
        return list(_without([*map(Path, SYSTEM), *self.readable], [p for p in hidden if p.exists()]))


class Ending(Struct, frozen=True):
    output: str
    seconds: float
    status: int | None  # None when it was stopped
    stopped: str = ""  # a sentence that names the limit


def _without(paths: Iterable[Path], hidden: list[Path]) -> Iterator[Path]:
    """Yield the paths that exist. One that holds a hidden path is replaced by its other entries."""
    for path in dict.fromkeys(paths):
        if not path.exists() or (real := path.resolve()) in hidden:
            continue
        if any(secret.is_relative_to(real) for secret in hidden):
            yield from _without(path.iterdir(), hidden)
        else:
            yield path
