"""Someone else's patch, read exactly as git would apply it. Models' edits are read more kindly."""

import os
import tempfile
from pathlib import Path

from ...errors import InputError
from ...phrases import phrase
from ..files import decoded
from ..workspace import Version
from .listing import git
from .snapshot import Snapshot


def patched(snapshot: Snapshot, patch: str) -> Version:
    """Return the version that the patch makes of the snapshot. Raises InputError."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # A renamed file is listed by its new name, and in the reversed patch by its old one.
        listed = _apply(folder, patch, "--numstat", "-z") + _apply(folder, patch, "--numstat", "-z", "-R")
        paths = {row.split("\t", 2)[2] for row in listed.split("\0") if row}
        for path in paths & {*snapshot.texts}:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(snapshot.read(path))
        _apply(folder, patch)
        version: Version = {}
        for path in sorted(paths):
            file = folder / path
            if file.is_symlink() or (path not in snapshot.texts and os.path.lexists(snapshot.root / path)):
                raise InputError(phrase("project.patch_not_text", path=path))
            version[path] = decoded(path, file.read_bytes()).text if file.exists() else None
        return version


def _apply(folder: Path, patch: str, *options: str) -> str:
    """Run `git apply` with no repository and none of the user's settings, which could mend a patch."""
    alone = {"GIT_CEILING_DIRECTORIES": str(folder.parent), "GIT_CONFIG_GLOBAL": os.devnull}
    data = (patch.removesuffix("\n") + "\n").encode(errors="replace")
    if not (done := git(folder, "apply", *options, data=data, **alone)) or done.returncode:
        cause = done.stderr.decode(errors="replace").strip()[:500] if done else "git is not installed"
        raise InputError(phrase("project.patch_fails", cause=cause))
    return done.stdout.decode(errors="replace")
