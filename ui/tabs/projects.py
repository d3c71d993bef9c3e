"""The files that come with a task: attachments, one of the server's folders, or an uploaded project."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from ...core.coding.request import check_count
from ...core.errors import InputError
from ...core.phrases import phrase
from ...core.workspace.files import File, read_attachment
from ...core.workspace.project.uploads import tidy_upload, unzipped
from ..hosting.quotas import Quotas
from ..hosting.visitor import Visitor
from ..server.actions import Upload

SPARE_BYTES = 10**9  # of the disk, which no upload may take


class Projects:
    def __init__(self, folders: Sequence[Path], quotas: Quotas, data_folder: Path) -> None:
        self._folders, self._quotas, self._data_folder = list(map(str, folders)), quotas, data_folder

    def offered(self, visitor: Visitor) -> list[str]:
        return self._folders if visitor.local else []

    def require(self, visitor: Visitor, folder: str) -> str | None:
        """Return the folder, or None for no name. Raises InputError if it is not the visitor's to use."""
        if folder and folder not in self.offered(visitor):
            raise InputError(phrase("project.not_offered"))
        return folder or None

    def uploaded(self, visitor: Visitor, files: Sequence[Upload]) -> dict[str, bytes]:
        """From a folder's files, or from one zip."""
        if shutil.disk_usage(self._data_folder).free < SPARE_BYTES:
            raise InputError(phrase("project.no_room"))
        if not is_zip(files):
            return tidy_upload({file.name: file.data for file in files})
        unpacked = unzipped(files[0].name, files[0].data)
        self._quotas.receive(visitor, sum(map(len, unpacked.values())))
        return unpacked


def attachments(uploads: Sequence[Upload]) -> list[File]:
    """Read the uploads, after counting them: one call has room for a million."""
    check_count(len(uploads))
    return [read_attachment(upload.name, upload.data) for upload in uploads]


def is_zip(files: Sequence[Upload]) -> bool:
    return len(files) == 1 and files[0].name.lower().endswith(".zip")
