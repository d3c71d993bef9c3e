"""Finds a model's files: where the user says, in the hub's cache, or by downloading it."""

import hashlib
import io
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock
from huggingface_hub import (
    DryRunFileInfo,
    constants,
    get_hf_file_metadata,
    get_session,
    hf_hub_download,
    hf_hub_url,
    snapshot_download,
    try_to_load_from_cache,
)
from huggingface_hub.errors import GatedRepoError, HFValidationError, RepositoryNotFoundError
from huggingface_hub.file_download import http_get, repo_folder_name
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]
from tqdm import tqdm  # type: ignore[import-untyped]

from ...errors import ModelError, cause_of
from .choice import is_gguf

OnBytes = Callable[[int, int], None]

TIMEOUT_SECONDS = 20
_WANTED = ["model*.safetensors", "*.json", "*.jinja", "*.txt", "*.model"]


def fetch(name: str, on_bytes: OnBytes) -> Path:
    """Return the model's folder or GGUF file, downloading it only if it is not here."""
    path = Path(name).expanduser()
    if path.is_dir():
        if not _is_whole(path):
            raise ModelError("the folder needs a config.json and weights in model*.safetensors files.")
        return path
    if name.lower().endswith(".gguf"):
        if not path.is_file():
            raise ModelError("there is no such file.")
        return path
    try:
        return _gguf(*name.split(":"), on_bytes=on_bytes) if is_gguf(name) else _folder(name, on_bytes)
    except ModelError:
        raise
    except GatedRepoError as error:
        raise ModelError("it is gated. Accept its terms on the hub and set HF_TOKEN.") from error
    except (HFValidationError, RepositoryNotFoundError) as error:
        raise ModelError("there is no such folder, and no such model on the Hugging Face hub.") from error
    except Exception as error:  # the hub's client raises its own errors, its transport's and the disk's
        cause = cause_of(error.__cause__ or error)
        raise ModelError(
            f"it is not a folder, and downloading it failed ({cause}). HF_ENDPOINT can name a mirror."
        ) from error


def _folder(repository: str, on_bytes: OnBytes) -> Path:
    config = try_to_load_from_cache(repository, "config.json")
    if isinstance(config, str) and _is_whole(Path(config).parent):
        return Path(config).parent
    files = _listed(repository, allow_patterns=_WANTED, ignore_patterns="*/*")
    # The weights come last, so a folder that has them has everything.
    _download(repository, sorted(files, key=lambda file: file.filename.endswith(".safetensors")), on_bytes)
    if not _is_whole(folder := Path(hf_hub_download(repository, "config.json")).parent):
        raise ModelError("its repository has no weights in model*.safetensors files. For GGUF, add :Q4_K_M.")
    return folder


def _gguf(repository: str, kind: str, *, on_bytes: OnBytes) -> Path:
    if here := _parts(sorted(map(str, (_cache_of(repository) / "snapshots").rglob("*.gguf"))), kind):
        return Path(here[0])
    files = {file.filename: file for file in _listed(repository, allow_patterns="*.gguf")}
    if not (names := _parts(sorted(files), kind)):
        raise ModelError(f"its repository has no {kind} file. It has: {', '.join(files) or 'no GGUF file'}.")
    return _download(repository, [files[name] for name in names], on_bytes)[0]


def _cache_of(repository: str) -> Path:
    return Path(constants.HF_HUB_CACHE, repo_folder_name(repo_id=repository, repo_type="model"))


def _parts(names: list[str], kind: str) -> list[str]:
    """Pick the one file of this kind, or else all the parts of one that is split."""
    pattern = re.compile(rf"(.*[-._/])?{re.escape(kind)}(-\d+-of-(?P<count>\d+))?\.gguf", re.I)
    found = [each for name in names if "mmproj" not in name and (each := pattern.fullmatch(name))]
    if whole := [each[0] for each in found if not each["count"]]:
        return [min(whole, key=len)]
    return [each[0] for each in found] if found and len(found) == int(found[0]["count"]) else []


def _is_whole(folder: Path) -> bool:
    index = folder / "model.safetensors.index.json"
    weights = (
        json.loads(index.read_bytes())["weight_map"].values() if index.exists() else ["model.safetensors"]
    )
    return all((folder / name).exists() for name in {"config.json", *weights})


class _Silent(tqdm):  # type: ignore[misc]  # the hub's own subclass can be switched off
    def __init__(self, *args: Any, **options: Any) -> None:
        options |= {"file": io.StringIO(), "disable": False}
        super().__init__(*args, **options)


def _listed(repository: str, **patterns: Any) -> list[DryRunFileInfo]:
    get_session().timeout = TIMEOUT_SECONDS  # by itself, it waits for the list of files without end
    files: list[DryRunFileInfo] = snapshot_download(repository, dry_run=True, tqdm_class=_Silent, **patterns)
    return files


def _download(repository: str, files: list[DryRunFileInfo], on_bytes: OnBytes) -> list[Path]:
    """Download the files in turn, since Python waits for a pool before it lets Ctrl-C exit."""
    done, total, paths = 0, sum(file.file_size or 0 for file in files) or 1, []

    class Progress(_Silent):
        def display(self, *_: Any, **__: Any) -> None:
            on_bytes(min(done + int(self.n), total), total)

    for file in files:
        if file.will_download and file.filename.endswith((".gguf", ".safetensors")):
            _download_resumably(repository, file, Progress)
        paths.append(Path(hf_hub_download(repository, file.filename, tqdm_class=_Silent)))
        done += file.file_size or 0
    return paths


def _download_resumably(repository: str, file: DryRunFileInfo, progress: type[_Silent]) -> None:
    """Put a file where the hub's client will find it. The client itself starts from zero each time."""
    url = hf_hub_url(repository, file.filename, revision=file.commit_hash)
    digest = get_hf_file_metadata(url).etag or ""
    if not re.fullmatch(r"[0-9a-f]{64}", digest):
        return  # with no SHA-256, the pieces could not be checked
    blob = _cache_of(repository) / "blobs" / digest
    partial, lock = (
        blob.with_suffix(".incomplete"),
        Path(constants.HF_HUB_CACHE, ".locks", blob.parents[1].name),
    )
    blob.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(lock / f"{digest}.lock"):  # the lock that the client takes
        if blob.exists():
            return
        with partial.open("a+b") as out:
            if out.tell() < (file.file_size or 0):
                http_get(url, out, resume_size=out.tell(), headers=build_hf_headers(), tqdm_class=progress)
            out.seek(0)
            is_whole = hashlib.file_digest(out, "sha256").hexdigest() == digest
        if not is_whole:
            partial.unlink()
            raise ModelError(f"{file.filename} arrived damaged. Try again.")
        partial.replace(blob)
