"""Files by path, read on demand, with changes laid over them."""

from collections.abc import Callable, Collection, Mapping

Changes = Mapping[str, bytes | None]  # None deletes a file


class Files:
    def __init__(self, paths: Collection[str], read: Callable[[str], bytes]) -> None:
        self.paths, self._read = paths, read

    def get(self, path: str) -> bytes | None:
        return self._read(path) if path in self.paths else None

    def data(self, path: str) -> bytes:
        """Return a file's bytes, which are empty where there is no such file."""
        return self.get(path) or b""

    def text(self, path: str) -> str:
        return self.data(path).decode("utf-8-sig", errors="replace")

    def after(self, changes: Changes) -> "Files":
        if not changes:
            return self
        paths = {path for path in (*self.paths, *changes) if changes.get(path, b"") is not None}
        return Files(paths, lambda path: changes[path] or b"" if path in changes else self._read(path))

    def differing(self, changes: Changes) -> dict[str, bytes | None]:
        """Return those of the changes that change something."""
        return {path: data for path, data in changes.items() if data != self.get(path)}
