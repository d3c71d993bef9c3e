"""The bubblewrap command line that shows a program some paths and nothing else."""

import shutil
from collections.abc import Mapping
from pathlib import Path

Mounts = Mapping[Path, Path]  # by where it appears, the real path
# By where it appears: a folder that is never written, one for the writes, and an empty one.
Overlays = Mapping[Path, tuple[Path, Path, Path]]


def bubblewrap(
    readable: Mounts, writable: Mounts, folder: Path, *options: str, overlays: Overlays | None = None
) -> list[str]:
    """Return the arguments that go before the program's own. It starts in `folder`."""
    mounts = {path: ("--ro-bind", source) for path, source in readable.items()}
    mounts |= {path: ("--bind", source) for path, source in writable.items()}
    words = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]
    words += [*options, "--dev", "/dev"]
    for path, (kind, source) in sorted(mounts.items()):
        above = next((parent for parent in path.parents if parent in mounts), None)
        is_there_already = above and mounts[above] == (kind, above) and (kind, source) == ("--ro-bind", path)
        if not is_there_already:
            words += [kind, str(source), str(path)]
    for path, (lower, upper, work) in (overlays or {}).items():
        words += ["--overlay-src", str(lower), "--overlay", str(upper), str(work), str(path)]
    return [*words, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", str(folder)]
